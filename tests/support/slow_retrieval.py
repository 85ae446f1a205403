"""Retrieval figures from their definitions, one query and one order at a time."""

import itertools
import math

import numpy as np


def distances_and_grades(query_codes, gallery_codes, query_labels, gallery_labels, leave_one_out=False):
    for row, (code, label) in enumerate(zip(np.asarray(query_codes), np.asarray(query_labels), strict=True)):
        distances = ((code > 0) != (np.asarray(gallery_codes) > 0)).sum(axis=1)
        if np.ndim(label):
            grades = (np.asarray(gallery_labels) * label).sum(axis=1).astype(int)
        else:
            grades = (np.asarray(gallery_labels) == label).astype(int)
        yield (np.delete(distances, row), np.delete(grades, row)) if leave_one_out else (distances, grades)


def figures(ranked, k, ap_divisor="found", gain="exponential"):
    """Of one ranking, given as each item's number of shared labels."""
    ranked = [int(grade) for grade in ranked]
    relevant = sum(grade > 0 for grade in ranked)
    hits, grade_sum, precisions, acgs = 0, 0, 0.0, 0.0
    for rank, grade in enumerate(ranked[:k], 1):
        grade_sum += grade
        if grade:
            hits += 1
            precisions += hits / rank
            acgs += grade_sum / rank

    def dcg(grades):
        gains = (grade if gain == "linear" else 2**grade - 1 for grade in grades[:k])
        return sum(each / math.log2(1 + rank) for rank, each in enumerate(gains, 1))

    return {
        "ap": precisions / {"found": hits, "capped": min(k, relevant), "total": relevant}[ap_divisor] if hits else 0,
        "precision": hits / k,
        "recall": hits / relevant if relevant else 0,
        "ndcg": dcg(ranked) / dcg(sorted(ranked, reverse=True)) if relevant else 0,
        "acg": grade_sum / k,
        "wap": acgs / hits if hits else 0,
    }


def by_index(distances, grades, k, **options):
    return figures(grades[np.argsort(distances, kind="stable")], k, **options)


def over_all_orders(ties, distances, grades, k, **options):
    groups = [itertools.permutations(grades[distances == distance]) for distance in sorted(set(distances))]
    orders = [figures(sum(order, ()), k, **options) for order in itertools.product(*groups)]
    combine = {"expected": np.mean, "best": max, "worst": min}[ties]
    return {name: combine([order[name] for order in orders]) for name in orders[0] if name != "wap"}


def balls(distances, grades, bits):
    """For each radius: the relevant items and all items within it."""
    return np.array([[np.sum((distances <= r) & (grades > 0)), np.sum(distances <= r)] for r in range(bits + 1)]).T


def exact_scores(query, gallery, similarity):
    """Queries x gallery in float64, higher being better. Each pair is summed alone, so equal rows get equal scores."""
    query, gallery = np.asarray(query, np.float64)[:, None], np.asarray(gallery, np.float64)[None]
    if similarity == "l2":
        return -np.sqrt(((query - gallery) ** 2).sum(axis=2))
    dots = (query * gallery).sum(axis=2)
    return dots if similarity == "dot" else dots / (np.sqrt((query**2).sum(axis=2)) * np.sqrt((gallery**2).sum(axis=2)))


def all_figures(ranked, unranked, k, settings, min_grade=1):
    """Those at cut-off k, and those of the whole ranking. Both arguments list grades, and -1 is an unjudged item."""
    ranks = [rank for rank, grade in enumerate(ranked, 1) if grade >= min_grade]
    relevant = len(ranks) + sum(grade >= min_grade for grade in unranked)
    last = ranks[-1] if ranks and len(ranks) == relevant else math.inf
    first = ranks[0] if ranks else math.inf

    def over(numerator, denominator):
        return numerator / denominator if denominator else 0

    def hits(depth):
        return sum(rank <= depth for rank in ranks)

    def precision_sum(depth, rule):
        at = [(hit / rank, (hit - 1) / (rank - 1) if rank > 1 else 1) for hit, rank in enumerate(ranks, 1)]
        return sum(here if rule == "steps" else (here + earlier) / 2 for here, earlier in at[: hits(depth)])

    def dcg(grades):
        gains = (max(grade, 0) if settings.gain == "linear" else 2 ** max(grade, 0) - 1 for grade in grades[:k])
        return sum(gain / math.log2(1 + rank) for rank, gain in enumerate(gains, 1) if gain)

    divisor = {"found": hits(k), "capped": min(k, relevant), "total": relevant}[settings.ap_divisor]
    depth = min(k, last) if settings.precision_rule == "clipped" else k
    grade_sums = list(itertools.accumulate(max(grade, 0) for grade in ranked[:k])) or [0]
    acgs = [grade_sums[index] / (index + 1) for index, grade in enumerate(ranked[:k]) if grade >= min(min_grade, 1)]
    at_k = {
        "ap": over(precision_sum(k, settings.ap_rule), divisor),
        "precision": hits(depth) / depth,
        "recall": over(hits(k), relevant),
        "recall_capped": over(hits(k), min(k, relevant)),
        "hit_rate": float(first <= k),
        "rr": (first <= k) / first,
        "ndcg": over(dcg(ranked), dcg(sorted([*ranked, *unranked], reverse=True))),
        "acg": grade_sums[-1] / k,
        "wap": over(sum(acgs), len(acgs)),
    }
    whole = {
        "ap_at_r": over(precision_sum(relevant, "steps"), relevant),
        "r_precision": over(hits(relevant), relevant),
        "rr": 1 / first,
        "inp": relevant / last,
        "first_rank": first if ranks else 0,
    }
    return at_k, whole


def tie_orders(scores, grades):
    """Every distinct ranking of the grades. Each is as likely as any other."""
    groups = [
        set(itertools.permutations(grades[scores == score].astype(int).tolist())) for score in sorted(set(scores))[::-1]
    ]
    return [sum(order, ()) for order in itertools.product(*groups)]
