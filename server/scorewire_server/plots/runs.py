"""The chart of stored runs over their steps."""

from collections.abc import Sequence

from scorewire.v1 import plots_pb2
from scorewire.v1.store_pb2 import Run
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Axis, Chart, Line, Source
from scorewire_server.plots.figures import FIGURES, TRACKING_FIGURES
from scorewire_server.plots.names import line_names, listing, printable
from scorewire_server.plots.values import ANY, curve


def runs_source(runs: Sequence[Run]) -> Source:
    names = line_names([run.name for run in runs], "run", owners=[run.author for run in runs])
    kind = plots_pb2.PLOT_KIND_STEPS
    return Source(names, {kind: lambda: [_steps_chart(names, runs)]}, [kind])


def _steps_chart(names: Sequence[str], runs: Sequence[Run]) -> Chart:
    lines = [_line(name, run) for name, run in zip(names, runs, strict=True)]
    figure, *others = dict.fromkeys(step.figure for run in runs for step in run.steps if step.HasField("score"))
    if others:
        raise InvalidInput(f"runs on one plot must share a figure; these have {listing([figure, *others])}")
    definitions = dict.fromkeys(step.definition for run in runs for step in run.steps if step.HasField("score"))
    if len(definitions) > 1:
        first, second, *_ = (printable(definition)[:150] for definition in definitions)
        raise InvalidInput(f"steps on one plot must share a definition, unlike {first!r} and {second!r}")
    label = FIGURES.get(figure) or printable(figure) or "Score"
    if figure in TRACKING_FIGURES:
        label = label[0].upper() + label[1:]
    return Chart("steps", Axis("Step", whole=True), Axis(label), lines, markers=True)


def _line(name: str, run: Run) -> Line:
    scored = [step for step in run.steps if step.HasField("score")]
    steps, scores = [step.step for step in scored], [step.score for step in scored]
    return Line(name, *curve(steps, scores, f"the series of scores of run {name!r}", ANY, ANY))
