"""Tracking tables in the library, and the command's options."""

import csv
import io

import numpy as np
import pytest

import scorewire
from scorewire import InputError, synthetic
from scorewire.tables import tracking_table
from support.processes import refusal, run, run_json

TRUTH = synthetic.truth(3, 20)
BOX, HALF = [10, 10, 20, 20], [10, 10, 20, 10]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxes")
    corners = {name: np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) for name, boxes in TRUTH.items()}
    trackers = {
        f"results/{name}": synthetic.tracker(TRUTH, noise) for name, noise in (("A", 0.05), ("B", 0.1), ("C", 0.2))
    }
    for name, sequences in {"truth": TRUTH, "corners": corners, "cornered": corners, **trackers}.items():
        (folder / name).mkdir(parents=True)
        for sequence, boxes in sequences.items():
            np.savetxt(folder / name / f"{sequence}.txt", boxes, "%.2f", ",")
    return folder


def test_tables_take_results_runs_lists_and_dicts(tmp_path):
    with scorewire.connect(data_dir=tmp_path) as client:
        half, exact = (client.tracking(predicted=[box], truth={"a": [BOX]}, record=str(box[3])) for box in (HALF, BOX))
        by_name = tracking_table({"half": half, "exact": exact}, "sequences")
        assert (by_name.header[2:], by_name.rows[0]) == (["exact", "half"], ["a", 1, 1, 0.5])
        assert tracking_table([client.runs.get("10"), exact], "sequences").rows == by_name.rows
        other = client.tracking(predicted=[BOX], truth={"a": [HALF]}, benchmark="Halves")
    with pytest.raises(InputError, match="results on one truth"):
        tracking_table([half, other], "sequences")
    assert any(row[1].startswith("Halves") for row in tracking_table([half, other]).rows)


def test_every_figure_can_be_chosen(embedded):
    result = embedded.tracking(predicted=[BOX, HALF], truth=[BOX, BOX], protocol="otb")
    assert "norm" not in str(result.table()).partition("\n")[2]
    for name, value in result.scalars().items():
        assert result.table().select(name).rows == [["tracker", value]]
        assert tracking_table(result, "sequences", name).rows[0][2] == value


def test_options_given_twice_count_both_and_frames_export(files):
    truth = [part for name in TRUTH for part in ("--truth", files / "truth" / f"{name}.txt")]
    choice = ["--trackers", "A", "--trackers", "C", "--sequences", "sequence-1", "--sequences", "sequence-3"]
    command = ["tracking", *truth, "--results", files / "results", "--protocol", "plain", *choice]
    rows = list(csv.DictReader(io.StringIO(run(*command, "--table", "frames", "--format", "csv").stdout)))
    trackers = run_json(*command)["trackers"]
    assert [(each["name"], len(each["sequences"])) for each in trackers] == [("A", 2), ("C", 2)]
    for tracker in trackers:
        for sequence in tracker["sequences"]:
            own = [row for row in rows if (row["tracker"], row["sequence"]) == (tracker["name"], sequence["name"])]
            assert [int(row["frame"]) for row in own] == list(range(1, sequence["frames"] + 1))
            assert np.mean([float(row["overlap"]) for row in own]) == pytest.approx(sequence["mean_overlap"])


def test_corners_in_the_results_say_nothing_of_the_truth(files):
    command = ["tracking", "--truth", files / "corners", "--results", files / "cornered", "--protocol", "plain"]
    assert "--box-format xyxy and --truth-format xyxy" in refusal(*command, "--box-format", "xyxy")
    (tracker,) = run_json(*command, "--box-format", "xyxy", "--truth-format", "xyxy")["trackers"]
    assert tracker["mean_overlap"] == 1


def test_one_command_plots_several_sequences(files, tmp_path):
    command = ["tracking", "--truth", files / "truth", "--results", files / "results", "--protocol", "otb"]
    plots = ["--plot", tmp_path, "--plot-sequences", "SEQUENCE_1,sequence-2", "--plot-format", "svg"]
    assert "Success AUC on Toys under otb, by sequence" in run(*command, *plots, "--benchmark", "Toys").stdout
    kinds = ("error_by_frame", "overlap_by_frame", "precision", "success")
    assert {path.stem for path in tmp_path.iterdir()} == {f"{kind}_sequence-{n}" for kind in kinds for n in (1, 2)}
