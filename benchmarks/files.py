"""Each file reader, beside the call that a script would make for a clean file of that form."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet
import safetensors.numpy
import scipy.io

from benchmarks.measure import best, duration, header, ratio, real_data, row
from scorewire import synthetic
from scorewire.readers import read_retrieval, read_tracking

SIZES = (("tiny", 100), ("usual", 60_000), ("ten times", 600_000))
BOX_SIZES = (("tiny", 1, 300), ("usual", 180, 2000), ("ten times", 1800, 2000))
DISTINCT_ROWS = 10_000  # Larger inputs repeat these, since writing text takes far longer than reading it.


def save_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["codes"] = values


def load_hdf5(path):
    with h5py.File(path) as file:
        return file["codes"][()]


def save_parquet(path, values):
    rows = pyarrow.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    pyarrow.parquet.write_table(pyarrow.table({"codes": rows}), path)


def load_parquet(path):
    rows = pyarrow.parquet.read_table(path)["codes"].combine_chunks()
    return np.asarray(rows.flatten()).reshape(len(rows), -1)


def save_text(path, values, number_format, separator=",", names=False):
    line = separator.join([number_format] * values.shape[1])
    lines = [line % tuple(one) for one in values[:DISTINCT_ROWS].tolist()]
    start = "images/{}.jpg " if names else ""
    path.write_text("".join(f"{start.format(at)}{lines[at % len(lines)]}\n" for at in range(len(values))))


def forms():
    """A file's name, what it holds, and how a script saves and loads it."""
    csv = partial(np.loadtxt, delimiter=",")
    yield "Real values, CSV", "outputs", partial(save_text, number_format="%.6f"), csv
    yield (
        "Real values, np.savetxt's text",
        "outputs",
        partial(save_text, number_format="%.18e", separator=" "),
        np.loadtxt,
    )
    yield "Signs, CSV", "signs", partial(save_text, number_format="%d"), partial(csv, dtype=np.int8)
    image_list = partial(save_text, number_format="%d", separator=" ", names=True)
    yield "Image list", "labels", image_list, partial(np.loadtxt, usecols=range(1, 22), dtype=np.int8)
    yield ".npy", "outputs", np.save, np.load
    yield ".npz", "outputs", lambda path, values: np.savez(path, codes=values), lambda path: np.load(path)["codes"]
    yield (
        ".mat",
        "outputs",
        lambda path, values: scipy.io.savemat(path, {"codes": values}),
        lambda path: scipy.io.loadmat(path)["codes"],
    )
    yield ".h5", "outputs", save_hdf5, load_hdf5
    yield ".parquet", "outputs", save_parquet, load_parquet
    yield (
        ".safetensors",
        "outputs",
        lambda path, values: safetensors.numpy.save_file({"codes": values}, path),
        lambda path: safetensors.numpy.load_file(path)["codes"],
    )
    try:
        import torch
    except ImportError:
        return
    yield ".pt", "outputs", lambda path, values: torch.save(torch.from_numpy(values), path), torch.load


def compare(form, size, peer, theirs, ours):
    (their_time, their_value), (our_time, our_value) = best(theirs, 3, budget=5), best(ours, 3, budget=5)
    row(form, size, peer, duration(their_time), duration(our_time), ratio(their_time, our_time))
    return their_value, our_value


def arrays(folder):
    random = np.random.default_rng(0)
    outputs = random.standard_normal((DISTINCT_ROWS, 64), np.float32)
    contents = {"outputs": outputs, "signs": np.sign(outputs), "labels": outputs[:, :21] > 1}
    for form, content, save, load in forms():
        path = folder / f"values{form if form.startswith('.') else '.txt'}"
        name = "gallery_labels" if content == "labels" else "gallery_codes"
        for size, rows in SIZES:
            save(path, np.resize(contents[content], (rows, contents[content].shape[1])))
            peer = "the format's own loader" if form.startswith(".") else "np.loadtxt"
            read = partial(read_retrieval, **{name: path}, items="rows")
            theirs, ours = compare(form, size, peer, partial(load, path), read)
            assert np.array_equal(theirs, ours.arrays[name])
        path.unlink()


def boxes(folder):
    for size, sequences, frames in BOX_SIZES:
        truth = folder / size
        truth.mkdir()
        for name, values in synthetic.tracker(synthetic.truth(sequences, frames), 0.1).items():
            save_text(truth / f"{name}.txt", values, "%.2f")
        archive = shutil.make_archive(folder / size, "zip", truth)

        def load(truth=truth):
            return {file.stem: np.loadtxt(file, delimiter=",") for file in truth.iterdir()}

        for form, path in (("Box text", truth), ("Box text in a zip", archive)):
            theirs, ours = compare(form, size, "np.loadtxt, from a folder", load, partial(read_tracking, path, []))
            assert all(np.array_equal(values, ours.truth[name].boxes, True) for name, values in theirs.items())
    if data := real_data():
        otb = data / "tracking/otb100"
        compare(
            "OTB .mat results, with the truth",
            "100 files",
            "scipy.io.loadmat",
            lambda: [scipy.io.loadmat(file) for file in otb.glob("results_mat/*_KCF.mat")],
            partial(read_tracking, otb / "anno", [otb / "results_mat"], trackers=["KCF"]),
        )


def main():
    header("Form", "Size", "Peer", "Its time", "scorewire", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        arrays(Path(folder))
        boxes(Path(folder))
