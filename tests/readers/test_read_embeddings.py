"""The files of re-identification, landmark and text retrieval."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from scorewire.errors import InputError
from scorewire.readers import read_retrieval

RANDOM = np.random.default_rng(0)
REID = {
    "query_embeddings": RANDOM.normal(size=(4, 4)),
    "gallery_embeddings": RANDOM.normal(size=(6, 4)),
    "query_labels": np.array([1, 2, 2, 750]),
    "gallery_labels": np.array([-1, 0, 1, 2, 2, 750]),
    "query_cameras": np.array([1, 1, 2, 3]),
    "gallery_cameras": np.array([1, 2, 3, 4, 5, 6]),
}
QRELS = {"q1": {"1": 2, "007": 0}, "q2": {"d,3": 1, "1": -1}}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def market_names(side):
    pairs = zip(REID[f"{side}_labels"], REID[f"{side}_cameras"], strict=True)
    return [f"{'-1' if label < 0 else f'{label:04}'}_c{camera}s2_069603_07.jpg" for label, camera in pairs]


def without(arrays, word):
    return {name: array for name, array in arrays.items() if word not in name}


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("a.mat", "query_f gallery_f query_label gallery_label query_cam gallery_cam"),
        ("a.npz", "query gallery query_labels gallery_labels query_cams gallery_cams"),
        ("a.npz", "qf gf q_pids g_pids q_camids g_camids"),
    ],
)
def test_one_file_is_a_whole_job(file, keys):
    stored = dict(zip(keys.split(), REID.values(), strict=True))
    scipy.io.savemat(file, stored) if file == "a.mat" else np.savez(file, **stored)
    named = {name: f"{file}:{key}" for name, key in zip(REID, stored, strict=True)}
    for specs in (
        {"query_embeddings": file},
        {"query_embeddings": named["query_embeddings"]},
        dict.fromkeys(REID, file),
        named,
    ):
        files = read_retrieval(**specs)
        np.testing.assert_equal(files.arrays, REID)
        assert len(files.notes) == (len(specs) == 1)
    np.testing.assert_equal(read_retrieval(query_embeddings=file, find_cameras=False).arrays, without(REID, "cameras"))
    np.testing.assert_equal(read_retrieval(query_embeddings=file, leave_one_out=True).arrays, without(REID, "gallery"))
    assert set(read_retrieval(query_embeddings=file, known_rows=(4, 6)).arrays) == set(list(REID)[:2])
    assert set(read_retrieval(query_embeddings=named["query_embeddings"], known_rows=(4, 6)).arrays) == {
        "query_embeddings"
    }
    swapped = read_retrieval(query_embeddings=named["gallery_embeddings"], gallery_embeddings=named["query_embeddings"])
    np.testing.assert_equal(swapped.arrays["query_labels"], REID["gallery_labels"])


def test_one_tensor_with_the_queries_first():
    both = RANDOM.normal(size=(10, 3))
    np.save("all.npy", both)
    np.savez("truth.npz", **without(REID, "embeddings"))
    files = read_retrieval(query_embeddings="all.npy", query_labels="truth.npz", gallery_labels="truth.npz")
    np.testing.assert_equal(files.arrays, {**REID, "query_embeddings": both[:4], "gallery_embeddings": both[4:]})
    assert "first 4 rows for the queries" in files.notes[-1]


def test_matlab_files_of_market():
    distances = RANDOM.random((4, 6))
    keys = dict(zip(list(REID)[2:], ("queryID", "testID", "queryCAM", "testCAM"), strict=True))
    for name, key in keys.items():
        scipy.io.savemat(f"{key}.mat", {key: REID[name][:, None].astype(float)})
    scipy.io.savemat("dist.mat", {"dist": distances.T})
    files = read_retrieval(distances="dist.mat", **{name: f"{key}.mat" for name, key in keys.items()})
    np.testing.assert_equal(files.arrays, {"distances": distances, **without(REID, "embeddings")})
    scipy.io.savemat("dist.mat", {"dist": distances[:, :4]})
    with pytest.raises(InputError, match="queries may be the rows or the columns of 4 x 4"):
        read_retrieval(distances="dist.mat", query_labels="queryID.mat", gallery_labels="queryID.mat")


@pytest.mark.parametrize("given", ["labels", "names"])
@pytest.mark.parametrize("form", ["list", "folder"])
def test_market_file_names(form, given):
    specs = {}
    for side in ("query", "gallery"):
        np.save(f"{side}.npy", REID[f"{side}_embeddings"])
        specs |= {f"{side}_embeddings": f"{side}.npy", f"{side}_{given}": side}
        if form == "list":
            Path(side).write_text("\n".join(market_names(side)))
        else:
            os.mkdir(side)
            for name in [*market_names(side), "Thumbs.db"]:
                Path(side, name).touch()
    names = {f"{side}_names": market_names(side) for side in ("query", "gallery")}
    np.testing.assert_equal(read_retrieval(**specs).arrays, {**REID, **names})


def test_listed_paths_may_hold_spaces():
    names = ["my data 2/0750_c3s2_069603_07.jpg", "0002_c1s1_000451_03.jpg"]
    Path("a.txt").write_text("\n".join(names))
    assert read_retrieval(query_names="a.txt").arrays["query_names"].tolist() == names
    assert read_retrieval(query_labels="a.txt").arrays["query_labels"].tolist() == [750, 2]


def test_msmt17_lists():
    Path("a.txt").write_text("0000/0000_000_01_0303morning_0015_0.jpg 5\n0001/0001_007_14_0113noon_0200_1_ex.jpg 6\n")
    arrays = read_retrieval(query_labels="a.txt", find_cameras=True).arrays
    assert arrays["query_labels"].tolist() == [5, 6] and arrays["query_cameras"].tolist() == [1, 14]
    assert read_retrieval(query_cameras="a.txt").arrays["query_cameras"].tolist() == [1, 14]
    assert "query_cameras" not in read_retrieval(query_labels="a.txt").arrays
    np.save("codes.npy", np.ones((2, 8)))
    assert "query_cameras" not in read_retrieval(query_codes="codes.npy", query_labels="a.txt").arrays


@pytest.mark.parametrize("queries", [2, 5])
@pytest.mark.parametrize("suffix", ["pkl", "json"])
def test_revisitop(suffix, queries):
    gnd = [{"easy": [0], "hard": [2], "junk": []}] * queries
    whole = {"gnd": [{**one, "bbx": [1.5]} for one in gnd], "imlist": list("abc"), "qimlist": list("vwxyz")[:queries]}
    Path(f"gnd.{suffix}").write_bytes(pickle.dumps(whole) if suffix == "pkl" else json.dumps(whole).encode())
    stored = {"Q": RANDOM.normal(size=(5, queries)), "X": RANDOM.normal(size=(5, 5))}
    scipy.io.savemat("a.mat", stored)
    np.testing.assert_equal(
        read_retrieval(query_embeddings="a.mat", qrels=f"gnd.{suffix}").arrays,
        {
            "query_embeddings": stored["Q"].T,
            "gallery_embeddings": stored["X"].T,
            "qrels": gnd,
            "query_names": whole["qimlist"],
            "gallery_names": ["a", "b", "c", "3", "4"],
        },
    )


def test_a_pickle_that_names_a_class_runs_nothing():
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    Path("gnd.pkl").write_bytes(pickle.dumps({"gnd": [MakesFolder()]}))
    with pytest.raises(InputError, match=r"names '\w+\.mkdir'"):
        read_retrieval(qrels="gnd.pkl")
    assert not os.path.exists("made")


@pytest.mark.parametrize(
    "text",
    [
        "q1 0 1 2\nq1 0 007 0\nq2 0 d,3 1\nq2 0 1 -1\nq2 0 1 -1\nq2 0 1 -1\n",
        "q1\tQ0\t1\t2\r\nq1\tQ0\t007\t0\r\n\r\nq2\tQ0\td,3\t1\r\nq2\tQ0\t1\t-1",
        "query-id\tcorpus-id\tscore\nq1\t1\t2\nq1\t007\t0\nq2\td,3\t1\nq2\t1\t-1\n",
        'Test\nGrade,Doc,Query\n2,1,q1\n0,007,q1\n1.0,"d,3",q2\n-1,1,q2\n',
        json.dumps(QRELS),
        json.dumps([{"qid": q, "doc_id": d, "relevance": g} for q in QRELS for d, g in QRELS[q].items()]),
    ],
)
def test_qrels(text):
    Path("qrels").write_text(text)
    assert read_retrieval(qrels="qrels").arrays == {"qrels": QRELS}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0 5 1\n1 0 5 2\n", "line 2: the query '1' and the item '5' have 2 here and 1 above"),
        ("1 0 5 1\n1 0 6 0.5\n", "line 2: 0.5 is not a grade"),
        ("1 Q0 5 1 0.9 run\n", "6 columns"),
        ('{"1": {"5": "high"}}', "'high', for '1' and '5', is not a grade"),
        ('{"gnd": [{"ok": [1], "junk": []}, {"ok": [-1], "junk": []}]}', "entry 1 of gnd"),
        ('{"1": 5}', "is neither"),
    ],
)
def test_damaged_qrels(text, message):
    Path("qrels").write_text(text)
    with pytest.raises(InputError, match=message):
        read_retrieval(qrels="qrels")


def test_runs():
    run = {"1": {"d2": 0.5, "d1": -3.0}, "2": {"d1": 1.0}}
    Path("a.run").write_text("1 Q0 d2 1 0.5 mine\n1 Q0 d1 2 -3 mine\n2 Q0 d1 1 1 mine\n")
    Path("a.json").write_text(json.dumps(run, indent=2))
    assert read_retrieval(scores="a.run").arrays == read_retrieval(scores="a.json").arrays == {"scores": run}


def test_ids_keep_their_leading_zeros():
    Path("ids.txt").write_text("007\n12\n")
    assert read_retrieval(gallery_ids="ids.txt").arrays["gallery_ids"].tolist() == ["007", "12"]


def test_lists_of_labels_in_json_and_cells():
    Path("list.json").write_text("[[3, 17], [4], []]")
    Path("named.json").write_text('{"a.jpg": [3, 17], "b.jpg": 4, "c.jpg": []}')
    scipy.io.savemat("a.mat", {"labels": np.array([np.array([3.0, 17]), np.array([4.0]), np.array([])], object)})
    Path("single.txt").write_text("4\n17\n")
    for file in ("list.json", "named.json", "a.mat"):
        arrays = read_retrieval(query_labels=file, gallery_labels="single.txt").arrays
        assert arrays["query_labels"] == [{3, 17}, {4}, set()] and arrays["gallery_labels"] == [{4}, {17}]


def test_real_files(data):
    root = data / "embeddings"
    market = read_retrieval(query_embeddings=root / "reid_market_sample.mat").arrays
    assert market["gallery_embeddings"].shape == (86, 1536)
    assert market["gallery_names"][0].endswith("0750_c3s2_069603_07.jpg")
    by_name = read_retrieval(query_labels=f"{root}/reid_market_sample.mat:query_path", find_cameras=True).arrays
    np.testing.assert_equal(by_name["query_labels"], market["query_labels"])
    np.testing.assert_equal(by_name["query_cameras"], market["query_cameras"] + 1)
    pickled, as_json = (read_retrieval(qrels=root / f"gnd_roxford5k.{suffix}").arrays for suffix in ("pkl", "json"))
    assert pickled["qrels"] == as_json["qrels"] and len(pickled["gallery_names"]) == 4993
    cranfield = read_retrieval(query_embeddings=root / "cranfield.npz", qrels=root / "cranfield.qrels").arrays
    assert set(cranfield["qrels"]) == set(cranfield["query_ids"]) and cranfield["qrels"]["1"]["184"] == 2


def test_a_files_own_ids_are_read_for_stored_truth():
    np.savez("a.npz", embeddings=np.eye(3), ids=["c", "a", "b"])
    assert read_retrieval(query_embeddings="a.npz", known_rows=(3, 3)).arrays["query_ids"].tolist() == ["c", "a", "b"]
    assert "query_ids" not in read_retrieval(query_embeddings="a.npz", known_rows=(3, 3), find_ids=False).arrays


def test_distances_are_not_taken_for_scores():
    np.savez("a.npz", distmat=np.eye(3))
    with pytest.raises(InputError, match="holds distmat; give it as `distances`"):
        read_retrieval(scores="a.npz")
    assert "scores" in read_retrieval(scores="a.npz:distmat").arrays


def test_json_lines_of_any_name():
    Path("qrels").write_text('{"qid": "a", "docid": "x", "rel": 1}\n{"qid": "a", "docid": "y", "rel": 2}\n')
    assert read_retrieval(qrels="qrels").arrays["qrels"] == {"a": {"x": 1, "y": 2}}


def test_ids_are_read_unasked_only_where_the_file_has_no_truth(tmp_path):
    names = ["0001_c1s1_000001_00.jpg", "0001_c2s1_000002_00.jpg"]
    for truth, has_ids in (({}, True), ({"labels": [1, 1]}, False), ({"names": names}, False)):
        np.savez(tmp_path / "a.npz", embeddings=np.eye(2, 8), ids=[1, 1], **truth)
        assert ("query_ids" in read_retrieval(query_embeddings=tmp_path / "a.npz").arrays) == has_ids
