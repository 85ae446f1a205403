"""Small inputs that several tests share."""

import numpy as np


def signs(text):
    return np.array([[1 if sign in "+1" else -1 for sign in row] for row in text.split()])


def flags(text):
    return (signs(text) > 0).astype(int)


WORKED = {
    "query_codes": signs("+-++ -+-- +---"),
    "gallery_codes": signs("+--- -++- +++- --++ ++-- +++- -+--"),
    "query_labels": flags("100 110 001"),
    "gallery_labels": flags("010 110 101 001 010 001 110"),
}
WORKED_MAP = 0.6026455026455027


def long_job(queries=20_000):
    """Many seconds of work in a few megabytes."""
    random = np.random.default_rng(0)
    return {
        "query_codes": random.integers(256, size=(queries, 8), dtype=np.uint8),
        "gallery_codes": random.integers(256, size=(400_000, 8), dtype=np.uint8),
        "query_labels": random.integers(10, size=queries),
        "gallery_labels": random.integers(10, size=400_000),
        "packed": "msb",
    }


def messy_boxes(random, frames):
    """Prediction, truth and absent flags, with every kind of bad row, often several in a row."""
    truth = random.integers(1, 30, (frames, 4)).astype(float)
    predicted = truth + random.integers(-3, 4, (frames, 4)) + random.random((frames, 4)) * random.integers(2)
    for boxes, share in ((predicted, 0.3), (truth, 0.1)):
        for row in np.flatnonzero(random.random(frames) < share):
            column = [slice(None), 0, 2][random.integers(3)]
            boxes[row, column] = [np.nan, 0, -2][random.integers(3)]
    absent = random.random(frames) < 0.1
    truth[-1], absent[-1] = (5, 5, 10, 10), False
    return predicted, truth, absent


def save(folder, arrays):
    """The command-line options for arrays saved as .npy files."""
    options = []
    for name, array in arrays.items():
        np.save(folder / name, array)
        options += [f"--{name.replace('_', '-')}", folder / f"{name}.npy"]
    return options
