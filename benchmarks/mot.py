"""Multi-object tracking beside TrackEval and boxmot.

SCOREWIRE_MOT_PEERS names a Python that has `trackeval` and `boxmot`; by default it is this one. MOT17 needs
SCOREWIRE_TEST_DATA. Peak memory needs Linux.
"""

import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from functools import cache, partial
from pathlib import Path

import numpy as np

import scorewire
from benchmarks.measure import SCOREWIRE, best, duration, header, process, ratio, real_data, row
from benchmarks.memory import peak_mib
from scorewire.mot.synthetic import mot_results, mot_truth
from scorewire.readers import read_mot
from tests.support.processes import Server

PYTHON = os.environ.get("SCOREWIRE_MOT_PEERS", sys.executable)
PEERS = {
    "TrackEval": ("trackeval", 1),
    "TrackEval, 2 processes": ("trackeval", 2),
    "boxmot": ("boxmot", 1),
    "boxmot, 2 processes": ("boxmot", 2),
}
BOTH_CORES = [name for name, (_, processes) in PEERS.items() if processes == 2]


@cache
def is_installed(package):
    found = subprocess.run([PYTHON, "-c", f"import {package}"], capture_output=True).returncode == 0
    if not found:
        print(f"{package} is skipped: set SCOREWIRE_MOT_PEERS to a Python that has it", file=sys.stderr)
    return found


@cache
def in_boxmots_columns(folder):
    """boxmot reads only its own results, which end with a class and a detection's index."""
    (folder / "boxmot").mkdir()
    for path in (folder / "results").iterdir():
        (folder / "boxmot" / path.name).write_bytes(path.read_bytes().replace(b",-1,-1,-1", b",1,-1"))
    return folder / "boxmot"


def peer_seconds(peer, processes, folder, figures):
    """None if it is not installed."""
    if not is_installed(peer.partition("-")[0]):
        return None
    script = Path(__file__).with_name("mot_peers.py")
    results = in_boxmots_columns(folder) if peer == "boxmot" else folder / "results"
    seconds, printed = process(PYTHON, "-P", script, peer, processes, folder / "truth", results, budget=4)
    answer = json.loads(printed)
    np.testing.assert_allclose(answer["figures"], figures, rtol=0, atol=1e-9, err_msg=peer)
    return answer["seconds"] or seconds


def beside(theirs, ours):
    return f"{duration(theirs)} ({ratio(theirs, ours)})" if theirs else "-"


def whole_process(name, folder, peers=tuple(PEERS)):
    command = (SCOREWIRE, "mot", "--truth", folder / "truth", "--results", folder / "results", "--protocol", "mot17")
    scores = next(csv.DictReader(io.StringIO(process(*command, "--format", "csv", repeats=1)[1])))
    figures = [float(scores[label]) for label in ("HOTA", "MOTA", "IDF1", "IDSW")]
    ours, _ = process(*command, budget=3)
    theirs = [peer_seconds(*PEERS[peer], folder, figures) if peer in peers else None for peer in PEERS]
    row(name, duration(ours), *(beside(seconds, ours) for seconds in theirs))


def link_copies(source, folder, copies):
    truth, results = (next(source.glob(path)) for path in ("gt/*/MOT17-train", "trackers/*/*/MPNTrack/data"))
    for part in ("truth", "results"):
        (folder / part).mkdir(parents=True)
    for copy in range(copies):
        for sequence in truth.iterdir():
            (folder / f"truth/{copy}-{sequence.name}").symlink_to(sequence)
            (folder / f"results/{copy}-{sequence.name}.txt").symlink_to(results / f"{sequence.name}.txt")
    return folder


def write_files(folder, truth, predicted):
    (folder / "results").mkdir(parents=True)
    for name, rows in truth.items():
        (folder / f"truth/{name}/gt").mkdir(parents=True)
        (folder / f"truth/{name}/seqinfo.ini").write_text(f"[Sequence]\nseqLength={rows[:, 0].max():.0f}\n")
        np.savetxt(folder / f"truth/{name}/gt/gt.txt", rows, "%d", ",")
        np.savetxt(folder / f"results/{name}.txt", predicted[name], "%.10g", ",")
    return folder


def sweep(folder):
    header("Arrays to scores against stored truth", "scorewire", "TrackEval's preprocessing and metrics")
    predicted = {path.stem: np.loadtxt(path, delimiter=",") for path in (folder / "results").iterdir()}
    with scorewire.connect(data_dir=folder / "store") as client:
        client.datasets.add_mot("mot17", truth=read_mot(folder / "truth").truth, protocol="mot17")
        ours, result = best(partial(client.mot, predicted=predicted, dataset="mot17"), repeats=10)
    figures = [result.hota, result.mota, result.idf1, result.id_switches]
    row("MOT17 train", duration(ours), beside(peer_seconds("trackeval-arrays", 1, folder, figures), ours))


def on_a_server(name, truth, predicted):
    with Server() as server, server.connect() as client:
        seconds, result = best(partial(client.mot, predicted=predicted, truth=truth, protocol="mot17"), repeats=2)
        ids = f"{result.truth_ids:,} x {result.predicted_ids:,}"
        row(name, f"{result.truth_boxes:,}", ids, duration(seconds), f"{peak_mib(server)} MiB")


def with_new_ids(predicted):
    return {name: np.column_stack([rows[:, 0], np.arange(len(rows)), rows[:, 2:]]) for name, rows in predicted.items()}


def main(crowd_frames=5000, copies=10):
    crowd = mot_truth(1, crowd_frames, 200, lifetime=500)
    followed = mot_results(crowd, switches=0.001)
    with tempfile.TemporaryDirectory() as scratch:
        folder, data = Path(scratch), real_data()
        header("Whole process, files to table", "scorewire", *PEERS)
        if data:
            with zipfile.ZipFile(data / "multi_object/mot17_train_mpntrack.zip") as archive:
                archive.extractall(folder / "source")
            whole_process("MOT17 train", link_copies(folder / "source", folder / "once", 1))
            whole_process(
                f"MOT17 train x {copies}", link_copies(folder / "source", folder / "many", copies), BOTH_CORES
            )
        # The peers give each process whole sequences, so a second one cannot help them here.
        whole_process("A crowd of 200", write_files(folder / "crowd", crowd, followed), ["TrackEval", "boxmot"])
        if data:
            sweep(folder / "once")
        else:
            print("\nMOT17 is skipped: set SCOREWIRE_TEST_DATA")

    header("On a server", "True boxes", "Ids", "Time", "The server's peak")
    on_a_server("A crowd of 200", crowd, followed)
    for frames in (crowd_frames // 10, crowd_frames):
        truth = mot_truth(1, frames, 200, lifetime=500)
        on_a_server("A new id for every box", truth, with_new_ids(mot_results(truth)))
