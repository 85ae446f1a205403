"""Each protocol as a row of rules for the one engine."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.tracking.records import Flaw, Floats

Effect = Literal["scored", "hit", "miss"]

# The thresholds behind the single figures of the success, precision and normalised precision curves.
NAMED_THRESHOLDS = ((0.5, 0.75), (20.0,), (0.2,))

_STEPS = np.arange(21)
_GRID_NUMPY: Floats = np.multiply(_STEPS, 0.05)
_GRID_MATLAB = np.where(_STEPS <= 10, _GRID_NUMPY, 1 - (20 - _STEPS) * 0.05)
_GRID_TORCH = np.where((_STEPS == 13) | (_STEPS == 15), np.nextafter(_GRID_NUMPY, 1), _GRID_NUMPY)


@dataclass(frozen=True, eq=False)
class Protocol:
    """How a toolkit scores. A rule about boxes is the `Flaw`s that it applies to, and 0 where there is no such rule."""

    name: str
    text: str
    overlap_grid: Floats
    error_grid: Floats = field(default_factory=lambda: np.arange(51.0))
    norm_grid: Floats = field(default_factory=lambda: np.arange(51) / 100)
    success_includes_threshold: bool = False
    area: Literal["exact", "mean", "trapezoid"] = "mean"

    counts_pixels: bool = False
    """Overlap is computed as in the MATLAB toolkits, where a box's last pixel is x + w - 1."""
    union_epsilon: float = 0
    center_inset: float = 1
    """A centre is x + (w - center_inset) / 2."""
    norm_epsilon: float = 0
    norm_floor: float = -np.inf
    """Normalised errors are in units of max(size + norm_epsilon, norm_floor)."""
    norm_divides_offset: bool = False
    """Centres are subtracted and then divided by that unit, and not the other way round."""

    rounds: bool = False
    clips: bool = False
    replaces_first_frame: bool = True
    drops_first_frame: bool = False

    refused_prediction: int = 0
    copied_prediction: int = 0
    """Such a box is replaced by the one before it."""
    copies_converted: bool = True
    missed_prediction: int = 0

    invalid_truth: int = Flaw.NOT_ALL_POSITIVE
    invalid_effects: tuple[Effect, Effect, Effect] | None = None
    """On the three curves. None leaves the frame out."""
    hit_if_center_not_positive: bool = False
    absent: Literal["ignored", "miss", "left_out"] = "miss"
    needs_flags: Literal["never", "on some benchmarks", "always"] = "never"
    """Whether the toolkit's figures can be had only with absent flags."""

    cuts_longer: bool = False
    takes_robustness_runs: bool = False
    pooled: bool = False
    headlines: tuple[str, str, str] = ("success_auc", "precision_at_20", "norm_precision_at_20")
    """The figure for each curve's legend. Without one for precision, there is only the success curve."""

    ignores_absent = property(lambda self: self.absent == "ignored")
    leaves_out_absent = property(lambda self: self.absent == "left_out")
    leaves_out_invalid = property(lambda self: self.invalid_effects is None)
    has_exact_areas = property(lambda self: self.area == "exact")

    @property
    def grids(self) -> tuple[Floats, ...]:
        return (self.overlap_grid, self.error_grid, self.norm_grid)[: 3 if self.headlines[1] else 1]

    @cached_property
    def threshold_count(self) -> int:
        return sum(map(len, self.thresholds))

    @cached_property
    def thresholds(self) -> list[Floats]:
        """Each grid, followed by its named thresholds."""
        return [
            np.append(grid, named if self.area == "exact" else [grid[np.abs(grid - t).argmin()] for t in named])
            for grid, named in zip(self.grids, NAMED_THRESHOLDS, strict=False)
        ]


_PLAIN = Protocol(
    "plain",
    "boxes as given; frames with no target left out; a missing prediction misses; exact areas; mean over sequences",
    np.arange(101) / 100,
    area="exact",
    center_inset=0,
    norm_divides_offset=True,
    replaces_first_frame=False,
    missed_prediction=Flaw.NO_BOX,
    invalid_truth=Flaw.NO_BOX,
    absent="left_out",
    headlines=("success_auc", "precision_auc", "norm_precision_auc"),
)
_OTB = Protocol(
    "otb",
    "the OTB toolkit: frame 1 set to truth; a lost box repeats the one before; invalid truth misses success and hits "
    "precision; AUC is the mean of 21 thresholds; mean over sequences",
    _GRID_MATLAB,
    counts_pixels=True,
    copied_prediction=Flaw.ALL_NAN | Flaw.EMPTY,
    copies_converted=False,
    invalid_effects=("miss", "hit", "hit"),
    absent="ignored",
    cuts_longer=True,
    takes_robustness_runs=True,
    headlines=("success_auc", "precision_at_20", ""),
)
_LASOT = Protocol(
    "lasot",
    "the LaSOT toolkit: frame 1 set to truth; a lost box repeats the one before; invalid truth misses success and "
    "hits precision; an absent target misses; AUC is the mean of 21 thresholds; mean over sequences",
    _GRID_MATLAB,
    counts_pixels=True,
    copied_prediction=Flaw.ANY_NAN | Flaw.EMPTY,
    invalid_effects=("miss", "hit", "hit"),
    needs_flags="always",
    cuts_longer=True,
)
_GOT10K_OPE = Protocol(
    "got10k-ope",
    "the got10k package's one-pass report: frame 1 set to truth; boxes as given; NaN truth left out; absent flags "
    "ignored; AUC is the mean of 21 thresholds; mean over sequences",
    _GRID_NUMPY,
    norm_grid=np.linspace(0, 0.5, 51),
    union_epsilon=2.0**-52,
    norm_floor=1,
    norm_divides_offset=True,
    invalid_truth=Flaw.ANY_NAN,
    absent="ignored",
    headlines=("success_auc", "precision_at_20", "norm_precision_auc"),
)
_GOT10K = replace(
    _GOT10K_OPE,
    name="got10k",
    text="the GOT-10k benchmark: frame 1 and frames with cover 0 left out; boxes clipped to the image; frames of all "
    "repetitions and sequences pooled; AO is mean_overlap",
    overlap_grid=np.linspace(0, 1, 101),
    clips=True,
    replaces_first_frame=False,
    drops_first_frame=True,
    absent="left_out",
    needs_flags="always",
    pooled=True,
    headlines=("mean_overlap", "", ""),
)
_TRACKINGNET = Protocol(
    "trackingnet",
    "the TrackingNet devkit: values rounded half to even; frame 1 set to truth; success includes its threshold; "
    "trapezoid areas over 21 thresholds; mean over sequences",
    np.linspace(0, 1, 21),
    np.linspace(0, 50, 21),
    np.linspace(0, 0.5, 21),
    counts_pixels=True,
    success_includes_threshold=True,
    area="trapezoid",
    rounds=True,
    invalid_truth=Flaw.NO_BOX,
    invalid_effects=("scored", "scored", "scored"),
    absent="ignored",
    headlines=("success_auc", "precision_auc", "norm_precision_auc"),
)
_PYSOT = Protocol(
    "pysot",
    "pysot-toolkit: boxes as given; invalid truth misses success; a truth centre that is not positive hits "
    "precision; an absent target misses; AUC is the mean of 21 thresholds; mean over sequences",
    _GRID_NUMPY,
    norm_epsilon=1e-16,
    replaces_first_frame=False,
    invalid_effects=("miss", "scored", "scored"),
    hit_if_center_not_positive=True,
    needs_flags="on some benchmarks",
)
_PYTRACKING_TEXT = (
    "pytracking{}: frame 1 set to truth; a box of zero size repeats the one before; invalid truth {}; an absent "
    "target misses; AUC is the mean of 21 thresholds; mean over sequences"
)
_PYTRACKING = Protocol(
    "pytracking",
    _PYTRACKING_TEXT.format("", "misses success and precision and hits normalised precision"),
    _GRID_TORCH,
    counts_pixels=True,
    refused_prediction=Flaw.ANY_NAN | Flaw.NEGATIVE_SIZE,
    copied_prediction=Flaw.ZERO_SIZE,
    invalid_effects=("miss", "miss", "hit"),
    needs_flags="on some benchmarks",
    cuts_longer=True,
)
_PYTRACKING_UAV = replace(
    _PYTRACKING,
    name="pytracking-uav",
    text=_PYTRACKING_TEXT.format(" on UAV123", "misses success and hits precision"),
    invalid_effects=("miss", "hit", "hit"),
    needs_flags="never",
)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (_PLAIN, _OTB, _LASOT, _GOT10K, _TRACKINGNET, _GOT10K_OPE, _PYSOT, _PYTRACKING, _PYTRACKING_UAV)
}


def find_protocol(name: str) -> Protocol:
    if protocol := PROTOCOLS.get(name.lower().replace("_", "-")):
        return protocol
    raise InvalidInput(f"there is no protocol {name[:50]!r}; choose one of {', '.join(PROTOCOLS)}")
