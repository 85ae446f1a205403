"""Each file reader, beside the call that a script would make for a clean file of that form."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import scipy.io

from benchmarks.measure import best, duration, header, ratio, real_data, row
from benchmarks.tracking import write
from scorewire import synthetic
from scorewire.readers import read_retrieval, read_tracking

SIZES = (("tiny", 100), ("usual", 150_000), ("ten times", 1_500_000))


def save_hdf5(path, codes):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("codes", data=codes.T).attrs["MATLAB_class"] = np.bytes_("single")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def load_hdf5(path):
    with h5py.File(path) as file:
        return file["codes"][()]


def save_image_list(path, labels):
    lines = (f"images/{row}.jpg {' '.join(map(str, flags))}\n" for row, flags in enumerate(labels.astype(int).tolist()))
    path.write_text("".join(lines))


def save_csv(path, codes):
    path.write_text("".join(",".join(map(str, code)) + "\n" for code in codes.astype(int).tolist()))


FORMS = [
    ("codes.npy", np.save, np.load),
    ("codes.npz", lambda path, codes: np.savez(path, codes=codes), lambda path: np.load(path)["codes"]),
    ("codes.mat", lambda path, codes: scipy.io.savemat(path, {"codes": codes}), scipy.io.loadmat),
    ("codes_v7.3.mat", save_hdf5, load_hdf5),
    ("codes.csv", save_csv, partial(np.loadtxt, delimiter=",", dtype=np.float32)),
    ("labels_image_list.txt", save_image_list, partial(np.loadtxt, usecols=range(1, 22), dtype=np.float32)),
]


def compare(form, size, peer, theirs, ours):
    (their_time, _), (our_time, _) = best(theirs, 3), best(ours, 3)
    row(form, size, peer, duration(their_time), duration(our_time), ratio(their_time, our_time))


def arrays(folder):
    forms = [(*form, "the format's own loader") for form in FORMS]
    try:
        import torch

        forms.append(
            ("codes.pt", lambda path, codes: torch.save(torch.from_numpy(codes), path), torch.load, "torch.load")
        )
    except ImportError:
        pass
    jobs = {size: synthetic.retrieval(1, rows, 64) for size, rows in SIZES}
    for name, save, load, peer in forms:
        key = f"gallery_{name.replace('_', '.').partition('.')[0]}"
        for size, job in jobs.items():
            save(folder / name, job[key])
            ours = partial(read_retrieval, **{key: folder / name}, items="rows")
            compare(
                name, size, "np.loadtxt" if name[-3:] in ("csv", "txt") else peer, partial(load, folder / name), ours
            )


def boxes(folder):
    for size, sequences, frames in (("tiny", 1, 300), ("usual", 180, 2000), ("ten times", 1800, 2000)):
        truth = write(folder / size, synthetic.tracker(synthetic.truth(sequences, frames), 0.1), "%.2f")
        archive = shutil.make_archive(folder / size, "zip", truth)

        def theirs(truth=truth):
            return [np.loadtxt(file, delimiter=",") for file in truth.iterdir()]

        compare("box text", size, "np.loadtxt", theirs, partial(read_tracking, truth, []))
        compare("box text in a zip", size, "np.loadtxt, unzipped", theirs, partial(read_tracking, archive, []))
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
