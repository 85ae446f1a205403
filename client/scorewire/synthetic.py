"""Seeded, generated inputs for the demo, the examples and the benchmarks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.mot.synthetic import mot_results, mot_truth

__all__ = ["embeddings", "mot_results", "mot_truth", "retrieval", "tracker", "truth"]


def retrieval(
    queries: int,
    gallery: int,
    bits: int,
    *,
    classes: int = 21,
    multi_hot: bool = True,
    flipped: float = 0.15,
    seed: int = 0,
) -> dict[str, Any]:
    """Return arguments for `Client.retrieval`: -1/+1 codes that are their class's centre with some bits flipped.

    `flipped` is the share of those. The labels do not depend on it or on `bits`, so such jobs can be compared.

    >>> job = retrieval(10, 200, bits=32)
    >>> job["query_codes"].shape, job["gallery_labels"].shape
    ((10, 32), (200, 21))
    """
    random, rows = np.random.default_rng(seed), queries + gallery
    labels: NDArray[Any] = random.integers(classes, size=rows)
    main = labels
    if multi_hot:  # about two labels an item, some far more common than others, as in NUS-WIDE
        frequency = 1 / np.arange(1, classes + 1)
        labels = (random.random((rows, classes), np.float32) < 1.2 * frequency / frequency.sum()).astype(np.float32)
        labels[np.arange(rows), main] = 1
    centres = random.random((classes, bits)) < 0.5
    codes = np.where(centres[main] ^ (random.random((rows, bits), np.float32) < flipped), np.float32(1), np.float32(-1))
    return {
        "query_codes": codes[:queries],
        "gallery_codes": codes[queries:],
        "query_labels": labels[:queries],
        "gallery_labels": labels[queries:],
    }


def embeddings(
    queries: int, gallery: int, dims: int, *, classes: int = 100, cameras: int = 0, noise: float = 1.0, seed: int = 0
) -> dict[str, Any]:
    """Return arguments for `Client.retrieval`: float32 embeddings that scatter around their class's centre.

    With `cameras` there are also `query_cameras` and `gallery_cameras`, for a re-ID protocol. One `noise` is
    about equally hard at any width. The labels do not depend on `dims` or `noise`, so such jobs can be compared.

    >>> job = embeddings(10, 200, dims=64, classes=5, cameras=3)
    >>> job["query_embeddings"].shape, job["gallery_cameras"].shape
    ((10, 64), (200,))
    """
    random, rows = np.random.default_rng(seed), queries + gallery
    arrays: dict[str, NDArray[Any]] = {"labels": random.integers(classes, size=rows)}
    if cameras:
        arrays["cameras"] = random.integers(cameras, size=rows)
    arrays["embeddings"] = random.standard_normal((rows, dims), np.float32)
    arrays["embeddings"] *= noise * (dims / 32) ** 0.25
    arrays["embeddings"] += random.standard_normal((classes, dims), np.float32)[arrays["labels"]]
    sides = {"query": slice(queries), "gallery": slice(queries, None)}
    return {f"{side}_{name}": array[part] for name, array in arrays.items() for side, part in sides.items()}


def truth(sequences: int, frames: int, seed: int = 0) -> dict[str, NDArray[np.float64]]:
    """Return boxes in whole pixels that wander and change size: frames x 4 for sequences of about `frames` frames.

    >>> list(truth(sequences=2, frames=100))
    ['sequence-1', 'sequence-2']
    """
    random = np.random.default_rng(seed)
    boxes = {}
    for number in range(1, sequences + 1):
        walk = random.normal(size=(int(frames * random.uniform(0.5, 1.5)) + 1, 4)).cumsum(axis=0)
        corner, size = (
            300 + 200 * np.sin(walk[:, :2] / 80),
            random.uniform(40, 120, 2) * np.exp(np.sin(walk[:, 2:] / 90) / 2),
        )
        boxes[f"sequence-{number}"] = np.rint(np.hstack([corner, size]))
    return boxes


def tracker(truth: dict[str, NDArray[np.float64]], noise: float, seed: int = 0) -> dict[str, NDArray[np.float64]]:
    """Return the truth with errors of about `noise` times the box's size, and now and then a lost target.

    >>> boxes = truth(sequences=1, frames=100)
    >>> tracker(boxes, noise=0.1)["sequence-1"].shape == boxes["sequence-1"].shape
    True
    """
    random = np.random.default_rng([seed, int(1000 * noise)])
    predicted = {}
    for name, boxes in truth.items():
        frames = len(boxes)
        error = noise * (
            np.sin(random.normal(size=(frames, 4)).cumsum(axis=0) / 6) + random.normal(0, 0.2, (frames, 4))
        )
        if random.random() < 2 * noise:
            lost = random.integers(frames)
            error[lost:, :2] += np.minimum(np.arange(frames - lost) / 40, 2)[:, None]
        predicted[name] = boxes + error * boxes[:, [2, 3, 2, 3]]
    return predicted
