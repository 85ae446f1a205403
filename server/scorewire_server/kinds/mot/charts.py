"""The charts of multi-object results."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from scorewire.codec.mot_figures import LABELS
from scorewire.v1 import mot_pb2 as pb
from scorewire.v1 import plots_pb2
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Axis, Builder, Chart, Line, MissingData, Source, Spans
from scorewire_server.plots.names import line_names, listing, printable
from scorewire_server.plots.values import SHARE, check_lengths, checked, curve, score_text

Scores = Mapping[str, pb.MotScores]

_PARTS = ("hota", "det_a", "ass_a", "det_re", "det_pr", "ass_re", "ass_pr", "loc_a")
_ALPHA = Axis("Localisation threshold \N{GREEK SMALL LETTER ALPHA}", 0, 1)
_MARGIN = 0.05
_MISSED = -1


def sources(results: Sequence[pb.MotResult], request: plots_pb2.PlotRequest) -> list[Source]:
    trackers = [tracker for result in results for tracker in result.trackers]
    if not trackers:
        raise InvalidInput("the results have no tracker to plot")
    names = line_names([tracker.name for tracker in trackers], "tracker")
    scores = by_sequence = dict(zip(names, trackers, strict=True))
    sequences = {each.name for tracker in trackers for each in tracker.sequences}
    chosen = request.sequence or (next(iter(sequences)) if len(sequences) == 1 else None)
    if chosen is not None:
        by_sequence = {name: _sequence(name, tracker, chosen) for name, tracker in scores.items()}
    if request.sequence:
        scores = by_sequence
    title = printable(request.sequence)
    builders: dict[plots_pb2.PlotKind, Builder] = {
        plots_pb2.PLOT_KIND_HOTA_BY_ALPHA: partial(_by_alpha, scores, title),
        plots_pb2.PLOT_KIND_DETECTION_ASSOCIATION: partial(_detection_association, scores, title),
        plots_pb2.PLOT_KIND_TIMELINE: partial(_timelines, by_sequence, chosen),
    }
    summaries = [summary for result in results for summary in result.summaries]
    by_name = dict(zip(names, summaries, strict=True)) if len(summaries) == len(names) else {}
    return [Source(names, builders, list(builders), summaries=by_name)]


def _sequence(name: str, tracker: pb.MotScores, chosen: str) -> pb.MotScores:
    for each in tracker.sequences:
        if each.name == chosen:
            return each
    known = listing(each.name for each in tracker.sequences)
    raise InvalidInput(f"{name} has no sequence {listing([chosen])}; it has {known}")


def _ranked(scores: Scores) -> list[tuple[str, pb.MotScores]]:
    for name, each in scores.items():
        if not each.HasField("by_alpha"):
            raise MissingData(f"{name} has no HOTA by alpha: motmetrics has only timelines, and sealed sets no plot")
    return sorted(scores.items(), key=lambda item: -item[1].hota)


def _by_alpha(scores: Scores, title: str) -> Iterator[Chart]:
    """Several trackers' HOTA together, and then each one's parts."""
    ranked = _ranked(scores)
    if len(ranked) > 1:
        lines = [_curve(name, each, "hota", merit=each.hota) for name, each in ranked]
        yield Chart("hota_by_alpha", _ALPHA, Axis("HOTA", 0, 1), lines, title, "Tracker", "HOTA")
    for name, each in ranked:
        lines = [_curve(LABELS[part], each, part) for part in _PARTS]
        stem = "hota_by_alpha" if len(ranked) == 1 else f"hota_by_alpha_{name}"
        yield Chart(stem, _ALPHA, Axis("Score", 0, 1), lines, f"{name} on {title}" if title else name, "Figure", "mean")


def _curve(name: str, scores: pb.MotScores, part: str, merit: float | None = None) -> Line:
    what = f"{part} by alpha of {printable(scores.name)}"
    x, y = curve(scores.by_alpha.alpha, getattr(scores.by_alpha, part), what, SHARE)
    return Line(name, x, y, score_text(getattr(scores, part), what), merit)


def _detection_association(scores: Scores, title: str) -> Iterator[Chart]:
    points = []
    for name, each in _ranked(scores):
        x, y = (checked([value], f"DetA and AssA of {name}", SHARE) for value in (each.det_a, each.ass_a))
        points.append(Line(name, x, y, score_text(each.hota, f"HOTA of {name}"), each.hota, joined=False))
    across, up = _around("DetA", [each.x[0] for each in points]), _around("AssA", [each.y[0] for each in points])
    is_wide = max(np.ptp([each.x[0] for each in points]), np.ptp([each.y[0] for each in points])) > 0.2
    guides = []
    for level in np.arange(1, 10) / 10 if is_wide else np.arange(1, 40) / 40:
        x = np.geomspace(level**2, 1, 400)
        guides.append(Line(f"HOTA {level:g}", x, level**2 / x))
    yield Chart("detection_association", across, up, points, title, "Tracker", "HOTA", guides=guides)


def _around(label: str, values: Sequence[float]) -> Axis:
    return Axis(label, max(min(values) - _MARGIN, 0), min(max(values) + _MARGIN, 1))


def _timelines(scores: Scores, sequence: str | None) -> Iterator[Chart]:
    if sequence is None:
        raise MissingData("a timeline is of one sequence: name it with `sequence`")
    for name, each in scores.items():
        if not each.HasField("timeline"):
            raise MissingData(f"{name} has no timeline: score it with `timeline=True`")
        if not each.timeline.truth_id:
            raise MissingData(f"{printable(sequence)} has no true box")
    for name, each in scores.items():
        spans, switches = each.timeline, each.switches
        for column in (spans.first_frame, spans.last_frame, spans.matched, spans.predicted_id):
            check_lengths(spans.truth_id, column, f"the timeline of {name}")
        check_lengths(switches.frame, switches.truth_id, f"the switches of {name}")
        ids, rows = np.unique(np.array(spans.truth_id), return_inverse=True)
        colours = np.unique(np.array(spans.predicted_id), return_inverse=True)[1]
        first, last = np.array(spans.first_frame, np.float64), np.array(spans.last_frame, np.float64)
        marks = np.array(switches.frame, np.float64), np.searchsorted(ids, switches.truth_id).astype(np.float64)
        yield Chart(
            "timeline" if len(scores) == 1 else f"timeline_{name}",
            Axis("Frame", first.min(), last.max() + 1, whole=True),
            Axis("True id", -0.6, len(ids) - 0.4, ticks=dict(enumerate(map(str, ids.tolist())))),
            [Line("Identity switch", *marks, f"{each.id_switches:,}", joined=False)] if switches.frame else [],
            f"{name} on {printable(sequence)}",
            spans=Spans(rows.astype(np.float64), first, last + 1, np.where(spans.matched, colours, _MISSED)),
        )
