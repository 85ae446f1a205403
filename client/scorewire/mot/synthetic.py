"""Generated truth and results, for trying things out."""

import numpy as np
from numpy.typing import NDArray

Rows = dict[str, NDArray[np.float64]]

_IMAGE = np.array([1920, 1080])


def mot_truth(sequences: int = 3, frames: int = 200, objects: int = 12, *, lifetime: int = 150, seed: int = 0) -> Rows:
    """Return people who walk across an image, as MOTChallenge's rows by sequence.

    Every frame has `objects` of them, and each is replaced by a new one after `lifetime` frames.

    Examples
    --------
    >>> from scorewire.synthetic import mot_truth
    >>> mot_truth(sequences=1, frames=50, objects=4)["walk-01"].shape
    (200, 9)
    """
    random, truth = np.random.default_rng(seed), {}
    for number in range(1, sequences + 1):
        frame, place = np.divmod(np.arange(frames * objects), objects)
        generation, age = np.divmod(frame + random.integers(lifetime, size=objects)[place], lifetime)
        ids = np.unique(generation * objects + place, return_inverse=True)[1]
        count = ids.max() + 1
        sizes = random.uniform(80, 200, (count, 1)) * [0.4, 1]
        starts, ends = random.uniform(0, 1, (2, count, 2)) * (_IMAGE - sizes)
        corners = starts[ids] + 0.4 * (ends - starts)[ids] * (age / lifetime)[:, None]
        boxes = np.column_stack([corners, sizes[ids]]).round()
        truth[f"walk-{number:02}"] = np.column_stack([frame + 1, ids + 1, boxes, np.ones((len(ids), 3))])
    return truth


def mot_results(
    truth: Rows, *, noise: float = 0.05, misses: float = 0.1, switches: float = 0.004, seed: int = 0
) -> Rows:
    """Return what an imperfect tracker would make of `mot_truth`.

    Its boxes are off by `noise` times their size, it misses a share `misses` of them, it loses an id with the chance
    `switches` in each frame, and it adds a few false boxes.

    Examples
    --------
    >>> import scorewire
    >>> from scorewire.synthetic import mot_results, mot_truth
    >>> truth = mot_truth()
    >>> 0.5 < scorewire.connect().mot(predicted=mot_results(truth), truth=truth, protocol="mot17").hota < 0.8
    True
    """
    random, results = np.random.default_rng(seed), {}
    for name, true in truth.items():
        rows = true[np.lexsort((true[:, 0], true[:, 1])), :7]
        rows[:, 1] = np.cumsum((np.diff(rows[:, 1], prepend=0) != 0) | (random.random(len(rows)) < switches))
        rows[:, 2:6] += random.normal(0, noise, (len(rows), 4)) * rows[:, [4, 5, 4, 5]]
        false = rows[random.random(len(rows)) < misses / 4]
        false[:, 1] += rows[:, 1].max()
        false[:, 2] += 2 * false[:, 4]
        rows = np.concatenate([rows[random.random(len(rows)) >= misses], false]).round(2)
        results[name] = np.column_stack([rows, np.full((len(rows), 3), -1)])[np.argsort(rows[:, 0], kind="stable")]
    return results
