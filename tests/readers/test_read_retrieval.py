import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from scorewire.errors import InputError
from scorewire.readers import read_array, read_retrieval

FLAGS = [[0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 0]]
NAMES = ["cat", "sea lion", "cat", "dog"]
IDS = [7, 0, 12, 7]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_text(text, name="query_labels", file="a.csv", rows=4):
    Path(file).write_bytes(text.encode())
    values = read_retrieval(**{name: file}, known_rows=rows and (rows, 99)).arrays[name]
    return values if isinstance(values, list) else values.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1,0\n1,1,0\n0,0,1\n1,0,0\n", FLAGS),
        ("\ufeffMy labels\r\n\r\nsky;sea;sun\r\n0;1;0;\r\n;;\r\n1;1;0;\r\n0;0;1;\r\n1,0;0;0;", FLAGS),
        ("FALSE\tTRUE\tFALSE\nTrue\tTrue\tFalse\nfalse\tfalse\ttrue\n1\t0\t0", FLAGS),
        (",0,1,2\n9,0,1,0\n4,1,1,0\n2,0,0,1\n3,1,0,0\n", FLAGS),
        ("0,1,2\n0,1,0\n1,1,0\n0,0,1\n1,0,0\n", FLAGS),
        ("1 0 1 0\n2 1 1 0\n3 0 0 1\n4 1 0 0\n", FLAGS),
        ("a.jpg 0 1 0 \nmy dir/b 2.jpg 1 1 0\nc,d.jpg  0 0 1\nd.jpg 1 0 0\n", FLAGS),
        ("a.jpg\t0 1 0\nb.jpg\t1 1 0\nc.jpg\t0 0 1\nd.jpg\t1 0 0\n", FLAGS),
        ("Test set labels\n0 1 0\n1 1 0\n0 0 1\n1 0 0\n", FLAGS),
        ("010\n110\n001\n100\n", FLAGS),
        ("[[0 1 0]\n [1 1 0]\n [0 0 1]\n [1 0 0]]\n", FLAGS),
        ("7\n0\n12\n7\n", IDS),
        ("7 0 12 7\n", IDS),
        ("y\n7.0\n0.0\n1.2e1\n7\n", IDS),
        ("0\n7\n0\n12\n7\n", IDS),
        (",0\n0,7\n1,0\n2,12\n3,7\n", IDS),
        ("Real World/a.jpg 7\nReal World/b.jpg 0\nReal World/c.jpg 12\nReal World/d.jpg 7\n", IDS),
        ("id,label,split\n5,7,test\n3,0,test\n8,12,test\n1,7,test\n", IDS),
        ("cat\nsea lion\ncat\ndog\n", NAMES),
        ("Animals\nLabel\ncat\nsea lion\ncat\ndog\n", NAMES),
        ("animal\ncat\nsea lion \ncat\ndog\n", NAMES),
        ('file,animal\na.jpg,cat\n"b,c.jpg","sea lion"\nc.jpg, cat\nd.jpg,dog\n', NAMES),
        ("class 1\nclass 2\nclass 1\ntype 1\n", ["class 1", "class 2", "class 1", "type 1"]),
        ("10\n11\n10\n11\n", [10, 11, 10, 11]),
        ("label\ncat\nsea\xa0lion\nc\u200bat\ndog\n", NAMES),
        ("# Source: a zoo\nlabel\ncat\nsea lion\ncat\ndog\n", NAMES),
        ("cat\ncamera\ncat\ncode\n", ["cat", "camera", "cat", "code"]),
        ("label,split\ncat,test\nsea  lion,test\ncat,test\ndog,test\n", NAMES),
        ("sky,camera,sun,split\n0,1,0,a\n1,1,0,a\n0,0,1,b\n1,0,0,b\n", FLAGS),
        ("id,camera\n7,1\n0,2\n12,3\n7,4\n", IDS),
        ("image,id,cam\na.jpg,7,1\nb.jpg,0,2\nc.jpg,12,3\nd.jpg,8,4\n", [7, 0, 12, 8]),
        ("pid camid\n7 1\n0 2\n12 3\n7 4\n", IDS),
        ("010110\t7\n110000\t0\n001111\t12\n100001\t7\n", IDS),
        ('a.jpg,"[0, 1, 0]"\nb.jpg,"[1, 1, 0]"\nc.jpg,"[0, 0, 1]"\nd.jpg,"[1, 0, 0]"\n', FLAGS),
        (
            "cat|dog\nsea lion\nowl|cat|dog\ndog|owl\n",
            [{"cat", "dog"}, {"sea lion"}, {"owl", "cat", "dog"}, {"dog", "owl"}],
        ),
        ("a.jpg,x|y\nb.jpg,y|z\nc.jpg,z|x\nd.jpg,x|w\n", [{"x", "y"}, {"y", "z"}, {"z", "x"}, {"x", "w"}]),
        ("id,labels\n1,3 17\n2,4\n3,5\n4,3\n", [{3, 17}, {4}, {5}, {3}]),
        ("id,labels\n1,\"['a', 'b c']\"\n2,['a']\n3,[]\n4,['d']\n", [{"a", "b c"}, {"a"}, set(), {"d"}]),
    ],
)
def test_label_text(text, expected):
    assert read_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "010\n110\n001\n100",
        "code\n010\n110\n001\n100",
        "a.png,010\nb.png,110\nc.png,001\nd.png,100",
        "-+-\n++-\n--+\n+--",
    ],
)
def test_codes_as_bit_strings(text):
    assert read_text(text, "query_codes") == FLAGS


@pytest.mark.parametrize(
    ("row", "header", "left_out"),
    [
        ("{bits}\t{label}", "", "column 2"),
        ("{label} {bits}", "", "column 1"),
        ("{signs} {label}", "", "column 2"),
        ("im/{row}.jpg,{bits},cat", "", "column 3"),
        ("{cells},cat", "", "column 7"),
        ("{bits} cat", "", "column 2"),
        ("{bits} 0 1 0 0 1 0 0 1", "", "column 2"),
        ("test,{cells}", "", "column 1"),
        ("{cells},{label}", "0,1,2,3,4,5,y", "column 7 (y)"),
        ("{row},{cells},ok", ",0,1,2,3,4,5,status", "column 1 (0, 1, 2, ...), column 8 (status)"),
        ("{row},{cells}", "", "column 1"),
        ("{row}.jpg,{cells},seen", "image,a,b,c,d,e,f,status", "column 8 (status)"),
        ("0.9,{cells},{label}", "score,b0,b1,b2,b3,b4,b5,epoch", "column 1 (score), column 8 (epoch), line 1"),
        ("{row}.jpg,{bits},0.5", "Run 3\nimage,code,loss", "column 3 (loss), line 1 (a title)"),
        ('{label},"[{cells}]"', "label,output", "column 1 (label)"),
    ],
)
def test_what_lies_beside_the_codes_is_left_out_and_named(row, header, left_out):
    codes = [flags + flags[::-1] for flags in FLAGS]
    strings = ["".join(map(str, code)) for code in codes]
    lines = [
        row.format(row=at, label=IDS[at], bits=one, cells=",".join(one), signs=one.translate({48: "-", 49: "+"}))
        for at, one in enumerate(strings)
    ]
    Path("a.txt").write_text("\n".join([header, *lines]))
    files = read_retrieval(query_codes="a.txt")
    assert files.arrays["query_codes"].tolist() == codes
    assert any(f"a.txt: read the codes without {left_out}" in note for note in files.notes), files.notes


@pytest.mark.parametrize("header", ["b0,b1,b2,b3,remark", "a,b,c,d,remark"])
@pytest.mark.parametrize("remarks", [("odd", "", "", ""), ("", "odd", "odd", "odd")])
def test_a_column_of_remarks_may_have_gaps(header, remarks):
    rows = "".join(f"\n0,1,{at % 2},1,{remark}" for at, remark in enumerate(remarks))
    assert read_text(header + rows, "query_codes") == [[0, 1, 0, 1], [0, 1, 1, 1]] * 2
    with pytest.raises(InputError, match="line 6"):
        read_text(header + rows + "\n0,1,1\n" + rows, "query_codes")


def test_numbered_columns_are_read_in_their_order():
    assert read_text("b0,b10,b2\n1,3,2\n", "query_codes", rows=1) == [[1, 2, 3]]


def test_a_headerless_id_and_camera_file():
    Path("a.txt").write_text("1 4\n2 4\n3 6\n")
    assert read_retrieval(query_labels="a.txt").notes == ["a.txt: read the labels without column 1 (1, 2, 3, ...)."]
    with pytest.raises(InputError, match="both the labels and the cameras"):
        read_retrieval(query_labels="a.txt", query_cameras="a.txt")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 4\n2 4\n3 6\n", [[1, 4], [2, 4], [3, 6]]),
        ("id,label\n0,4\n1,4\n2,6\n", [[0, 4], [1, 4], [2, 6]]),
        ("0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
        ("a.jpg 0 1\nb.jpg 1 0\n", [["a.jpg", 0, 1], ["b.jpg", 1, 0]]),
        ("0101,3\n0011,4\n", [["0101", 3], ["0011", 4]]),
        ("cat,dog\nowl,dog\n", [["cat", "dog"], ["owl", "dog"]]),
        ("010\n110\n", FLAGS[:2]),
    ],
)
def test_read_array_drops_nothing(text, expected):
    Path("a.csv").write_text(text)
    assert read_array("a.csv").tolist() == expected


def test_long_ids_keep_every_digit():
    assert read_text(f"id\n{2**60 + 1}\n{2**60}\n", "query_ids", rows=2) == [2**60 + 1, 2**60]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("0,l,0\n1,1,0\n0,0,1\n", "query_labels", "line 1: column 2 is 'l'"),
        ("a.jpg\nb.jpg 1 0\nc.jpg 0 1\n", "query_labels", "line 1: 1 cell"),
        ("3\n4\n5x\n6\n7\n8\n", "query_labels", "line 3: column 1 is '5x'"),
        ("a.jpg,cat\nb.jpg,#N/A\nc.jpg,dog\n", "query_labels", "line 2: column 2 has no value"),
        ("label\nabout 3\n4\n5\n6\n", "query_labels", "line 2: column 1 is 'about 3'"),
        ("#DIV/0!\n4\n5\n", "query_labels", "line 1: column 1"),
        ("a.jpg\nb.jpg\n", "query_labels", r"'a.jpg' \(item 1\) is an image with no label"),
        ("a.jpg,3\nb.jpg,1 234\nc.jpg,4\n", "query_labels", "line 2: '1 234' may be several classes"),
        ("1|cat\n2|dog|x\n" + "3|owl\n" * 20, "query_labels", "line 2: 3 cell"),
        ("7 1\n9 2\n7 3\n", "query_cameras", "cannot tell which of column 1 .* holds the cameras"),
        ("a.jpg 5 1\nb.jpg 5 2\nc.jpg 7 1\n", "query_labels", "cannot tell which of column 2 .* header"),
        ("0101,1100\n0011,1010\n", "query_codes", "cannot tell which"),
        ("0.5,1,N/A\n0.2,-1,N/A\n", "query_codes", "line 1: column 3 is 'N/A'"),
        ('a.jpg,"[0.1 0.2 ... 0.4]"\nb.jpg,"[0.1 0.2 ... 0.4]"\n', "query_embeddings", "line 1: .* cut short"),
        ('"a.jpg 0 1"\n"b.jpg 1 0"\n', "query_labels", "line 2: 'b.jpg 1 0' is a path and its values"),
        ("label\n", "query_labels", "line 1: a header with no rows"),
        ("cat,dog\ncat,owl\nowl,dog\n", "query_labels", "cannot tell which of column 1"),
        ("1100\n110\n1001\n", "query_codes", "line 2: '110' is not 4 bits"),
        ("animal\ncat\ndog\ncat\n", "query_labels", "'animal' in the first row may be a header"),
    ],
)
def test_damaged_or_ambiguous_text(text, name, message):
    with pytest.raises(InputError, match=rf"a\.csv.*{message}"):
        read_text(text, name, rows=None)


def test_the_codes_settle_a_header():
    Path("labels.txt").write_text("owl\ncat\ncat\n")
    for rows, expected in ((3, ["owl", "cat", "cat"]), (2, ["cat", "cat"])):
        np.save("codes.npy", np.ones((rows, 8)))
        files = read_retrieval(query_codes="codes.npy", query_labels="labels.txt")
        assert files.arrays["query_labels"].tolist() == expected and len(files.notes) == 3 - rows


def test_headers_line_up_the_columns():
    Path("q.csv").write_text("cat,dog,owl\n1,0,0\n0,1,1\n")
    Path("g.csv").write_text("owl,cat,dog\n0,1,0\n1,0,1\n")
    arrays = read_retrieval(query_labels="q.csv", gallery_labels="g.csv").arrays
    assert arrays["gallery_labels"].tolist() == arrays["query_labels"].tolist() == [[1, 0, 0], [0, 1, 1]]


def test_shards_join_by_number():
    for number in (10, 2, 1):
        Path(f"part{number}.txt").write_text(f"{number}\n")
        np.savez(f"part{number}.npz", codes=[[number, 0]], other=[1])
    assert read_array("part*.txt").tolist() == read_array(["part10.txt", Path("part2.txt"), "part1.txt"]).tolist()
    assert read_array("part*.txt").tolist() == read_array("part*.npz:codes")[:, 0].tolist() == [1, 2, 10]
    Path("part3.txt").write_text("0 1\n")
    with pytest.raises(InputError, match=r"part3\.txt: holds"):
        read_array("part*.txt")


def test_keys_and_odd_file_names():
    np.savez("one.npz", codes=FLAGS)
    np.savez_compressed("two.npz", codes=FLAGS, names=np.array(NAMES, "S"))
    for name in ("a[1]*.txt", "b.npz:c.txt"):
        Path(name).write_text("1 2\n")
        assert read_array(name).tolist() == [[1, 2]]
    assert read_array("one.npz").tolist() == FLAGS and read_array("two.npz:names").tolist() == NAMES
    for spec in ("two.npz", "two.npz:other"):
        with pytest.raises(InputError, match="holds codes, names"):
            read_array(spec)


def test_mat_v5():
    cells = np.array(NAMES, object)
    scipy.io.savemat(
        "a.mat",
        {"s": scipy.sparse.csc_matrix(FLAGS), "cells": cells, "chars": NAMES, "d": {"b": np.array(FLAGS, bool)}},
    )
    assert read_array("a.mat:s").tolist() == read_array("a.mat:d.b").tolist() == FLAGS
    assert read_array("a.mat:cells").tolist() == read_array("a.mat:chars").tolist() == NAMES


def test_mat_v73():
    with h5py.File("a.mat", "w", userblock_size=512) as root:

        def store(name, values, kind):
            root.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_(kind)
            return root[name].ref

        store("b", np.array(FLAGS, np.uint8).T, "logical")
        names = [
            store(f"#refs#/{at}", np.array([[ord(c)] for c in name], "u2"), "char") for at, name in enumerate(NAMES)
        ]
        store("cells", np.array([names], h5py.ref_dtype), "cell")
        sparse = scipy.sparse.csc_matrix(FLAGS)
        root["s/data"], root["s/ir"], root["s/jc"] = sparse.data, sparse.indices, sparse.indptr
        root["s"].attrs["MATLAB_sparse"] = 4
    assert read_array("a.mat:b").tolist() == read_array("a.mat:s").tolist() == FLAGS
    assert read_array("a.mat:cells").tolist() == NAMES


def test_torch():
    torch = pytest.importorskip("torch")
    codes = torch.tensor(FLAGS, dtype=torch.bfloat16, requires_grad=True)
    torch.save(codes, "a.pt")
    torch.save({"query": {"codes": codes}, "names": NAMES, "epoch": 3}, "b.pth")
    torch.save({"codes": Path("anything")}, "c.pt")
    assert read_array("a.pt").tolist() == read_array("b.pth:query.codes").tolist() == FLAGS
    assert read_array("b.pth:names").tolist() == NAMES
    with pytest.raises(InputError, match="more than tensors"):
        read_array("c.pt")


def test_pickles_are_refused():
    np.save("a.npy", np.array([{}]))
    np.savez("a.npz", a=np.array([{}]))
    Path("a.pkl").write_bytes(pickle.dumps([1, 2]))
    for name in ("a.npy", "a.npz", "a.pkl"):
        with pytest.raises(InputError, match="pickle"):
            read_array(name)


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat"])
def test_missing_and_truncated_files(suffix):
    path = Path(f"a.{suffix}")
    with pytest.raises(InputError, match="No such file"):
        read_array(path)
    save = {"npy": np.save, "npz": np.savez, "mat": lambda path, array: scipy.io.savemat(path, {"a": array})}[suffix]
    save(path, np.ones((20, 20)))
    whole = path.read_bytes()
    for size in (0, 5, 130, len(whole) - 40):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=rf"\Aa\.{suffix}: .*\Z"):
            read_array(path)


def oriented(suffix="mat", items=None, known_rows=None, **shapes):
    rng = np.random.default_rng(0)
    names = {
        "qc": "query_codes",
        "gc": "gallery_codes",
        "ql": "query_labels",
        "gl": "gallery_labels",
        "qi": "query_ids",
    }
    stored = {key: rng.normal(size=shape) for key, shape in shapes.items()}
    scipy.io.savemat("a.mat", stored)
    np.savez("a.npz", **stored)
    files = read_retrieval(**{names[key]: f"a.{suffix}:{key}" for key in shapes}, items=items, known_rows=known_rows)
    flipped = [key for key in shapes if not np.array_equal(files.arrays[names[key]].ravel(), stored[key].ravel())]
    assert len(files.notes) == len(flipped)
    return [files.arrays[names[key]].shape for key in shapes], flipped


def test_orientation_follows_from_the_sizes():
    right = [(5, 8), (20, 8), (5, 3), (20, 3)]
    assert oriented(qc=(5, 8), gc=(20, 8), ql=(5, 3), gl=(20, 3)) == (right, [])
    assert oriented(qc=(8, 5), gc=(8, 20), ql=(5, 3), gl=(3, 20)) == (right, ["qc", "gc", "gl"])
    assert oriented(qc=(8, 5), gc=(8, 20), ql=(1, 5), gl=(20, 1))[0] == [(5, 8), (20, 8), (5,), (20,)]
    assert oriented(qc=(1, 8), gc=(20, 8), ql=(1, 3), gl=(20, 3))[0] == [(1, 8), (20, 8), (1, 3), (20, 3)]
    assert oriented(ql=(1, 5), gl=(1, 5))[0] == [(5,), (5,)]
    assert oriented(qc=(8, 5), known_rows=(5, 20))[0] == [(5, 8)]
    assert oriented(qc=(8, 6), qi=(1, 6), known_rows=(5, 20))[0] == [(6, 8), (6,)]


def test_sizes_that_disagree_are_left_alone():
    assert oriented(qc=(5, 8), gc=(20, 8), ql=(4, 3), gl=(20, 3)) == ([(5, 8), (20, 8), (4, 3), (20, 3)], [])


def test_a_square_matrix():
    shapes = {"qc": (8, 8), "gc": (8, 20), "ql": (8, 3), "gl": (20, 3)}
    for suffix in ("mat", "npz"):
        with pytest.raises(InputError, match="`items='columns'`"):
            oriented(suffix, **shapes)
    assert oriented(items="columns", **shapes)[1] == ["qc", "gc"]
    shapes["gc"] = (20, 8)
    assert oriented(items="rows", **shapes)[1] == oriented("npz", **shapes)[1] == []


def test_shards_of_columns():
    for number in (1, 2):
        np.save(f"{number}.npy", np.full((8, 3), number))
    codes = read_retrieval(query_codes="?.npy", known_rows=(6, 9)).arrays["query_codes"]
    assert codes.tolist() == [[1] * 8] * 3 + [[2] * 8] * 3


def test_real_image_lists(data):
    root = data / "retrieval"
    coco = read_retrieval(gallery_labels=str(root / "coco80/database*.txt")).arrays
    assert coco["gallery_labels"].shape == (112_218, 80) and len(set(coco["gallery_names"])) == 112_218
    expected = np.loadtxt(root / "mirflickr38/test.txt", usecols=range(1, 39))
    np.testing.assert_array_equal(read_array(root / "mirflickr38/test.txt")[:, 1:], expected)


@pytest.mark.parametrize("name", ["\uff34-shirt's", "T\u2011shirt\u2019s", "\u202aT-shirt's\u200d"])
def test_look_alike_names_are_one_class(name):
    assert read_text(f"label\n{name}\nT-shirt's\n\u2013\n-\n") == ["T-shirt's", "T-shirt's", "\u2013", "-"]


@pytest.mark.parametrize(("unset", "stray"), [(-1, np.linspace(0.1, 0.9, 9)), (0, np.arange(9) % 3 - 1)])
def test_confidences_and_negative_classes_are_no_bit(unset, stray):
    np.save("a.npy", np.c_[np.where(np.eye(9), unset, 1), stray])
    with pytest.raises(InputError, match="column 10 holds other numbers"):
        read_retrieval(query_codes="a.npy")


def test_a_heading_that_ends_in_a_digit_is_not_one_of_the_numbered():
    assert read_text("b0,b1,b2,b3,top1,md5\n" + "0,1,1,0,1,abc\n" * 4, "query_codes") == [[0, 1, 1, 0]] * 4


def test_a_json_matrix_of_any_name():
    assert read_text(str(FLAGS), "query_codes", "a.txt") == FLAGS
