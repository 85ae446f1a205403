"""The tracking peer: got10k's one-pass report, on its own functions. As a script: TRUTH_FOLDER TRACKER_FOLDER..."""

import sys
from pathlib import Path

import numpy as np
from got10k.experiments import ExperimentOTB

# Its constructor would download a data set.
REPORT = ExperimentOTB.__new__(ExperimentOTB)
REPORT.nbins_iou, REPORT.nbins_ce = 21, 51


def success_auc(pairs):
    """Like the package, it overwrites each prediction's first box."""
    curves = []
    for predicted, truth in pairs:
        predicted[0] = truth[0]
        curves.append(REPORT._calc_curves(*REPORT._calc_metrics(predicted, truth)))
    return np.mean([success for success, _ in curves])


if __name__ == "__main__":
    truth_files = sorted(Path(sys.argv[1]).glob("*.txt"))
    for tracker in map(Path, sys.argv[2:]):  # the package reads the truth anew for each tracker
        pairs = (
            (np.loadtxt(tracker / file.name, delimiter=","), np.loadtxt(file, delimiter=",")) for file in truth_files
        )
        print(tracker.name, f"{success_auc(pairs):.4f}")
