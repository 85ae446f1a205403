"""TrackEval and boxmot, run by their own interpreter: mot_peers.py PEER PROCESSES TRUTH RESULTS.

Prints HOTA, MOTA, IDF1 and the switches as JSON. "trackeval-arrays" also prints the seconds that follow the parsing.
"""

import contextlib
import json
import re
import sys
import time
from pathlib import Path


def trackeval_parts(truth, results, lengths):
    import trackeval

    quiet = {"PRINT_CONFIG": False}
    places = {"GT_FOLDER": str(truth), "TRACKERS_FOLDER": str(results.parent), "TRACKERS_TO_EVAL": [results.name]}
    layout = {"TRACKER_SUB_FOLDER": "", "SKIP_SPLIT_FOL": True, "SEQ_INFO": lengths, "BENCHMARK": "MOT17"}
    metrics = [getattr(trackeval.metrics, name)(dict(quiet)) for name in ("HOTA", "CLEAR", "Identity")]
    return trackeval, trackeval.datasets.MotChallenge2DBox({**quiet, **places, **layout}), metrics


def with_trackeval(processes, truth, results, lengths):
    trackeval, dataset, metrics = trackeval_parts(truth, results, lengths)
    off = dict.fromkeys(("PRINT_CONFIG", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES", "TIME_PROGRESS"), False)
    evaluator = trackeval.Evaluator({**off, "USE_PARALLEL": processes > 1, "NUM_PARALLEL_CORES": processes})
    return evaluator.evaluate([dataset], metrics)[0]["MotChallenge2DBox"][results.name]["COMBINED_SEQ"]["pedestrian"]


def with_trackeval_from_arrays(processes, truth, results, lengths):
    _, dataset, metrics = trackeval_parts(truth, results, lengths)
    seconds, by_metric = 0, {metric: {} for metric in metrics}
    for name in lengths:
        raw = dataset.get_raw_seq_data(results.name, name)  # this also computes the IoU, which is not counted
        started = time.perf_counter()
        data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
        for metric, own in by_metric.items():
            own[name] = metric.eval_sequence(data)
        seconds += time.perf_counter() - started
    return {
        "seconds": seconds,
        **{metric.get_name(): metric.combine_sequences(own) for metric, own in by_metric.items()},
    }


def with_boxmot(processes, truth, results, lengths):
    from boxmot.engine.eval import motmetrics

    motmetrics._metric_worker_count = lambda _: processes  # by itself it leaves two cores unused
    classes, distractors = (("pedestrian", 1),), frozenset((2, 7, 8, 12))
    tasks = [
        motmetrics.AABBSequenceEvaluationTask(
            name, truth / name / "gt/gt.txt", results / f"{name}.txt", classes, length, distractors
        )
        for name, length in lengths.items()
    ]
    return motmetrics._evaluate_class_sequences(class_pairs=classes, tasks=tasks)[0]["pedestrian"]


def main(peer, processes, truth, results):
    infos = sorted(Path(truth).glob("*/seqinfo.ini"))
    lengths = {info.parent.name: int(re.search(r"seqLength=(\d+)", info.read_text())[1]) for info in infos}
    score = {"trackeval": with_trackeval, "trackeval-arrays": with_trackeval_from_arrays, "boxmot": with_boxmot}[peer]
    with contextlib.redirect_stdout(sys.stderr):
        found = score(int(processes), Path(truth), Path(results), lengths)
    figures = found["HOTA"]["HOTA"].mean(), found["CLEAR"]["MOTA"], found["Identity"]["IDF1"], found["CLEAR"]["IDSW"]
    print(json.dumps({"figures": [float(figure) for figure in figures], "seconds": found.get("seconds")}))


if __name__ == "__main__":
    main(*sys.argv[1:])
