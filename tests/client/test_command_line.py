"""The command line as a process: its tables, plots, streams and refusals."""

import csv
import io
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
from pytest import approx

from scorewire import synthetic
from scorewire.tables import Table
from scorewire.tracking import command as tracking
from support.processes import COMMAND, refusal, run, run_json
from support.samples import WORKED, WORKED_MAP, long_job, save


def test_the_worked_example_as_a_table(tmp_path, where):
    done = run("retrieval", *save(tmp_path, WORKED), "--ranks", "all", *where)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["4", "7", "0.6026", "0.5837"] in [row[:4] for row in rows]
    assert ["3", "0.5556", "0.4222"] in rows and ["7", "0.5238", "1.0000"] in rows
    assert "ties in gallery order" in done.stdout and "note: mAP depends" in done.stderr


def test_options_reach_the_service(tmp_path, embedded):
    options = [
        "--top-k",
        "3,all",
        "--no-curves",
        "--ties",
        "WORST",
        "--ap-divisor",
        "total",
        "--skip",
        "no-relevant",
        "--graded",
        "--gain",
        "linear",
    ]
    wanted = embedded.retrieval(
        **WORKED,
        top_k=[3, -1],
        curves=False,
        ties="worst",
        ap_divisor="total",
        skip="no_relevant",
        graded=True,
        gain="linear",
        name="n",
        bootstrap=True,
        seed=3,
    )
    assert (
        run_json("retrieval", *save(tmp_path, WORKED), *options, "--name", "n", "--bootstrap", "--seed", 3)
        == wanted.to_dict()
    )


def test_several_methods_from_several_forms_of_file(tmp_path):
    scipy.io.savemat(tmp_path / "first.mat", {"q": WORKED["query_codes"], "g": WORKED["gallery_codes"]})
    np.savez(tmp_path / "second.npz", q=-WORKED["query_codes"], g=WORKED["gallery_codes"])
    command = ["retrieval", *save(tmp_path, {name: WORKED[name] for name in ("query_labels", "gallery_labels")})]
    command += ["--items", "rows"]
    for file in ("first.mat", "second.npz"):
        command += ["--query-codes", f"{tmp_path / file}:q", "--gallery-codes", f"{tmp_path / file}:g"]
    report = run_json(*command, "--plot", tmp_path / "plots", "--plot-format", "svg", "--style", "first=#123456,--,3")
    first, second = report["results"]
    assert (first["name"], first["map"], second["name"]) == ("first", approx(WORKED_MAP), "second")
    assert report["comparison"]["differences"][0]["difference"] == approx(first["map"] - second["map"])
    plots = {path.stem: path.read_text() for path in (tmp_path / "plots").iterdir()}
    assert sorted(plots) == ["distances", "pr_by_radius", "pr_by_rank", "precision_at_k"]
    assert all("first" in plot and "second" in plot and "#123456" in plot for plot in plots.values())
    rows = list(csv.DictReader(io.StringIO(run(*command, "--format", "csv").stdout)))
    assert [float(row["mAP"]) for row in rows] == [first["map"], second["map"]]


def test_a_name_stays_text_in_every_format():
    table = Table("about\n\\input", ["name", "x"], [["=SUM(A1)", -0.5], ["[a]_b|c\\d & 5%", None], ["\x1b[31m\n图", 2]])
    assert [row[:2] for row in csv.reader(io.StringIO(table.render("csv")))][1:] == [
        ["'=SUM(A1)", "-0.5"],
        ["[a]_b|c\\d & 5%", ""],
        ["\\x1b[31m\\n图", "2"],
    ]
    assert r"| \[a\]\_b\|c\\d \& 5% | - |" in table.render("markdown").splitlines()
    latex = table.render("latex").splitlines()
    assert latex[0] == r"% about\n\input" and r"{[}a{]}\_b\textbar{}c\textbackslash{}d \& 5\% & - \\" in latex
    assert table.render().splitlines()[-1] == "\\x1b[31m\\n图          2"


def test_tracking_tables(tmp_path):
    truth = synthetic.truth(3, 50)
    for folder, sequences in {
        "truth": truth,
        "all/near": synthetic.tracker(truth, 0.02),
        "all/far": synthetic.tracker(truth, 0.3),
    }.items():
        (tmp_path / folder).mkdir(parents=True)
        for name, boxes in sequences.items():
            np.savetxt(tmp_path / folder / f"{name}.txt", boxes)
    command = ["tracking", "--truth", tmp_path / "truth", "--results", tmp_path / "all", "--protocol", "lasot"]
    trackers = {tracker["name"]: tracker for tracker in run_json(*command)["trackers"]}

    def rows(kind):
        return list(csv.DictReader(io.StringIO(run(*command, "--table", kind, "--format", "csv").stdout)))

    assert [(row["tracker"], float(row["success AUC"])) for row in rows("summary")] == [
        (name, trackers[name]["success_auc"]) for name in ("near", "far")
    ]
    assert [float(row["far"]) for row in rows("errors")][:3] == [
        each["mean_center_error"] for each in trackers["far"]["sequences"]
    ]
    assert [float(row["success AUC"]) for row in rows("worst")][3:] == sorted(
        each["success_auc"] for each in trackers["far"]["sequences"]
    )
    assert abs(float(rows("comparison")[0]["difference"])) == approx(
        trackers["near"]["success_auc"] - trackers["far"]["success_auc"]
    )
    np.savetxt(tmp_path / "all/far/sequence-2.txt", truth["sequence-2"])
    assert run_json(*command, "--trackers", "far")["trackers"][0]["sequences"][1]["mean_overlap"] == 1
    (tmp_path / "all/far/sequence-3.txt").write_text("1,2,3,4\n1,2,x,4\n")
    assert "sequence-3.txt, line 2" in refusal(*command)


def test_corner_boxes_are_converted_once(tmp_path):
    for name, text in {
        "truth.txt": "10,10,20,20",
        "bare.txt": "10,10,30,30",
        "named.csv": "x1,y1,x2,y2\n10,10,30,30",
    }.items():
        (tmp_path / name).write_text(text)
    command = ["tracking", "--truth", "truth.txt", "--results"]
    for results in (["bare.txt", "--box-format", "xyxy"], ["named.csv"]):
        assert run_json(*command, *results, cwd=tmp_path)["trackers"][0]["mean_overlap"] == 1
    assert "named.csv: says itself" in refusal(*command, "named.csv", "--box-format", "xyxy", cwd=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--gallery-labels", "nowhere.npy"], "nowhere.npy: No such file"),
        (["--top-k", "0"], "top_k must be positive"),
        (["--top-k", "5,000"], "whole numbers between commas"),
        (["--ties", "random"], "--ties"),
        (["--plot", "figures", "--plot-size", "big"], "--plot-size is WIDTHxHEIGHT"),
        (["--plot-kinds", "pr_by_rank"], "need --plot DIR"),
        (["--gain", "linear"], "ask for that with --graded"),
        (["--name", "a", "--name", "b"], "one of each for every method"),
        (["--no-curves", "--plot", "figures"], "--no-curves leaves out"),
        (["--record", "r"], "need a store"),
        (["extra.txt"], "quote a pattern of shards"),
    ],
)
def test_bad_input_exits_2_with_one_line(tmp_path, options, message):
    assert message in refusal("retrieval", *save(tmp_path, WORKED), *options)


def test_help_needs_no_heavy_import_and_names_every_protocol(embedded):
    script = "import sys, scorewire.cli.main; print({'numpy', 'grpc', 'google.protobuf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert tracking.PROTOCOLS.split(", ") == embedded.info().protocols


def test_long_work_shows_a_bar_at_a_terminal_only(tmp_path):
    job = long_job(40_000)
    command = ["retrieval", "--packed", job.pop("packed"), *save(tmp_path, job), "--timeout", 2]
    terminal, child_end = pty.openpty()
    subprocess.run([*COMMAND, *map(str, command)], stderr=child_end, stdout=subprocess.DEVNULL)
    assert b"Scoring  [" in os.read(terminal, 4096)
    assert "Scoring" not in run(*command, check=False).stderr


def test_demo(tmp_path, where):
    assert "64 bits" in run("demo", "--out", tmp_path, *where).stdout
    assert len(list(tmp_path.glob("*/*.png"))) == 20


def test_csv_is_one_table_with_each_rows_definition(tmp_path):
    for name in ("truth", "a", "b"):
        (tmp_path / f"{name}.txt").write_text("1,1,4,4\n")
    command = [
        "tracking",
        "--truth",
        "truth.txt",
        "--results",
        "a.txt",
        "--results",
        "b.txt",
        "--protocol",
        "all",
        "--format",
        "csv",
    ]
    for kind, count in (("summary", 16), ("comparison", 8)):
        rows = list(csv.DictReader(io.StringIO(run(*command, "--table", kind, cwd=tmp_path).stdout)))
        assert (len(rows), len({row["definition"] for row in rows})) == (count, 8)


def test_each_method_may_have_its_own_row_order(tmp_path):
    command = ["retrieval"]
    for name, order in (("a", [0, 1, 2]), ("b", [2, 0, 1, 2])):
        (tmp_path / name).mkdir()
        queries = {key: WORKED[key][order] for key in ("query_codes", "query_labels")}
        command += save(tmp_path / name, WORKED | queries | {"query_ids": order})
    assert [each["map"] for each in run_json(*command)["results"]] == approx([WORKED_MAP] * 2)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_under_standard_output(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "retrieval", *save(tmp_path, WORKED)], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"error: [Errno 28] No space left on device\n")
