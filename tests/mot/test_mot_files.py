"""Files in their layouts, through the reader and the command."""

import csv
import io
import shutil

import numpy as np
import pytest

from scorewire import InputError
from scorewire.mot.files import read
from scorewire.mot.synthetic import mot_results, mot_truth
from scorewire.readers import read_mot
from support.processes import refusal, run, run_json

TRUTH = mot_truth(2, 30, 4)
TRACKERS = {"fine": mot_results(TRUTH, switches=0.05), "rough": mot_results(TRUTH, noise=0.1, seed=1)}
ROWS = "1,7,10.5,20,30,40,1,-1,-1,-1\n2,7,11.5,20,30,40,1,-1,-1,-1\n2,8,90,20,30,40,1,-1,-1,-1\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode())
    else:
        np.savetxt(path, content, "%.10g", ",")
    return path


@pytest.fixture
def tree(tmp_path):
    """As TrackEval has it."""
    for name, rows in TRUTH.items():
        write(tmp_path / f"data/gt/mot_challenge/WALK-train/{name}/gt/gt.txt", rows)
        write(tmp_path / f"data/gt/mot_challenge/WALK-train/{name}/det/det.txt", "1,-1,0,0,5,5,1\n")
        write(tmp_path / f"data/gt/mot_challenge/WALK-train/{name}/seqinfo.ini", "[Sequence]\r\nseqLength=30\r\n")
        for tracker, results in TRACKERS.items():
            write(tmp_path / f"data/trackers/mot_challenge/WALK-train/{tracker}/data/{name}.txt", results[name])
    write(tmp_path / "data/gt/mot_challenge/seqmaps/WALK-train.txt", "name\nwalk-01\nwalk-02\n")
    return tmp_path / "data"


@pytest.fixture(scope="module")
def expected(embedded):
    return embedded.mot(trackers=TRACKERS, truth=TRUTH, protocol="mot17")


def scored(client, files):
    return client.mot(
        trackers=files.trackers, truth=files.truth, sequences=files.sequences, notes=files.notes, protocol="mot17"
    )


def test_every_layout_gives_the_same_result(embedded, expected, tree, tmp_path):
    split, trackers = tree / "gt/mot_challenge/WALK-train", tree / "trackers/mot_challenge/WALK-train"
    zipped = shutil.make_archive(tmp_path / "all", "zip", tree)
    for name, rows in TRUTH.items():
        write(tmp_path / f"bare/{name}.txt", rows)
    for name in TRACKERS:
        shutil.make_archive(tmp_path / f"zips/{name}/data", "zip", trackers / name / "data")
    for truth, results in [
        (tree, tree),
        (zipped, zipped),
        (split, [trackers / "fine", trackers / "rough/data"]),
        (tmp_path / "bare", tmp_path / "zips"),
        (split, sorted(trackers.glob("*/data/*.txt"))),
    ]:
        assert scored(embedded, read_mot(truth, results)) == expected
    pair = scored(
        embedded, read_mot(split / "walk-02/gt/gt.txt", write(tmp_path / "out.txt", TRACKERS["fine"]["walk-02"]))
    )
    assert read_mot(split / "walk-02/gt").truth["walk-02"].length == 30
    assert pair.trackers["out"].sequences[0] == expected.trackers["fine"].sequences["walk-02"]


def test_no_folder_is_left_out_in_silence_or_taken_twice(tree):
    assert read_mot(tree, tree).notes == []
    trackers = tree / "trackers/mot_challenge/WALK-train"
    assert list(read_mot(tree, [trackers / "fine/data", f"{trackers}/fine/data/"]).trackers) == ["fine"]
    write(tree / "gt/mot_challenge/WALK-train/walk-03/gt/gt_half.txt", ROWS)
    write(trackers / "misnamed/data/output.txt", ROWS)
    write(tree / "trackers/kitti/train/another/data/0000.txt", ROWS)
    no_truth, no_results = read_mot(tree, tree).notes
    assert "no gt/gt.txt in walk-03," in no_truth and f"in {trackers / 'misnamed/data'}, which" in no_results


def test_a_seqmap_excuses_sequences_but_hides_no_results(embedded, expected, tree):
    write(tree / "gt/mot_challenge/seqmaps/WALK-train.txt", "name\nwalk-01\n")
    result = scored(embedded, read_mot(tree, tree))
    assert result.trackers == expected.trackers and "the seqmap lists 1" in result.notes[0]
    for path in tree.glob("trackers/**/walk-02.txt"):
        path.unlink()
    assert read_mot(tree, tree).sequences == ["walk-01"]


@pytest.mark.parametrize("least_bytes", [0, 1 << 30], ids=["pyarrow", "numpy"])
@pytest.mark.parametrize(
    "text",
    [
        ROWS.rstrip(),
        "\ufeff" + ROWS.replace("\n", "\r\n"),
        ROWS.replace(",", " "),
        ROWS.replace(",", "\t"),
        ROWS.replace(",", ", "),
        ROWS.replace(",", ";").replace(".", ","),
        ROWS.replace("\n", ",\n"),
        ROWS.replace("\n", "\n\n"),
        ROWS.replace(",7,", ",7.0,"),
        ROWS.replace(",1,-1,-1,-1", ""),
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + ROWS,
        "0,1,2,3,4,5,6,7,8,9\n" + ROWS,
    ],
)
def test_a_file_as_people_save_it(tmp_path, monkeypatch, text, least_bytes):
    monkeypatch.setattr(read, "_WORTH_PYARROW", least_bytes)
    columns = read_mot(None, write(tmp_path / "a.txt", text), truth_names=["a"]).trackers[tmp_path.name]["a"].columns
    found = np.column_stack([columns[name] for name in ("frames", "ids", "boxes")])
    assert found.tolist() == np.loadtxt(io.StringIO(ROWS), delimiter=",")[:, :6].tolist()


@pytest.mark.parametrize("least_bytes", [0, 1 << 30], ids=["pyarrow", "numpy"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS + "\n2,7,0,0,5,5,1,-1,-1,-1\n", "line 5: the id 7 occurs twice in frame 2"),
        (ROWS + "31,7,0,0,5,5,1,-1,-1,-1\n", "line 4: frame 31 is out of range"),
        ("0" + ROWS[1:], "line 1: frame 0 is out of range"),
        (ROWS.replace("11.5", "nan"), "line 2: .* not finite"),
        (ROWS.replace("11.5", ""), "line 2: column 3 is empty"),
        (ROWS + "3,7,0,0", "line 4"),
        (ROWS.replace("\n", ",0\n"), "line 1: 11 columns"),
        (ROWS.replace(",7,", ",-1,").replace(",8,", ",-1,"), "line 3: .* detections"),
        (ROWS.replace("10.5", '"1,010.5"'), "line 1: .*1,010.5"),
        ("1,2,3,4\n5,6,7,8\n", "scorewire tracking"),
        ("id,frame,x,y,w,h\n7,1,0,0,5,5\n", "must start with frame, id"),
        ("frame,id,x1,y1,x2,y2\n1,7,0,0,5,5\n", "box_format"),
    ],
)
def test_a_refusal_names_the_file_and_the_line(tree, monkeypatch, text, message, least_bytes):
    monkeypatch.setattr(read, "_WORTH_PYARROW", least_bytes)
    write(tree / "trackers/mot_challenge/WALK-train/fine/data/walk-01.txt", text)
    with pytest.raises(InputError, match=f"fine/data/walk-01.txt.*{message}"):
        read_mot(tree, tree)


def test_empty_files_and_ids_beyond_a_floats_digits(tmp_path):
    for text in ("", "\r\n", "frame,id,x,y,w,h\n"):
        assert len(read_mot(write(tmp_path / "a.txt", text)).truth["a"]) == 0
    path = write(tmp_path / "a.txt", f"1,{2**53},0,0,5,5\n2,{2**53 + 1},0,0,5,5\n")
    assert read_mot(path).truth["a"].columns["ids"].tolist() == [2**53, 2**53 + 1]


def test_the_command_agrees_with_the_library(tree, expected, where):
    assert run_json("mot", "--truth", tree, "--results", tree, "--protocol", "mot17", *where) == expected.to_dict()


def test_the_command_stores_records_prints_and_plots(tree, expected, tmp_path):
    store = ("--data-dir", tmp_path / "store")
    assert "suggests --protocol mot17" in refusal("mot", "--truth", tree, "--results", tree)
    assert "suggests --protocol mot17" in refusal("dataset", "add", "walks", "--truth", tree, *store)
    run("dataset", "add", "walks", "--truth", tree, "--protocol", "mot17", *store)
    command = ("mot", "--dataset", "walks", "--results", tree, *store)
    drawing = ("--plot", tmp_path / "plots", "--plot-sequences", "walk-01", "--dpi", "40")
    listed = run(*command, "--record", "r", "--table", "switches", "--format", "csv", *drawing).stdout
    assert len(list(csv.DictReader(io.StringIO(listed)))) == sum(each.id_switches for each in expected.trackers) > 0
    drawn = {path.name.split("_")[0] for path in (tmp_path / "plots").iterdir()}
    assert drawn == {"hota", "detection", "timeline"}
    assert f"{expected.trackers['fine'].hota:.4f}" in run("runs", "show", "r/fine", *store).stdout

    path = tree / "trackers/mot_challenge/WALK-train/fine/data/walk-01.txt"
    write(path, ROWS)
    assert (
        f"warning: fine on walk-01 ({path}, last frame on line 2): the results cover frames 1 to 2"
        in run(*command).stderr
    )
    write(path, ROWS + "31,7,0,0,5,5,1,-1,-1,-1\n")
    assert f"({path}, last frame on line 4): frame 31 is out of range" in refusal(*command)
