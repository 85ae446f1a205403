"""The plots of one or several runs: which there are, and each as an image."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scorewire.codec import enums
from scorewire.v1 import plots_pb2, store_pb2
from scorewire_server.errors import InvalidInput, NotFound
from scorewire_server.plots.selection import select_charts
from scorewire_server.service.plotting import sources_of
from scorewire_server.web import picks
from scorewire_server.web.visit import Reply, Visit, link

_MOST_OF_A_KIND = 2  # one for each direction; a benchmark's dozens of attribute plots are for the command line


class Picture(NamedTuple):
    title: str
    href: str


def offered(visit: Visit, found: Sequence[store_pb2.GetRunResponse]) -> list[Picture]:
    """Nothing is drawn here, so that the page comes at once and the browser fetches the images."""
    named = {key: visit.all(key) for key in ("pick", "run", "dataset", "step")}
    pictures = []
    for request in _requests(found):
        with contextlib.suppress(InvalidInput):  # these runs do not go on one plot
            sources = sources_of(request)
            for kind in sources[0].default_kinds:
                with contextlib.suppress(InvalidInput):  # they lack the data for this one
                    charts, name = select_charts(sources, [kind]), enums.name_of(plots_pb2.PlotKind, kind)
                    for number, chart in enumerate(charts if len(charts) <= _MOST_OF_A_KIND else ()):
                        title = chart.title or name.replace("_", " ").capitalize()
                        pictures.append(Picture(title, link("/plot", **named, kind=name, number=number)))
    return pictures


def draw(visit: Visit) -> Reply:
    kind = enums.number_of(plots_pb2.PlotKind, visit.text("kind") or "", "a plot's kind")
    found = picks.fetch(visit)
    request = _over_steps(found) if kind == plots_pb2.PLOT_KIND_STEPS else picks.with_results(_blank(), found)
    request.kinds.append(kind)
    request.format = enums.number_of(plots_pb2.ImageFormat, visit.text("format") or "svg", "a plot's format")
    images, number = visit.call("Plot", request).images, visit.number("number") or 0
    if number >= len(images):
        raise NotFound("there is no such plot")
    extension = enums.name_of(plots_pb2.ImageFormat, request.format)
    file_name = f"{enums.name_of(plots_pb2.PlotKind, kind)}.{extension}" if visit.text("format") else ""
    return Reply(images[number].data, images[number].media_type, file_name)


def _requests(found: Sequence[store_pb2.GetRunResponse]) -> Iterator[plots_pb2.PlotRequest]:
    over_steps = _over_steps(found)
    if any(len({step.step for step in run.steps}) > 1 for run in over_steps.runs):
        yield over_steps
    yield picks.with_results(_blank(), found)


def _blank() -> plots_pb2.PlotRequest:
    return plots_pb2.PlotRequest(width=4.5)


def _over_steps(found: Sequence[store_pb2.GetRunResponse]) -> plots_pb2.PlotRequest:
    """Each run once, with its steps on the data set that was picked."""
    request = _blank()
    for run, dataset in {(each.run.author, each.run.name): (each.run, each.step.dataset) for each in found}.values():
        request.runs.add(
            author=run.author, name=run.name, steps=[step for step in run.steps if step.dataset == dataset]
        )
    return request
