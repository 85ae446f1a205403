"""Each benchmark in the layout in which it is published, with made-up boxes."""

import json
import shutil

import numpy as np
import pytest

from scorewire.errors import InputError
from scorewire.readers import read_tracking

ROWS = [[10, 20, 30, 40], [11, 21, 30, 40], [12, 22, 30, 40]]
BOXES = "".join(f"{x},{y},{w},{h}\n" for x, y, w, h in ROWS)
OTHER = "7,7,7,7\n" * 3
NFS = "".join(f'0 {x} {y} {x + w} {y + h} {8 * at + 1} 0 0 1 "ice puck"\n' for at, (x, y, w, h) in enumerate(ROWS))


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files, names=("",)):
        for name in names:
            for place, content in files.items():
                path = tmp_path / place.replace("{}", name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content if isinstance(content, str) else json.dumps(content))

    return write


def flags(count):
    """The second and the last are set."""
    return ",".join("1" if at in (1, count - 1) else "0" for at in range(count))


def numbered(pattern, count):
    return [pattern.format(number) for number in range(1, count + 1)]


def boxes_of(files):
    return {name: {seq: runs[0].boxes.tolist() for seq, runs in own.items()} for name, own in files.trackers.items()}


# Sequences, the truth's files, a result's name, then the attributes, absent flags and protocol that they give.
PUBLISHED = {
    "OTB": (["Car4", "Tiger1"], {"{}.txt": BOXES, "att/{}.txt": flags(11)}, "{}", ("OPR", "LR"), None, "otb"),
    "DTB70": (
        ["Car4", "Gull1"],
        {"{}/groundtruth_rect.txt": BOXES, "att/{}.txt": flags(11)},
        "{}",
        ("ARV", "MB"),
        None,
        "otb",
    ),
    "UAV123": (
        ["car4", "car1_s"],
        {"anno/UAV123/{}.txt": BOXES, "anno/UAV123/att/{}.txt": flags(12)},
        "uav_{}",
        ("ARC", "SOB"),
        None,
        "otb",
    ),
    "UAV20L": (["bird1", "car1"], {"{}.txt": BOXES, "att/{}.txt": flags(12)}, "{}", ("ARC", "SOB"), None, "otb"),
    "LaSOT": (
        ["cat-1", "yoyo-7"],
        {"{}.txt": BOXES, "att/{}.txt": flags(14), "absent/{}.txt": "0\n1\n0\n"},
        "{}",
        ("POC", "ARC"),
        [False, True, False],
        "lasot",
    ),
    "GOT-10k": (
        numbered("GOT-10k_Val_00000{}", 5),
        {"{}/groundtruth.txt": BOXES, "{}/cover.label": "8\n0\n1\n", "{}/absence.label": "0\n1\n0\n"},
        "{}/{}_001",
        (),
        [False, True, False],
        "got10k",
    ),
    "TrackingNet": (numbered("0-6LB4FqxoE_{}", 5), {"TEST/anno/{}.txt": BOXES}, "{}", (), None, "trackingnet"),
    "TNL2K": (
        ["Fox_video_01-Done", "Fox_video_01_done"],
        {
            "gt_rect/{}.txt": BOXES,
            "absent/{}.txt": "0 \n1 \n0 \n0 \n",
            "att/{}_attribute.txt": flags(17),
            "language/{}.txt": "the fox",
        },
        "{}",
        ("ROT", "MS"),
        [False, True, False],
        "lasot",
    ),
    "NFS": (numbered("billiard_{}", 5), {"{}/30/{}.txt": NFS}, "nfs_{}", (), None, "pytracking"),
    "TC128": (
        numbered("Ball_ce{}", 5),
        {"{}/{}_gt.txt": BOXES, "{}/{}_frames.txt": "1,3", "{}/{}_att.txt": "SV\nIV\n"},
        "tpl_{}",
        ("IV", "SV"),
        None,
        "otb",
    ),
    "UAVDT": (
        ["S0101", "S1702"],
        {"anno/{}_gt.txt": BOXES, "anno/att/{}_att.txt": flags(9)},
        "{}",
        ("CM", "LO"),
        None,
        "otb",
    ),
    "VisDrone-SOT": (
        ["uav0000011_00000_s", "uav0000021_00000_s"],
        {"annotations/{}.txt": BOXES, "attributes/{}_attr.txt": flags(12)},
        "{}",
        ("BC", "VC"),
        None,
        "otb",
    ),
    "RGBT210": (numbered("elecbike{}", 5), {"{}/init.txt": BOXES, "{}/visible.txt": OTHER}, "T_{}", (), None, "otb"),
    "Anti-UAV": (
        numbered("20190925_111757_1_{}", 5),
        {"{}/IR_label.json": {"exist": [1, 0, 1], "gt_rect": ROWS}, "att/{}.txt": flags(10)},
        "{}_IR",
        ("OV", "NS"),
        [False, True, False],
        None,
    ),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("benchmark_name", PUBLISHED)
def test_benchmarks_as_published(write, benchmark_name, zipped):
    names, truth, result, attributes, absent, protocol = PUBLISHED[benchmark_name]
    write({f"set/{place}": content for place, content in truth.items()} | {f"T/{result}.txt": BOXES}, names)
    files = read_tracking(shutil.make_archive("set", "zip", "set") if zipped else "set", "T")
    assert (files.benchmark, files.likely_protocol) == (benchmark_name, protocol)
    assert boxes_of(files) == {"T": dict.fromkeys(names, ROWS)}
    for truth in files.truth.values():
        assert (truth.boxes.tolist(), truth.attributes) == (ROWS, attributes)
        assert (truth.absent if absent is None else truth.absent.tolist()) == absent


def test_attributes_of_an_unknown_benchmark_are_numbered_or_named_by_the_user(write):
    write({"set/{}.txt": BOXES, "set/att/{}.txt": flags(11)}, ["Canoe", "Heron"])
    files = read_tracking("set", [])
    assert (files.truth["Canoe"].attributes, files.benchmark) == (("att2", "att11"), None)
    assert read_tracking("set", [], attribute_names=list("abcdefghijk")).truth["Canoe"].attributes == ("b", "k")
    with pytest.raises(InputError, match="2 different names, but the truth has 11"):
        read_tracking("set", [], attribute_names=["a", "b"])


def test_names_that_two_benchmarks_share_prove_neither(write):
    write({"set/{}.txt": BOXES, "set/att/{}.txt": flags(11)}, ["Basketball", "Car4"])
    assert read_tracking("set", []).truth["Car4"].attributes == ("att2", "att11")
    write({"set/Tiger1.txt": BOXES})
    assert read_tracking("set/Car4.txt", []).truth["Car4"].attributes == ("OPR", "LR")


@pytest.mark.parametrize("path", ["set", "set/gt_rect", "set/gt_rect/", "set/gt_rect/a-Done.txt"])
def test_near_twins_keep_their_own_files(write, path):
    write({"set/gt_rect/a-Done.txt": BOXES, "set/absent/a-Done.txt": "0,0,1", "T/a-Done.txt": BOXES})
    write({"set/gt_rect/a_done.txt": OTHER, "set/absent/a_done.txt": "0,1,0", "T/a_done.txt": OTHER})
    files = read_tracking(path, "T", sequences=["a-Done"])
    assert files.truth["a-Done"].absent.tolist() == [False, False, True]
    assert boxes_of(files) == {"T": {"a-Done": ROWS}}


def test_a_name_between_near_twins_is_refused(write):
    write({"set/a-Done.txt": BOXES, "set/a_done.txt": BOXES, "T/A.done.txt": BOXES})
    with pytest.raises(InputError, match="could be the sequence"):
        read_tracking("set", "T")


@pytest.mark.parametrize(
    ("boxes", "absent"),
    [
        ("anno/{}.txt", "full_occlusion/{}_full_occlusion.txt"),
        ("anno/{}.txt", "absence/{}.txt"),
        ("gt_rect/{}.txt", "absent/{}_absent.txt"),
        ("{}.txt", "absent/{}_absent.txt"),
        ("{}.txt", "{}_absent.txt"),
        ("{}/groundtruth.txt", "{}/absence.label"),
        ("{}/boxes.txt", "{}/absent.txt"),
    ],
)
@pytest.mark.parametrize("marks", ["0,1,0", "1,0,1"])
def test_absent_flags_of_other_data_sets(write, boxes, absent, marks):
    write({f"set/{boxes}": BOXES, f"set/{absent}": marks, "set/language/{}.txt": "the fox"}, "ab")
    files = read_tracking("set", [])
    assert [one.absent.tolist() for one in files.truth.values()] == [[False, True, False]] * 2
    assert any("1 for present" in note for note in files.notes) == (marks == "1,0,1")


def test_absent_flags_that_match_no_sequence_are_named(write):
    write({"set/anno/a.txt": BOXES, "set/absent/flags_of_a.txt": "0,1,0"})
    assert read_tracking("set", []).notes[0].endswith("absent.")


@pytest.mark.parametrize("layout", ["{}.txt", "{}/groundtruth.txt"])
def test_sequences_named_like_side_files(write, layout):
    write({f"set/{layout}": BOXES}, ["language", "old_frames"])
    assert read_tracking("set", []).selected == ["language", "old_frames"]


@pytest.mark.parametrize("form", ["arrays", "records", "lists", "columns"])
def test_keys_mean_what_headings_do(write, form):
    def read(key, values):
        records = [{"bbox": box, key: value} for box, value in zip(ROWS, values, strict=True)]
        write({"records.json": records, "lists.json": {"boxes": ROWS, key: values}})
        np.savez("arrays.npz", boxes=ROWS, **{key: values})
        np.savetxt("columns.csv", np.c_[ROWS, values], delimiter=",", header=f"x,y,w,h,{key}", comments="")
        return read_tracking(f"{form}.*", []).truth[form]

    assert read("out_of_view", [0, 1, 0]).absent.tolist() == [False, True, False]
    assert read("target_visible", [1, 0, 1]).absent.tolist() == [False, True, False]
    with pytest.raises(InputError, match="rotation_angle is not 0"):
        read("rotation_angle", [0, 30, 0])
    with pytest.raises(InputError, match="frame 1 follows 2"):
        read("frame", [2, 1, 0])


def test_plain_json_takes_a_format_and_may_name_sequences(write):
    records = "".join(json.dumps(dict(zip("xywh", box, strict=True))) + "\n" for box in ROWS)
    write({"all.json": {"a": ROWS, "b": ROWS}, "T/a.json": ROWS, "U/b.jsonl": records})
    assert boxes_of(read_tracking("all.json", "T", formats=("xyxy", "xywh"))) == {"T": {"a": ROWS}}
    assert boxes_of(read_tracking("all.json", "U")) == {"U": {"b": ROWS}}


def test_a_header_with_the_height_first_is_not_read_by_position(write):
    write({"a.csv": "col,row,h,w\n" + BOXES})
    with pytest.raises(InputError, match="cannot tell the box"):
        read_tracking("a.csv", [])


def test_a_surplus_flag_that_is_set_is_refused(write):
    write({"set/a.txt": BOXES, "set/absent/a.txt": "0,0,0,1"})
    with pytest.raises(InputError, match="4 flags for the 3 boxes"):
        read_tracking("set", [])


def test_one_folder_with_results_on_several_benchmarks(write):
    write({"uav/{}.txt": BOXES, "uav/att/{}.txt": flags(12), "T/uav_{}.txt": BOXES}, ["car4", "boat1"])
    write({"otb/{}.txt": BOXES, "otb/att/{}.txt": flags(11), "T/{}.txt": OTHER}, ["Car4", "Tiger1"])
    assert boxes_of(read_tracking("uav", "T"))["T"]["car4"] == ROWS
    assert boxes_of(read_tracking("otb", "T"))["T"]["Car4"] == [[7] * 4] * 3


@pytest.mark.parametrize(
    ("truth", "result", "name"),
    [
        ("nfs_{}", "{}", "nfs_a"),
        ("{}_gt", "{}_gt", "a"),
        ("{}_GT", "tpl_{}", "a"),
        ("tpl_{}/{}_gt", "{}", "tpl_a"),
        ("gt_{}", "{}", "a"),
        ("{}-groundtruth", "{}", "a"),
        ("\xe9{}", "e\u0301{}", "\xe9a"),
    ],
)
def test_affixes_on_either_side(write, truth, result, name):
    write({f"a/{truth}.txt": BOXES, f"T/{result}.txt": BOXES}, ["a", "b"])  # The folder is named like a sequence.
    files = read_tracking("a", "T")
    assert len(files.truth) == 2 and boxes_of(files)["T"][name] == ROWS


@pytest.mark.parametrize("name", ["gt", "labels", "{}", "groundTruth_v", "ground_truth"])
def test_sequence_folders_with_any_file_name(write, name):
    write({f"set/{{}}/{name}.txt": BOXES, "T/{}.txt": BOXES}, ["arch", "bell"])
    assert boxes_of(read_tracking("set", "T")) == {"T": {"arch": ROWS, "bell": ROWS}}
    (own,) = boxes_of(read_tracking(f"set/arch/{name.format('arch')}.txt", "T/arch.txt")).values()
    assert list(own.values()) == [ROWS]


def test_two_cameras_need_a_choice(write):
    write({"set/{}/visible.txt": BOXES, "set/{}/infrared.txt": OTHER}, ["a", "b"])
    with pytest.raises(InputError, match=r"both the truth of a; .*pattern"):
        read_tracking("set", [])
    assert {name: one.boxes.tolist() for name, one in read_tracking("set/*/visible.txt", []).truth.items()} == {
        "a": ROWS,
        "b": ROWS,
    }


def test_several_paths_of_truth(write):
    write({"one/a.txt": BOXES, "two/b/groundtruth.txt": BOXES, "c.txt": BOXES, "other/a.txt": BOXES})
    assert read_tracking(["one", "two", "c.txt", "one/a.txt"], []).selected == ["a", "b", "c"]
    with pytest.raises(InputError, match="both the truth of a"):
        read_tracking(["one", "two", "other"], [])


def test_nfs_rows_at_the_other_frame_rate(write):
    write({"set/a/30/a.txt": "".join(f'0 {x} 1 {x + 5} 9 {x} 0 0 1 "a"\n' for x in range(24))})
    write({"set/a/30/a/{}.jpg": ""}, "123")
    files = read_tracking("set", [])
    assert files.truth["a"].boxes.tolist() == [[x, 1, 5, 8] for x in (0, 8, 16)]
    assert "lost, occluded, generated, class" in files.notes[0] and "every eighth row" in files.notes[1]
    write({"set/a/240/a.txt": NFS})
    with pytest.raises(InputError, match="several places"):
        read_tracking("set", [])


@pytest.mark.parametrize("absent", [[1, 0, 1], [0, 1, 0]])
def test_pysot_json(write, absent):
    write({"set/Mini.json": {name: {"gt_rect": ROWS, "attr": ["Fast Motion"], "absent": absent} for name in "ab"}})
    for path in ("set", "set/Mini.json"):
        truth = read_tracking(path, [], sequences=["B"]).truth["b"]
        assert (truth.boxes.tolist(), truth.attributes) == (ROWS, ("Fast Motion",))
        assert truth.absent.tolist() == [False, True, False]
    with pytest.raises(InputError, match="`truth_format`"):
        read_tracking("set", [], formats=("xywh", "xyxy"))


def test_json_results(write):
    run = {"resType": "rect", "shiftType": None, "tmplsize": None, "fps": 12.5}
    write({"set/a.txt": BOXES, "set/b.txt": BOXES, "r/Bare/a.json": ROWS, "r/Bare/settings.json": {}})
    write({"r/Anti/a.txt": {"res": [ROWS[0], [], [0]]}, "r/Anti/a.json": {"score": 1}})
    write({"r/Tre/a.json": [{**run, "startFrame": 300 + at, "res": ROWS[at:]} for at in (0, 2)]})
    runs = {name: own["a"] for name, own in read_tracking("set", "r").trackers.items()}
    assert runs["Bare"][0].boxes.tolist() == ROWS
    np.testing.assert_array_equal(runs["Anti"][0].boxes, [ROWS[0], [np.nan] * 4, [np.nan] * 4])
    assert [(run.kind, run.start, run.fps) for run in runs["Tre"]] == [("tre", 0, 12.5), ("tre", 2, 12.5)]


@pytest.mark.parametrize(
    "content", ["{", "3", {"lr": 0.1}, {"gt_rect": [[1, 2, 3, 4], [1, 2]]}, {"res": [[1, 2, 3, 4], 5]}]
)
def test_other_json_is_refused_as_json(write, content):
    write({"a.txt": BOXES, "b.json": content})
    for truth, results in (("b.json", []), ("a.txt", "b.json")):
        with pytest.raises(InputError, match=r"b\.json.*JSON"):
            read_tracking(truth, results)


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "1,1,912,484,97,109,0,7,1\n2,1,912,484,97,109,0,7,1\n"},
        {"a.txt": "1,1,88,99,61.08,218.56,1,4.4852,5.5016,0\n1,2,181,95,75.8,227.01,1,4.4091,4.4283,0\n"},
        {"a.txt": "1,1,88,99,61,218\n1,2,181,95,75,227\n"},
        {"a.txt": "1,1,88,99,61,218,0.9,-1\n1,2,181,95,75,227,0.8,-1\n"},
        {"a.txt": "0 0 Van 0 0 -1.79 296.7 161.7 455.2 292.3 2.0 1.8 4.4 -4.5 1.8 13.4 -2.1\n" * 2},
        {"a.csv": "frame,id,x,y,w,h\n1,1,1,2,3,4\n1,2,1,2,3,4\n"},
        {"MOT17-02/seqinfo.ini": "", "MOT17-02/gt/gt.txt": ""},
        {f"{name}/gt/gt.txt": "1,1,912,484,97,109,0,7,1\n" for name in "ab"},
        {"seqmaps/MOT17-train.txt": "name\nMOT17-02\n"},
    ],
)
def test_many_objects_are_sent_to_mot(write, files):
    write({f"set/{place}": text for place, text in files.items()})
    with pytest.raises(InputError, match="`scorewire mot`"):
        read_tracking("set", [])


def test_real_benchmarks_are_recognised(data):
    for name, folder in {"OTB": "otb100/anno", "UAV123": "uav123/anno", "LaSOT": "lasot/annos"}.items():
        assert read_tracking(data / "tracking" / folder, []).benchmark == name
    assert read_tracking(data / "tracking/maritime/anno", []).benchmark is None
