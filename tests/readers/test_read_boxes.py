import json
import shutil
import sys

import numpy as np
import pytest

from scorewire.errors import InputError
from scorewire.files.entries import Entry
from scorewire.readers import read_tracking
from scorewire.tracking.files import clean_boxes

BOXES = [[10.5, 20, 30, 40], [11, 21, 31, 41.25], [12, 22, 32, 42]]
CLEAN = "10.5,20,30,40\n11,21,31,41.25\n12,22,32,42\n"
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "comma and space": CLEAN.replace(",", ", "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "mixed rows": "10.5\t20\t30\t40\n11,21,31,41.25\n12 22 32 42",
    "mixed in a row": "10.5,20\t30 40\n11,21,31\t41.25\n12 22,32 42",
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "empty lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows at the end": CLEAN + ",,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted": '"10.5","20","30","40"\n"11","21","31","41.25"\n"12","22","32","42"\n',
    "printed lists": "\n".join(map(str, BOXES)),
    "title and header": "Results of run 3\n\nX,Y,Width,Height\n" + CLEAN,
    "unknown header": "a,b,c,d\n" + CLEAN,
    "pandas": ",0,1,2,3\n0,10.5,20,30,40\n1,11,21,31,41.25\n2,12,22,32,42\n",
    "frame and score": "frame,x,y,w,h,score\n1,10.5,20,30,40,1\n2,11,21,31,41.25,1\n3,12,22,32,42,0\n",
    "other order": "w,h,x,y\n30,40,10.5,20\n31,41.25,11,21\n32,42,12,22\n",
    "corners": "x1,y1,x2,y2\n10.5,20,40.5,60\n11,21,42,62.25\n12,22,44,64\n",
    "corners from 0": "x0,y0,x1,y1\n10.5,20,40.5,60\n11,21,42,62.25\n12,22,44,64\n",
    "corners in a comment": "# xmin ymin xmax ymax\n10.5 20 40.5 60\n11 21 42 62.25\n12 22 44 64\n",
    "four corners": "10.5 20 40.5 20 40.5 60 10.5 60\n11 21 11 62.25 42 62.25 42 21\n44 64 12 64 12 22 44 22\n",
    "no angle": "x,y,w,h,angle\n" + CLEAN.replace("\n", ",0\n"),
    "json": str(BOXES),
    "printed matrix": str(np.array(BOXES)),
    "json records": json.dumps([dict(zip("xywh", box, strict=True)) for box in BOXES]),
    "centres": "cx,cy,w,h\n25.5,40,30,40\n26.5,41.625,31,41.25\n28,43,32,42\n",
}


def read(tmp_path, text, name="seq.txt"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_tracking(tmp_path / name, []).truth["seq"].boxes


@pytest.fixture(params=["tolerant", "pyarrow first"])
def either_parser(request, monkeypatch):
    if request.param != "tolerant":
        monkeypatch.setattr(clean_boxes, "_WORTH_PYARROW", 0)


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_forms_of_box_text(tmp_path, either_parser, form):
    boxes = read(tmp_path, SAME_AS_CLEAN[form])
    assert boxes.tolist() == BOXES
    assert boxes.dtype == np.float64 and boxes.flags.c_contiguous


def test_pandas_header_without_an_index(tmp_path, either_parser):
    assert read(tmp_path, "0,1,2,3\n" + CLEAN, "seq.csv").tolist() == BOXES
    assert len(read(tmp_path, "0,1,2,3\n" + CLEAN, "seq.txt")) == 4


def test_a_first_row_of_nan_is_a_frame(tmp_path, either_parser):
    np.testing.assert_array_equal(read(tmp_path, "NaN,NaN,nan,NAN\n" + CLEAN), [[np.nan] * 4, *BOXES])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1O,20,30,40\n" + CLEAN, "line 1: column 1 is '1O'"),
        ("N/A,N/A,N/A,N/A\n" + CLEAN, "line 1: column 1"),
        ("#N/A,20,30,40\n" + CLEAN, "line 1: column 1"),
        ("10px,20px,30px,40px\n" + CLEAN, "line 1: column 1"),
        ("x1,y1,x2,y2\nno target\n" + CLEAN, "line 2: 2 cell"),
        ("10,20,30\n" + CLEAN, "line 1: 3 cell"),
        (CLEAN + "\n13,,33,43\n" + CLEAN, "line 5: column 2 is empty"),
        (CLEAN + "13,23", "line 4: 2 cell"),
        (CLEAN + ",,,\n" + CLEAN, "line 4: the cells are empty"),
        ("1,5;2;3;4\n1,5;2;3\n1;2;3;4\n1;2;3;4", "line 2: 3 cell"),
        ("1,234\t2\t3\t4\n", "line 1: the comma in '1,234' is ambiguous"),
        ("1,10,20,30,40\n2,10,20,30,40\n", "line 1: 5 columns"),
        ("frame,x,y,w,h\n1,1,2,3,4\n3,1,2,3,4\n", "line 3: frame 3 follows 1"),
        ("x1,y1,x2,y2,x3,y3,x4,y4\n1,2,3,4,5,6,7,8\n", "line 2: the 8 values are not.*polygons"),
        ("x,y,w,h,Angle (deg)\n1,2,3,4,0\n1,2,3,4,30\n", r"line 3: Angle \(deg\) is not 0"),
        ("x,y,w,h,absent\n1,2,3,4,0\n1,2,3,4,2\n", "line 3: the absent flag is 2"),
        ("50,10,90,50,50,90,10,50\n", "line 1: .*polygons and masks are not supported"),
        ("50,10,90,50,70,90,30,90,10,50\n", "line 1: 10 columns.*polygons and masks are not supported"),
        ("m10,20,3,4,0,5,2,5\nm10,20,3,4,12\n", "masks are not supported"),
        ("frame,x,y,w,h\n", "line 1: the file holds a heading and no boxes"),
        ("cx,cy,a,b\n" + CLEAN, "cannot tell the box"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        ("\n", "empty"),
    ],
)
def test_damaged_box_text(tmp_path, either_parser, text, message):
    with pytest.raises(InputError, match=rf"seq\.txt.*{message}"):
        read(tmp_path, text)


def test_both_parsers_give_the_same_bits(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    rng = np.random.default_rng(0)
    files = []
    for index, (separator, style) in enumerate(
        zip(",\t ,,\t", ("%.18e", "%.3f", "%s", "%.25f", "%d", "%g"), strict=True)
    ):
        values = rng.normal(size=(50 + index, 4)) * 10.0 ** rng.integers(-5, 6, (50 + index, 4))
        values[7] = 0 if style == "%d" else np.nan
        files.append(Entry(str(tmp_path / f"{index}.txt")))
        np.savetxt(files[-1].path, values, style, separator, footer="the end" if index == 3 else "")
    monkeypatch.setattr(clean_boxes, "_WORTH_PYARROW", 0)
    texts = {at: clean_boxes.with_commas(file.read()) for at, file in enumerate(files)}
    assert sorted(clean_boxes.start_parsing(texts)()) == [0, 1, 2, 4, 5]
    fast = [truth.boxes.tobytes() for truth in read_tracking(tmp_path, []).truth.values()]
    monkeypatch.setitem(sys.modules, "pyarrow.csv", None)
    assert fast == [truth.boxes.tobytes() for truth in read_tracking(tmp_path, []).truth.values()]


@pytest.mark.parametrize("column", ["absent\n0\n1\n0", "Exists\nTRUE\nFALSE\nTRUE"])
def test_a_column_of_absent_flags(tmp_path, column):
    rows = list(zip(("x,y,w,h\n" + CLEAN).splitlines(), column.splitlines(), strict=True))
    for name in ("seq.csv", "mine.csv"):
        (tmp_path / name).write_text("\n".join(map(",".join, rows)))
    files = read_tracking(tmp_path / "seq.csv", tmp_path / "mine.csv")
    assert files.truth["seq"].absent.tolist() == [False, True, False]
    assert np.isnan(files.trackers["mine"]["seq"][0].boxes).all(axis=1).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("clean", None),
        ("corners in a comment", None),
        ("frame and score", "Ignored the column score in"),
        ("title and header", "Skipped 'Results of run 3' at the top of"),
        ("unknown header", "Took the columns in their order, and skipped the header a, b, c, d, in"),
    ],
)
def test_what_is_dropped_is_named_before_the_boxes_are_awaited(tmp_path, form, note):
    (path := tmp_path / "seq.txt").write_text(SAME_AS_CLEAN[form])
    assert read_tracking(None, path, truth_names=["seq"], wait=False).notes == ([f"{note} {path}."] if note else [])


def save_arrays(path, suffix, arrays):
    with open(path, "wb") as stream:
        if suffix == ".npz":
            np.savez(stream, **arrays)
        elif suffix == ".safetensors":
            stream.write(pytest.importorskip("safetensors.numpy").save(arrays))
        elif suffix == ".pt":
            torch = pytest.importorskip("torch")
            torch.save({name: torch.from_numpy(array) for name, array in arrays.items()}, stream)
        elif suffix == ".parquet":
            columns = {name: array.tolist() for name, array in arrays.items()}
            pytest.importorskip("pyarrow.parquet").write_table(sys.modules["pyarrow"].table(columns), stream)
    if suffix == ".h5":
        with pytest.importorskip("h5py").File(path, "w") as root:
            root.update(arrays)


@pytest.mark.parametrize("suffix", [".npz", ".h5", ".safetensors", ".pt", ".parquet"])
def test_files_of_arrays(tmp_path, suffix):
    (folder := tmp_path / "anno").mkdir()
    arrays = {"boxes": np.array(BOXES), "absent": np.array([0, 1, 0]), "scores": np.ones(3)}
    save_arrays(folder / f"seq{suffix}", suffix, arrays)
    save_arrays(tmp_path / "seq.bin", suffix, arrays)
    for path in (folder, shutil.make_archive(folder, "zip", folder), tmp_path / "seq.bin"):
        files = read_tracking(path, [])
        assert (files.truth["seq"].boxes.tolist(), files.truth["seq"].absent.tolist()) == (BOXES, [False, True, False])
        assert files.notes[0].startswith("Ignored scores in")
    save_arrays(tmp_path / "seq.bin", suffix, {"a": np.array(BOXES), "b": np.array(BOXES)})
    with pytest.raises(InputError, match="holds a, b; save the boxes alone"):
        read_tracking(tmp_path / "seq.bin", [])


def test_parquet_columns_are_read_by_name(tmp_path):
    columns = {"y2": [60.0], "x1": [10.5], "y1": [20.0], "x2": [40.5]}
    save_arrays(tmp_path / "seq.parquet", ".parquet", {name: np.array(one) for name, one in columns.items()})
    assert read_tracking(tmp_path / "seq.parquet", []).truth["seq"].boxes.tolist() == BOXES[:1]


def test_npy_boxes(tmp_path):
    np.save(tmp_path / "seq.npy", np.asfortranarray(BOXES, np.float32))
    boxes = read_tracking(tmp_path / "seq.npy", []).truth["seq"].boxes
    assert boxes.tolist() == BOXES and boxes.flags.c_contiguous
    np.save(tmp_path / "seq.npy", np.ones((3, 5)))
    with pytest.raises(InputError, match="not 3 x 5"):
        read_tracking(tmp_path / "seq.npy", [])
