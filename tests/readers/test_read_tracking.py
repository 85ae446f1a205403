import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import scipy.io

from scorewire.errors import InputError
from scorewire.readers import read_names, read_tracking


def box(x):
    return f"{x},2,3,4\n" * 3


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    write({"anno/Car10.txt": box(1), "anno/Car2.txt": box(1), "anno/bird_1.txt": box(1)})
    return write


def save_runs(path, *runs):
    cells = np.empty((1, len(runs)), object)
    cells[0] = [{"res": np.ones((3, 4)), "type": "rect", **run} for run in runs]
    scipy.io.savemat(path, {"results": cells})


def first_x(files):
    return {
        tracker: {name: [run.boxes[0, 0] for run in runs] for name, runs in sequences.items()}
        for tracker, sequences in files.trackers.items()
    }


def test_flat_truth_with_flags(write):
    write({"anno/ATT/car2.txt": "\n1,0,1" + ",0" * 11, "anno/README.txt": "hello", "anno/._Car2.txt": "\0"})
    write(
        {"anno/absent/car2.txt": "0\r\n1\r\n0", "anno/absent/car10.txt": "0, 0, 1,", "anno/absent/bird-1.txt": "1,0,0"}
    )
    files = read_tracking("anno", [])
    assert files.selected == ["bird_1", "Car2", "Car10"]
    assert [truth.absent.tolist() for truth in files.truth.values()] == np.eye(3, dtype=bool).tolist()
    assert files.truth["Car2"].attributes == ("att1", "att3")
    assert (files.truth_is_folder, files.likely_protocol) == (True, "lasot")
    assert "numbered" in files.notes[0] and files.notes[1].endswith("for bird_1, Car10.")


@pytest.mark.parametrize(("flags", "message"), [("0,1", "2 flags for the 3 boxes"), ("0\n2\n0", "line 2: 2 is not 0")])
def test_bad_absent_flags(write, flags, message):
    write({"anno/absent/Car2.txt": flags})
    with pytest.raises(InputError, match=message):
        read_tracking("anno/Car2.txt", [])
    with pytest.raises(InputError, match="has no file for bird_1"):
        read_tracking("anno", [])


def test_otb_sequence_folders(write):
    write({f"otb/{name}/groundtruth_rect.{n}.txt": box(n) for name in ("Jogging", "Human4") for n in (1, 2)})
    write({"otb/Human4/groundtruth_rect.1.txt": "", "otb/Jogging/attrs.txt": "OCC, iv", "otb/Jogging/img/1.txt": ""})
    write({"KCF/human4.txt": box(5)})
    files = read_tracking("otb", ["KCF"])
    assert files.selected == ["Human4-2", "Jogging-1", "Jogging-2"]
    assert files.truth["Jogging-2"].boxes[0, 0] == 2 and files.truth["Jogging-2"].attributes == ("IV", "OCC")
    assert (first_x(files), files.likely_protocol) == ({"KCF": {"Human4-2": [5]}}, "otb")


def test_lasot_class_folders(write):
    texts = {"groundtruth.txt": box(1), "full_occlusion.txt": "1,0,0", "out_of_view.txt": "0,0,1", "nlp.txt": "a cat"}
    write({f"lasot/cat/cat-{n}/{name}": text for n in (1, 2) for name, text in texts.items()})
    write({"lasot/testing_set.txt": "cat-1"})
    files = read_tracking("lasot", [])
    assert (files.selected, files.likely_protocol) == (["cat-1", "cat-2"], "lasot")
    assert files.truth["cat-2"].absent.tolist() == [True, False, True]


def test_got10k_folders_and_zips(write):
    write({"val/a/groundtruth.txt": box(1), "val/a/cover.label": "8\n0\n3\n", "val/list.txt": "a"})
    write({"val/a/meta_info.ini": "[METAINFO]\nurl: http://x/%20\nresolution: (1920, 1080)"})
    write({"T/a/a_002.txt": box(6), "T/a/a_001.txt": box(5), "T/a/a_time.txt": "1,4\n2,5\n3,6\n"})
    write({"T/__MACOSX/a/a_003.txt": "x"})
    for truth, results in (
        ("val", "T"),
        (shutil.make_archive("v", "zip", ".", "val"), shutil.make_archive("T", "zip", "T")),
    ):
        files = read_tracking(truth, [results])
        assert first_x(files) == {"T": {"a": [5, 6]}}
        assert [run.seconds.tolist() for run in files.trackers["T"]["a"]] == [[1, 2, 3], [4, 5, 6]]
        assert files.truth["a"].absent.tolist() == [False, True, False]
        assert (files.truth["a"].image_size, files.likely_protocol) == ((1920, 1080), "got10k")


def test_a_folder_of_trackers(write):
    write({"r/A/uav_CAR2.TXT": box(5), "r/A/uav_CAR2_time.txt": "1\n2\n3", "r/A/uav_car2_scores.txt": "1"})
    write({"r/B/bird.1.csv": box(6), "r/B/times/bird.1_time.txt": "4\n5\n6", "r/B/Car2_1.txt": box(7)})
    save_runs("r/bird_1_my_net.mat", {})
    files = read_tracking("anno", ["r"])
    assert first_x(files) == {"A": {"Car2": [5]}, "B": {"bird_1": [6]}, "my_net": {"bird_1": [1]}}
    assert files.trackers["A"]["Car2"][0].seconds.tolist() == [1, 2, 3]
    assert files.trackers["B"]["bird_1"][0].seconds.tolist() == [4, 5, 6]
    assert len(files.selected) == 3 and "Ignored 2 result" in files.notes[0]


def test_selection(write):
    write({"r/A/Car2.txt": box(5), "r/A/Car10.txt": box(6), "r/B/Car2.txt": "damaged"})
    files = read_tracking("anno", ["r"], sequences=["car2"], trackers=["a"])
    assert (files.selected, list(files.truth), first_x(files)) == (["Car2"], ["Car2"], {"A": {"Car2": [5]}})
    files = read_tracking(None, ["r/A/Car10.txt", "r/A/Car2.txt"], truth_names=["car10", "car2", "car3"])
    assert (files.selected, files.truth) == (["car2", "car10"], {})
    assert first_x(files) == {"A": {"car2": [5], "car10": [6]}}
    with pytest.raises(InputError, match="no tracker 'C'; they have A, B"):
        read_tracking("anno", ["r"], trackers=["C"])
    with pytest.raises(InputError, match="no tracker ''"):
        read_tracking("anno", ["r"], trackers=[])
    with pytest.raises(InputError, match="no sequence 'Car3'"):
        read_tracking("anno", ["r"], sequences=["Car3"])
    with pytest.raises(InputError, match="no results for the selected"):
        read_tracking("anno", ["r"], sequences=["bird_1"])


def test_a_single_truth_file(write):
    write({"ours.txt": box(5), "A/car2.txt": box(6), "A/car10.txt": box(7), "a1/out.txt": box(8), "a2/out.txt": box(9)})
    files = read_tracking("anno/Car2.txt", ["ours.txt", "A", "a1/out.txt", "a2/out.txt"])
    assert first_x(files) == {name: {"Car2": [x]} for name, x in {"ours": 5, "A": 6, "a1/out": 8, "a2/out": 9}.items()}
    assert not files.truth_is_folder
    for path in ("ours.txt", "a1"):
        with pytest.raises(InputError, match="named after a sequence"):
            read_tracking("anno", [path])


def test_namesakes_are_never_merged(write):
    write({"old/A/Car2.txt": box(5), "new/A/Car2.txt": box(6)})
    assert first_x(read_tracking("anno", ["old/A", "new", "old"])) == {"new/A": {"Car2": [6]}, "old/A": {"Car2": [5]}}
    write({"old/A/car2.csv": box(7), "anno2/a_1.txt": box(1), "anno2/a_1.csv": box(1)})
    with pytest.raises(InputError, match="both the result of A on Car2"):
        read_tracking("anno", ["old"])
    with pytest.raises(InputError, match="both the truth"):
        read_tracking("anno2", [])


def test_kinds_of_run(write):
    save_runs("Car2_T.mat", {"startFrame": 300, "annoBegin": 300, "fps": 25}, {"startFrame": 302, "annoBegin": 300})
    save_runs("Car2_S.mat", {"shiftType": "left"}, {"shiftType": "right"})
    scipy.io.savemat("Car2_X.mat", {"results": {"res": np.arange(12).reshape(4, 3), "transformType": "rect"}})
    runs = {name: one["Car2"] for name, one in read_tracking("anno", ["."]).trackers.items()}
    assert [(run.kind, run.start, run.fps) for run in runs["T"]] == [("tre", 0, 25), ("tre", 2, None)]
    assert [run.kind for run in runs["S"]] == ["sre", "sre"]
    assert runs["X"][0].boxes[0].tolist() == [0, 3, 6, 9] and not runs["X"][0].converted


def test_corners_round_half_away_from_zero(write):
    save_runs("Car2_T.mat", {"type": "4corner", "res": [[0.5, 4, 4, 0.5], [-2.5, -2.5, 3, 3]]})
    (run,) = read_tracking("anno", ["Car2_T.mat"]).trackers["T"]["Car2"]
    assert run.boxes.tolist() == [[1, -3, 5, 7]] and run.converted


def test_unreadable_files(write, tmp_path):
    write({"bad.zip": "PK", "Car2_T.mat": "MATLAB"})
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Car2.txt", b"0" * (17 << 20))
    save_runs("Car2_U.mat", {"type": "blob"})
    messages = {
        "gone": "No such",
        "bad.zip": "a zip",
        "Car2_T.mat": "MATLAB",
        "bomb.zip": "inflate",
        "Car2_U.mat": "blob",
    }
    for path, message in messages.items():
        with pytest.raises(InputError, match=f"^{path}.*{message}"):
            read_tracking("anno", [path])


def test_read_names(write):
    write({"names": "\ufeffSequence\r\nCar2\r\n\r\n# hard ones\r\nbird_1, Car2,\r\n"})
    assert read_names("names") == read_names("Car2, bird_1") == ["Car2", "bird_1"]
    with pytest.raises(InputError, match="no such file"):
        read_names("lists/gone")


def test_text_imports_nothing_heavy(write):
    heavy = "{'scipy', 'h5py', 'pyarrow', 'torch', 'pandas'}"
    script = (
        f"import sys, scorewire.readers as r; r.read_tracking('anno', ['anno']); assert not {heavy} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_forms_that_are_not_rectangles(data, write):
    for form, case in json.loads((data / "tracking/made_up/non_rect_types.json").read_text())["types"].items():
        save_runs("Car2_T.mat", {"type": form, "res": case["res"], "tmplsize": case["tmplsize"]})
        assert read_tracking("anno", ["Car2_T.mat"]).trackers["T"]["Car2"][0].boxes.tolist() == case["rect"], form


def test_real_otb(data):
    root = data / "tracking/otb100"
    results = [root / name for name in ("results_mat", "results_txt", "results_tre", "odd_mat")]
    files = read_tracking(root / "anno", results, sequences=["Human4", "Tiger1", "Shaking"])
    assert (files.selected, files.likely_protocol, files.notes) == (["Human4.2", "shaking", "tiger1"], "otb", [])
    frames = {name: len(runs["shaking"][0].boxes) for name, runs in files.trackers.items()}
    assert frames.pop("CFWLB") == 361 and list(frames.values()) == [365] * 10
    assert [run.start for run in files.trackers["siamfc3s"]["tiger1"][:3]] == [5, 31, 46]
    assert files.trackers["ECO"]["shaking"][0].boxes[0].tolist() == files.truth["shaking"].boxes[0].tolist()
    assert files.trackers["IVT"]["shaking"][0].converted


def test_real_lasot(data):
    root = data / "tracking/lasot"
    files = read_tracking(root / "annos", [root / "results"])
    assert sum(len(truth.absent) for truth in files.truth.values()) == 685_360
    for name in files.selected[::70]:
        expected = np.loadtxt(root / f"results/ATOM/{name}.txt", delimiter=",")
        np.testing.assert_array_equal(files.trackers["ATOM"][name][0].boxes, expected)


def test_real_trackingnet(data):
    files = read_tracking(data / "tracking/trackingnet/dummy_GT.zip", [data / "tracking/trackingnet/dummy_subm.zip"])
    assert (len(files.selected), len(files.trackers["dummy_subm"]), files.likely_protocol) == (9, 8, "trackingnet")
    assert files.truth["-3TIfnTSM6c_2"].boxes[1].tolist() == [0.43, 102.17, 245.73, 176.1]
