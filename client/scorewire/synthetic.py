"""Seeded, generated inputs for the demo, the examples and the benchmarks."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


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
    """Arguments for `Client.retrieval`: -1/+1 codes that are their class's centre with a share of the bits flipped.

    The labels do not depend on `bits` or `flipped`, so such jobs can be compared.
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


def truth(sequences: int, frames: int, seed: int = 0) -> dict[str, NDArray[np.float64]]:
    """Boxes in whole pixels that wander and change size, in sequences of about `frames` frames."""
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
    """The truth with errors of about `noise` times the box's size, and now and then a lost target."""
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
