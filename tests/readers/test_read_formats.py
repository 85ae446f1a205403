"""Binary formats under any name, matrices that stay in their files, and the fast path for large text."""

import json
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import scipy.io

from scorewire.errors import InputError, SetupError
from scorewire.files import arrays, formats, grid, lazy, tables
from scorewire.files.entries import open_path
from scorewire.readers import read_array, read_retrieval

VALUES = np.random.default_rng(0).integers(-64, 64, (30, 7)).astype(np.float32) / 8  # Exact in bfloat16 too.


def save_numpy(path, values, save=np.save):
    with open(path, "wb") as stream:
        save(stream, values)


def save_hdf5(path, values):
    with h5py.File(path, "w") as root:
        root.create_dataset("group/a", data=values, compression="gzip")


def save_v73(path, values):
    with h5py.File(path, "w", userblock_size=512) as root:
        root.create_dataset("a", data=values.T).attrs["MATLAB_class"] = np.bytes_("single")


def save_torch(path, values, dtype="float32", **options):
    torch = pytest.importorskip("torch")
    torch.save(torch.tensor(values).to(getattr(torch, dtype)), path, **options)


def save_bfloat16_safetensors(path, values):
    torch = pytest.importorskip("torch")
    pytest.importorskip("safetensors.torch").save_file({"a": torch.tensor(values).bfloat16().contiguous()}, path)


SAVERS = {
    "npy": save_numpy,
    "npy by columns": lambda path, values: save_numpy(path, np.asfortranarray(values)),
    "npy of bfloat16": lambda path, values: save_numpy(path, (values.view("u4") >> 16).astype("<u2").view("V2")),
    "npz": lambda path, values: save_numpy(path, values, np.savez),
    "compressed npz": lambda path, values: save_numpy(path, values, np.savez_compressed),
    "mat": lambda path, values: scipy.io.savemat(path, {"a": values, "about": "text"}, appendmat=False),
    "mat v7.3": save_v73,
    "hdf5": save_hdf5,
    "safetensors": lambda path, values: safetensors.numpy.save_file({"a": np.ascontiguousarray(values)}, path),
    "safetensors of bfloat16": save_bfloat16_safetensors,
    "torch": save_torch,
    "torch of bfloat16": lambda path, values: save_torch(path, values, "bfloat16"),
    "parquet": lambda path, values: pq.write_table(pa.table({f"b{at}": one for at, one in enumerate(values.T)}), path),
    "parquet of lists": lambda path, values: pq.write_table(pa.table({"a": values.tolist()}), path, row_group_size=4),
    "json": lambda path, values: path.write_text(json.dumps({"a": values.tolist()})),
}


@pytest.mark.parametrize("form", SAVERS)
def test_a_format_under_any_name(tmp_path, form):
    path = tmp_path / "out.txt"
    SAVERS[form](path, VALUES)
    np.testing.assert_array_equal(read_array(path), VALUES)
    np.testing.assert_array_equal(read_retrieval(query_codes=path, items="rows").arrays["query_codes"], VALUES)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(path, "out")
    stored = arrays.open_file(open_path(tmp_path / "a.zip").children()[0])
    (values,) = [load() for load in stored.values()] if isinstance(stored, dict) else [stored.numbers()]
    np.testing.assert_array_equal(lazy.widened(np.asarray(values)), VALUES)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=r"out\.txt"):
        read_array(path)


@pytest.fixture
def small_bands(monkeypatch):
    for module in (formats, lazy):
        monkeypatch.setattr(module, "BAND_BYTES", 100)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    "form", ["npy", "npy by columns", "npy of bfloat16", "npz", "mat v7.3", "hdf5", "safetensors", "torch of bfloat16"]
)
def test_large_scores_stay_in_their_files(tmp_path, small_bands, form, transposed):
    for number, part in enumerate((VALUES[:18], VALUES[18:])):
        SAVERS[form](tmp_path / f"part{number}", part.T if transposed else part)
    for spec, expected in (("part0", VALUES[:18]), ("part*", VALUES)):
        scores = read_retrieval(scores=tmp_path / spec, known_rows=expected.shape).arrays["scores"]
        assert isinstance(scores, lazy.LazyMatrix) and (scores.shape, scores.dtype) == (expected.shape, np.float32)
        for step in (1, 5, 40):
            blocks = [scores[start : start + step] for start in range(0, len(scores), step)]
            np.testing.assert_array_equal(np.concatenate(blocks), expected)


def test_arrays_outlive_their_files(tmp_path, small_bands):
    np.save(tmp_path / "a.npy", VALUES)
    held = [read_array(tmp_path / "a.npy"), read_retrieval(query_codes=tmp_path / "a.npy").arrays["query_codes"]]
    np.save(tmp_path / "a.npy", -VALUES)
    np.testing.assert_array_equal(held, [VALUES, VALUES])


def test_hdf5_groups_and_text(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root["test/names"], root["test/fixed"], root["epoch"] = ["é", "b"], np.array([b"x", b"y"]), 3
    for key in ("test/names", "/test/names", "test.names"):
        assert read_array(f"{tmp_path}/a.h5:{key}").tolist() == ["é", "b"]
    assert read_array(f"{tmp_path}/a.h5:test/fixed").tolist() == ["x", "y"]
    with pytest.raises(InputError, match=r"holds test\.fixed, test\.names; name one"):
        read_array(tmp_path / "a.h5")


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_a_table_with_typed_columns(tmp_path, suffix):
    columns = {
        "path": ["a.jpg", "b.jpg"],
        "embedding": [[0.5, 1.0], [2.0, -1.0]],
        "labels": [["cat", "dog"], ["owl"]],
        "camera": [1, 2],
        "loss": [0.1, None],
    }
    path = tmp_path / f"a.{suffix}"
    if suffix == "parquet":
        pq.write_table(pa.table(columns), path)
    else:
        path.write_text("\n".join(map(json.dumps, pa.table(columns).to_pylist())))
    files = read_retrieval(query_embeddings=path)
    assert {name: list(values) if "labels" in name else values.tolist() for name, values in files.arrays.items()} == {
        "query_embeddings": columns["embedding"],
        "query_labels": [{"cat", "dog"}, {"owl"}],
        "query_cameras": [1, 2],
        "query_names": columns["path"],
    }
    assert "column 5 (loss)" in files.notes[-1]
    with pytest.raises(InputError, match="row 2: column 5 is 'None'"):
        read_array(f"{path}:loss")


def test_the_first_format_of_torch_is_refused_by_name(tmp_path):
    save_torch(tmp_path / "out.txt", VALUES, _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match=r"PyTorch before 1\.6.*save it again"):
        read_array(tmp_path / "out.txt")


@pytest.mark.parametrize("version", ["1.13.1", "2.5.1+cu121", "2.9.1"])
def test_torch_that_can_run_code_reads_nothing(tmp_path, monkeypatch, version):
    save_torch(tmp_path / "a", VALUES)
    monkeypatch.setattr("torch.__version__", version)
    monkeypatch.delattr("torch.load")
    with pytest.raises(SetupError, match=r"torch>=2\.10"):
        read_array(tmp_path / "a")


def test_an_unknown_binary_file(tmp_path):
    (tmp_path / "a.bin").write_bytes(VALUES.tobytes())
    with pytest.raises(InputError, match="neither UTF-8 text nor a NumPy"):
        read_array(tmp_path / "a.bin")


def test_npy_files_import_nothing_heavy(tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    script = "import sys; from scorewire.retrieval.files.read import read_retrieval as r; r(query_codes=sys.argv[1]); "
    command = [sys.executable, "-c", script + "print(*sys.modules)", tmp_path / "a.npy"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "h5py", "pyarrow", "pandas", "torch", "safetensors"} & set(modules)


def outcome(path):
    try:
        files = read_retrieval(query_codes=path, items="rows")
    except InputError as error:
        return str(error)
    return {name: array.tolist() for name, array in files.arrays.items()}, files.notes


@pytest.mark.parametrize(
    ("top", "row", "style", "odd_row"),
    [
        ("", "{}\n", "%.18e", None),
        ("\ufeffRun 3\r\n\r\nid,a,b,c,d,e,f,g\r\n", "n{at},{}\r\n", "%s", None),
        ("0,1,2,3,4,5,6\n", "{}\n", "%.3f", None),
        ("", "im/{at}.jpg,{},\n", "%d", None),
        ("\ufeff", "im-1/{at}.jpg,{}\r\n", "%d", None),
        *[("", "{}\n", "%d", f"{cell},1,0,1,1,0,1\n") for cell in ("0.5", "-10", "11", "-2", "x", "")],
        ("", "im/{at}.jpg,{},\n", "%d", "x.jpg,1,0,1,1,0,1,1,1\n"),
        ("", "im/{at}.jpg,{}\n", "%d", ",,,,,,,\n"),
        ("", "{}\n", "%g", "\n,,,\n# a remark\n"),
        ("", "{}\n", "%g", '"1",2,3,4,5,6,TRUE\n'),
        ("a,b,c,d,e,f,g,remark\n", "{},\n", "%g", "1,2,3,4,5,6,7,odd\n"),
        ("", "{}\n", "%g", "1,2,3,4,5,6\n"),
        ("", "{}\n", "%g", "1,2,3,,5,6,7\n"),
        ("", "{}\n", "%g", "1,2,3,N/A,5,6,7\n"),
        ("", "im/{at}.jpg,{},\n", "%g", "x.jpg,1,2,3,4,5,6,7,8\n"),
        ("", "{},\n", "%d", "1,0,1,0,1,0,1,1\n"),
        ("", "{}\r\n", "%d", "1,0,-2,0,1,0,1\r\n"),
        ("", "{}\n", "%d", "1,0,10,0,1,0,1\n"),
        ("", "{}\n", "%d", "1,0,1,0,1,0\n1,0,1,0,1,0,1,1\n"),
        ("\ufeff", "im/é{at}.jpg,{}\n\n", "%d", None),
        ("", "im/{at}.jpg,{}\n", "%g", "## x.jpg,1,2,3,4,5,6,7\n"),
    ],
)
@pytest.mark.parametrize("separator", [",", " "])
def test_large_text_reads_as_small_text_does(tmp_path, monkeypatch, top, row, style, odd_row, separator):
    values = np.random.default_rng(0).normal(size=(100, 7)).clip(-1.5, 9)
    rows = [row.format(",".join(style % value for value in one), at=at) for at, one in enumerate(values.tolist())]
    rows.insert(80, odd_row or "")
    (tmp_path / "a.csv").write_bytes((top + "".join(rows)).replace(",", separator).encode())
    expected, sizes, parse_table = outcome(tmp_path / "a.csv"), [], tables.parse_table
    monkeypatch.setattr(tables, "_WORTH_PYARROW", 0)
    monkeypatch.setattr(grid, "_BLOCK_BYTES", 100)
    monkeypatch.setattr(tables, "parse_table", lambda path, data: sizes.append(len(data)) or parse_table(path, data))
    assert outcome(tmp_path / "a.csv") == expected
    assert odd_row or len(sizes) == 1, "clean text never reaches the tolerant parser"
