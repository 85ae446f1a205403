"""Charts that rank trackers on a benchmark, an attribute or a sequence."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from scorewire.v1.tracking_pb2 import TrackingDefinition, TrackingScores
from scorewire_server.kinds.tracking.frame_lines import by_frame, exact_steps
from scorewire_server.plots.chart import Axis, Chart, Floats, Line, MissingData
from scorewire_server.plots.figures import FIGURES
from scorewire_server.plots.values import ANY, DISTANCE, SHARE, curve, score_text


@dataclass(frozen=True)
class View:
    """Each tracker's scores on the same frames."""

    scores: Mapping[str, TrackingScores]
    protocol: str
    evaluation: str
    definition: TrackingDefinition
    subject: str = ""  # the sequence or attribute; empty for the whole benchmark
    suffix: str = ""  # of the charts' names

    def title(self, heading: str) -> str:
        return f"{heading} of {self.evaluation} ({self.protocol})" + (f": {self.subject}" if self.subject else "")


class ThresholdPlot(NamedTuple):
    name: str  # also starts the field names of its curve and its figure
    heading: str
    x_label: str
    y_label: str
    frame_field: str
    last_threshold: float


class FramePlot(NamedTuple):
    name: str
    y: Axis
    frame_field: str
    figure: str


SUCCESS = ThresholdPlot("success", "Success plots", "Overlap threshold", "Success rate", "overlap", 1)
PRECISION = ThresholdPlot(
    "precision", "Precision plots", "Centre error threshold (pixels)", "Precision", "center_error", 50
)
NORM_PRECISION = ThresholdPlot(
    "norm_precision",
    "Normalised precision plots",
    "Normalised centre error threshold",
    "Normalised precision",
    "norm_center_error",
    0.5,
)
OVERLAP = FramePlot("overlap_by_frame", Axis("Overlap", 0, 1), "overlap", "mean_overlap")
ERROR = FramePlot("error_by_frame", Axis("Centre error (pixels)", 0), "center_error", "mean_center_error")


def threshold_charts(view: View, plot: ThresholdPlot) -> list[Chart]:
    def points(name: str, scores: TrackingScores) -> tuple[Floats, Floats]:
        if view.protocol == "plain" and scores.per_frame:
            return exact_steps(scores, plot.frame_field, name, plot.last_threshold)
        grid = getattr(scores, f"{plot.name}_curve")
        return curve(grid.threshold, grid.value, f"{plot.name}_curve of {name!r}", ANY)

    lines, legend_title = _ranked(view, getattr(view.definition, f"{plot.name}_figure"), points)
    x, y = Axis(plot.x_label), Axis(plot.y_label, 0, 1)
    return [Chart(plot.name + view.suffix, x, y, lines, view.title(plot.heading), legend_title)]


def frame_charts(view: View, plot: FramePlot) -> list[Chart]:
    if not view.subject:
        raise MissingData("a plot by frame shows one sequence, and the request names none")
    lines, legend_title = _ranked(view, plot.figure, lambda name, scores: by_frame(scores, plot.frame_field, name))
    title = f"{view.subject} ({view.protocol})"
    return [Chart(plot.name, Axis("Frame", whole=True), plot.y, lines, title, legend_title)]


def _ranked(
    view: View, figure: str, points: Callable[[str, TrackingScores], tuple[Floats, Floats]]
) -> tuple[list[Line], str]:
    """The lines, best `figure` first and those without it last, and the legend's title."""
    is_error = figure == ERROR.figure
    values: dict[str, float] = {
        name: value
        for name, scores in view.scores.items()
        for field, value in scores.ListFields()
        if field.name == figure
    }
    texts = {
        name: score_text(value, f"{figure} of {name!r}", DISTANCE if is_error else SHARE)
        for name, value in values.items()
    }
    order = sorted(values, key=values.__getitem__, reverse=not is_error)
    order += [name for name in view.scores if name not in values]
    lines = [Line(name, *points(name, view.scores[name]), texts.get(name, "")) for name in order]
    return lines, f"Tracker [{FIGURES[figure]}]" if values else ""
