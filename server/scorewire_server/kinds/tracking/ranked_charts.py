"""Charts that rank trackers on a benchmark, an attribute or a sequence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scorewire.v1.tracking_pb2 import TrackingDefinition, TrackingScores
from scorewire_server.kinds.tracking.frame_lines import by_frame, exact_steps
from scorewire_server.plots.chart import Axis, Chart, Floats, Line, MissingData
from scorewire_server.plots.names import printable, sentence
from scorewire_server.plots.values import ANY, DISTANCE, SHARE, checked, curve, score_text


@dataclass(frozen=True)
class View:
    """Each tracker's scores on the same frames."""

    scores: Mapping[str, TrackingScores]
    protocol: str
    evaluation: str
    definition: TrackingDefinition
    labels: Mapping[str, str]  # of the figures, by field name
    setting: str  # the benchmark or the protocol, as it ends a title
    subject: str = ""  # the sequence or attribute; empty for the whole benchmark
    suffix: str = ""  # of the charts' names

    def title(self, heading: str) -> str:
        return f"{heading} of {self.evaluation} {self.setting}" + (f": {self.subject}" if self.subject else "")

    def label(self, figure: str) -> str:
        return printable(self.labels.get(figure, figure.replace("_", " ").replace("center", "centre")))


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


_MOST_SPOKES = 40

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

    blank = Chart(plot.name + view.suffix, Axis(plot.x_label), Axis(plot.y_label, 0, 1), (), view.title(plot.heading))
    return [_ranked(blank, view, getattr(view.definition, f"{plot.name}_figure"), points)]


def frame_charts(view: View, plot: FramePlot) -> list[Chart]:
    if not view.subject:
        raise MissingData("a plot by frame shows one sequence, and the request names none")
    blank = Chart(plot.name, Axis("Frame", whole=True), plot.y, (), f"{view.subject} {view.setting}")
    return [_ranked(blank, view, plot.figure, lambda name, scores: by_frame(scores, plot.frame_field, name))]


def radar_chart(view: View, attributes: Mapping[str, Mapping[str, TrackingScores]]) -> Chart:
    """The ranking figure on each attribute, from the trackers' scores by attribute and then by tracker."""
    if not 3 <= len(attributes) <= _MOST_SPOKES:
        raise MissingData(f"a radar takes 3 to {_MOST_SPOKES} attributes, and the trackers share {len(attributes)}")
    figure = view.definition.success_figure

    def points(name: str, _: TrackingScores) -> tuple[Floats, Floats]:
        values = [getattr(scores[name], figure) for scores in attributes.values()]
        return np.arange(len(values), dtype=np.float64), checked(values, f"{figure} of {name!r} by attribute", SHARE)

    spokes = Axis("", ticks={float(number): printable(name) for number, name in enumerate(attributes)})
    title = f"{sentence(view.label(figure))} by attribute {view.setting}"
    chart = _ranked(Chart("radar", spokes, Axis(""), (), title, markers=True, radar=True), view, figure, points)
    return replace(chart, y=Axis(view.label(figure), low=_radar_centre(chart.lines)))


def _radar_centre(lines: Sequence[Line]) -> float:
    """A tenth or so below the lowest value, which keeps the worst tracker's shape open."""
    return max(0, np.floor(10 * min(float(line.y.min()) for line in lines) - 0.5) / 10)


def _ranked(
    blank: Chart, view: View, figure: str, points: Callable[[str, TrackingScores], tuple[Floats, Floats]]
) -> Chart:
    """The chart with its lines, best `figure` first and those that it cannot rank last."""
    lines = []
    for name, scores in view.scores.items():
        text, merit = _error(scores, name) if figure == ERROR.figure else _share(scores, figure, name)
        lines.append(Line(name, *points(name, scores), text, merit))
    lines.sort(key=lambda line: np.inf if line.merit is None else -line.merit)
    if not any(line.score for line in lines):
        return replace(blank, lines=lines)
    return replace(blank, lines=lines, legend_title="Tracker", legend_figure=view.label(figure))


def _share(scores: TrackingScores, figure: str, name: str) -> tuple[str, float | None]:
    value = next((value for field, value in scores.ListFields() if field.name == figure), None)
    return ("", None) if value is None else (score_text(value, f"{figure} of {name!r}"), value)


def _error(scores: TrackingScores, name: str) -> tuple[str, float | None]:
    """The mean error leaves out frames without a box, so the legend says how many have one."""
    coverage = scores.error_coverage if scores.HasField("error_coverage") else 1
    checked([coverage], f"error_coverage of {name!r}", SHARE)
    frames = f"{min(coverage, 0.999):.1%} of frames"
    if scores.error_is_sparse:
        return f"unranked: boxes on {frames}", None
    if not scores.HasField("mean_center_error"):
        return "", None
    text = score_text(scores.mean_center_error, f"mean_center_error of {name!r}", DISTANCE)
    return text if coverage >= 1 else f"{text} on {frames}", -scores.mean_center_error
