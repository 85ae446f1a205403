"""TrackEval's and py-motmetrics's rules, written slowly and plainly on whole matrices, and scenes that strain them."""

import math
from collections import Counter, defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

EPS = 2.0**-52
DISTRACTORS = {"mot15": (), "mot17": (2, 7, 8, 12), "mot20": (2, 6, 7, 8, 12)}


def shared_area(a, b):
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def iou(a, b):
    union = area(a) + area(b) - shared_area(a, b)
    return shared_area(a, b) / union if min(area(a), area(b), union) > EPS else 0.0


def ious(truth, results):
    return np.array([[iou(t["box"], r["box"]) for r in results] for t in truth]).reshape(len(truth), len(results))


def assign(scores):
    return [
        (row, column) for row, column in zip(*linear_sum_assignment(-scores), strict=True) if scores[row, column] > 0
    ]


def by_frame(rows, protocol):
    frames = defaultdict(list)
    for row in rows:
        if protocol.startswith("kitti"):
            box = {"type": row[2].lower(), "is_hard": row[3] > 0 or row[4] > 2, "box": row[6:10]}
        else:
            box = {"flag": row[6], "class": row[7], "box": (row[2], row[3], row[2] + row[4], row[3] + row[5])}
        frames[row[0]].append({"id": row[1], **box})
    return frames


def cleaned(truth, results, protocol):
    """One frame's boxes that are scored."""
    if protocol == "motmetrics":
        return [t for t in truth if t["flag"] >= 1], [r for r in results if r["flag"] >= -1]
    if protocol == "mot15":
        return [t for t in truth if t["flag"]], results
    if protocol in DISTRACTORS:
        pairs = assign(np.where(ious(truth, results) >= 0.5 - EPS, ious(truth, results), 0))
        removed = {column for row, column in pairs if truth[row]["class"] in DISTRACTORS[protocol]}
        return [t for t in truth if t["flag"] and t["class"] == 1], [
            r for at, r in enumerate(results) if at not in removed
        ]
    own, look_alike = ("car", "van") if protocol == "kitti-car" else ("pedestrian", "person")
    regions = [t["box"] for t in truth if t["type"] == "dontcare"]
    truth = [t for t in truth if t["type"] in (own, look_alike)]
    results = [r for r in results if r["type"] == own]
    partners = {c: truth[r] for r, c in assign(np.where(ious(truth, results) >= 0.5 - EPS, ious(truth, results), 0))}

    def is_scored(box):
        return box["type"] == own and not box["is_hard"]

    def is_excused(box):
        return box[3] - box[1] <= 25 or any(shared_area(box, region) / area(box) > 0.5 + EPS for region in regions)

    kept = [
        r for at, r in enumerate(results) if (is_scored(partners[at]) if at in partners else not is_excused(r["box"]))
    ]
    return [t for t in truth if is_scored(t)], kept


def slow_figures(truth_rows, result_rows, protocol):
    truth, results = by_frame(truth_rows, protocol), by_frame(result_rows, protocol)
    frames = []
    for number in sorted({*truth, *results}):
        true, found = cleaned(truth[number], results[number], protocol)
        frames.append(([t["id"] for t in true], [r["id"] for r in found], ious(true, found)))
    sizes = [Counter(each for frame in frames for each in frame[side]) for side in (0, 1)]
    counts = {"truth_boxes": sizes[0].total(), "predicted_boxes": sizes[1].total(), "predicted_ids": len(sizes[1])}
    figures = counts | clear(frames, sizes[0], protocol == "motmetrics") | identity(frames, *sizes)
    return figures if protocol == "motmetrics" else figures | hota(frames, *sizes)


def hota(frames, true_sizes, found_sizes):
    shares = Counter()
    for true, found, overlaps in frames:
        for (row, column), overlap in np.ndenumerate(overlaps):
            if overlap:
                shares[true[row], found[column]] += overlap / (
                    overlaps[row].sum() + overlaps[:, column].sum() - overlap
                )
    assigned = []
    for true, found, overlaps in frames:
        alignment = [[shares[t, f] / (true_sizes[t] + found_sizes[f] - shares[t, f]) for f in found] for t in true]
        scores = np.reshape(alignment, overlaps.shape) * overlaps
        assigned += [(true[row], found[column], overlaps[row, column]) for row, column in assign(scores)]
    curves = defaultdict(list)
    for alpha in np.arange(0.05, 0.99, 0.05):
        matches = [match for match in assigned if match[2] >= alpha - EPS]
        together = Counter(match[:2] for match in matches)
        det_a = len(matches) / max(true_sizes.total() + found_sizes.total() - len(matches), 1)
        rows = [(together[t, f], true_sizes[t], found_sizes[f]) for t, f, _ in matches]
        ass_a = sum(both / (t + f - both) for both, t, f in rows) / max(len(rows), 1)
        curves["det_a"].append(det_a)
        curves["ass_a"].append(ass_a)
        curves["hota"].append(math.sqrt(det_a * ass_a))
        curves["ass_re"].append(sum(both / t for both, t, _ in rows) / max(len(rows), 1))
        curves["ass_pr"].append(sum(both / f for both, _, f in rows) / max(len(rows), 1))
        curves["loc_a"].append(np.mean([match[2] for match in matches]) if matches else 1)
    return {name: np.mean(curve) for name, curve in curves.items()}


def clear(frames, sizes, is_motmetrics):
    last, previous, history = {}, {}, defaultdict(str)
    switches = overlap_sum = 0
    starts = Counter()
    for true, found, overlaps in frames:
        if is_motmetrics:
            scores, pairs = np.where(overlaps >= 0.5, 1000 + overlaps, 0), []
            for row, each in enumerate(true):
                if last.get(each) in found and scores[row, column := found.index(last[each])]:
                    pairs.append((row, column))
                    scores[row], scores[:, column] = 0, 0
            pairs += assign(scores)
        elif true and found:
            bonus = np.array([[1000 * (previous.get(t) == f) for f in found] for t in true])
            pairs = assign(np.where(overlaps >= 0.5 - EPS, bonus + overlaps, 0))
        else:
            continue
        now = {true[row]: found[column] for row, column in pairs}
        switches += sum(last.get(t, f) != f for t, f in now.items())
        overlap_sum += sum(overlaps[pair] for pair in pairs)
        starts.update(t for t in now if t not in previous)
        for each in true:
            history[each] += "m" if each in now else " "
        last, previous = last | now, now
    runs = [len(text.split()) for text in history.values()] if is_motmetrics else starts.values()
    tracked = [history[each].count("m") / size for each, size in sizes.items()]
    return {
        "true_positives": sum(text.count("m") for text in history.values()),
        "id_switches": switches,
        "motp_sum": overlap_sum,
        "fragmentations": sum(max(count - 1, 0) for count in runs),
        "mostly_tracked": sum(share >= 0.8 if is_motmetrics else share > 0.8 for share in tracked),
        "mostly_lost": sum(share < 0.2 for share in tracked),
    }


def identity(frames, true_sizes, found_sizes):
    rows, columns = list(true_sizes), list(found_sizes)
    hits = np.zeros((len(rows), len(columns)))
    for true, found, overlaps in frames:
        for row, column in np.argwhere(overlaps >= 0.5):
            hits[rows.index(true[row]), columns.index(found[column])] += 1
    return {"id_true_positives": sum(hits[pair] for pair in assign(hits))}


def scene(seed, is_kitti=False):
    """Rows of a small crowd in any order, with gaps, doubles, distractors and odd ids. No two overlaps are equal."""
    random = np.random.default_rng(seed)
    objects, spacing = random.integers(1, 9), random.choice([1, 1, 10**9])
    places, classes = random.uniform(0, 45, (objects, 2)), random.choice([1, 1, 1, 1, 2, 3, 6, 7], objects)
    types = random.choice(["Car", "Car", "Pedestrian", "Pedestrian", "Van", "Person", "DontCare"], objects).tolist()
    names, truth, results = np.arange(objects), [], []

    def row(frame, id, box, which, is_truth):
        if is_kitti:
            kind = types[which] if is_truth else "car" if types[which] in ("Car", "Van") else "Pedestrian"
            grades = [int(random.random() < 0.1), int(random.integers(4))]
            return [frame - 1, -1 if kind == "DontCare" else id, kind, *grades, 0, *box[:2], *(box[:2] + box[2:])]
        ends = [int(random.random() > 0.1), classes[which]] if is_truth else [random.normal(), -1]
        return [frame, id - 3, *box, *ends]

    for frame in range(1, random.integers(2, 25)):
        places += random.normal(0, 2, places.shape)
        if random.random() < 0.2:
            names = random.permutation(objects + 3)[:objects]
        has_truth, has_results = random.random(2) > 0.1
        for which, place in enumerate(places):
            box = np.array([*place, *random.uniform(24, 32, 2)])
            if has_truth and random.random() > 0.1:
                truth.append(row(frame, int(which * spacing), box, which, True))
            for copy, chance in enumerate((0.85, 0.2)):
                if has_results and random.random() < chance:
                    id = int((names[which] + 20 * copy) * spacing)
                    results.append(row(frame, id, box + random.normal(0, 3, 4), which, False))
    return [[rows[at] for at in random.permutation(len(rows))] for rows in (truth, results)]
