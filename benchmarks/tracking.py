"""The LaSOT test set against the got10k package. Without real data, generated boxes of the same size stand in."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import scorewire
from benchmarks import got10k_report
from benchmarks.measure import SCOREWIRE, duration, header, in_turns, output_of, ratio, real_data, row
from scorewire import synthetic
from scorewire.readers import read_tracking
from tests.support.processes import Server


def write(folder, sequences, number_format):
    folder.mkdir(parents=True)
    for name, boxes in sequences.items():
        np.savetxt(folder / f"{name}.txt", boxes, number_format, ",")
    return folder


def lasot(scratch):
    """The folders of the truth and of one tracker."""
    if data := real_data():
        return data / "tracking/lasot/annos", data / "tracking/lasot/results/ATOM"
    print("\nSCOREWIRE_TEST_DATA is unset, so these boxes are generated.")
    truth = synthetic.truth(280, 2450)
    return write(scratch / "truth", truth, "%d"), write(scratch / "tracker", synthetic.tracker(truth, 0.1), "%d")


def compare(work, theirs, ours):
    row(work, duration(theirs), duration(ours), ratio(theirs, ours))


def whole_process(work, truth, trackers):
    results = [part for tracker in trackers for part in ("--results", tracker)]
    (theirs, printed), (ours, table) = in_turns(
        partial(output_of, sys.executable, got10k_report.__file__, truth, *trackers),
        partial(output_of, SCOREWIRE, "tracking", "--truth", truth, *results, "--protocol", "got10k-ope"),
        budget=40,
    )
    assert printed.split()[-1] in table
    compare(work, theirs, ours)


def in_memory(work, clients, predicted, truth):
    pairs = [(predicted[name].copy(), truth[name]) for name in truth]
    job = {"predicted": predicted, "truth": truth, "protocol": "got10k-ope"}
    calls = [partial(client.tracking, **job) for client in clients.values()]
    (theirs, their_auc), *timed = in_turns(partial(got10k_report.success_auc, pairs), *calls)
    for name, (ours, result) in zip(clients, timed, strict=True):
        assert abs(result.success_auc - their_auc) < 1e-9
        compare(f"{work}, {name}", theirs, ours)


def main():
    with tempfile.TemporaryDirectory() as folder, Server() as server, server.connect() as remote:
        scratch = Path(folder)
        truth_folder, tracker = lasot(scratch)
        files = read_tracking(truth_folder, [tracker])
        truth = {name: each.boxes.astype(float) for name, each in files.truth.items()}
        predicted = {name: runs[0].boxes.astype(float) for name, runs in files.trackers[tracker.name].items()}
        fractional = synthetic.tracker(truth, 0.1)
        header("Work", "got10k", "scorewire", "Ratio")
        whole_process("Whole process, files to table, one tracker", truth_folder, [tracker])
        ten = [
            shutil.copytree(tracker, scratch / f"copy{number}", copy_function=shutil.copyfile) for number in range(10)
        ]
        whole_process("The same, ten trackers", truth_folder, ten)
        whole_process(
            "The same, one tracker with three decimals", truth_folder, [write(scratch / "floats", fractional, "%.3f")]
        )
        clients = {"embedded": scorewire.connect(), "remote": remote}
        in_memory("Arrays to scores", clients, predicted, truth)
        in_memory("The same with fractional boxes", clients, fractional, truth)
