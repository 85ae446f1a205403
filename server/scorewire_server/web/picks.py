"""The runs that a page's query names, as requests for the service."""

from collections.abc import Sequence
from typing import Any

from scorewire.v1 import store_pb2 as pb
from scorewire.views import view
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.web.visit import Visit, whole_number

_MOST_PICKS = 20  # more lines than that cannot be told apart


def fetch(visit: Visit) -> list[pb.GetRunResponse]:
    """Either those that were ticked in a list, or the one that `run`, `dataset` and `step` name."""
    picks = list(dict.fromkeys(visit.all("pick")))
    limits.check("runs side by side", len(picks), _MOST_PICKS)
    requests = []
    for pick in picks:
        if pick.count("\t") != 2:
            raise InvalidInput("the link is damaged: tick the runs again")
        step, dataset, run = pick.split("\t")
        requests.append(pb.GetRunRequest(run=run, dataset=dataset, step=whole_number("a step", step)))
    named = pb.GetRunRequest(run=visit.text("run"), dataset=visit.text("dataset"), step=visit.number("step"))
    return [visit.call("GetRun", request) for request in requests or [named]]


def result_of(details: pb.GetRunResponse) -> Any:
    return getattr(details, details.WhichOneof("result") or "")


def label(details: pb.GetRunResponse, among: Sequence[pb.GetRunResponse]) -> str:
    """The run's name, with its author and its step where those tell it from the others."""
    namesakes = [each for each in among if each.run.name == details.run.name]
    author = f"{details.run.author}/" if any(each.run.author != details.run.author for each in namesakes) else ""
    is_repeated = sum(each.run.author == details.run.author for each in namesakes) > 1
    step = f" ({details.step.dataset or 'no data set'}, step {details.step.step})" if is_repeated else ""
    return f"{author}{details.run.name}{step}"[: limits.MAX_NAME_LENGTH]


def with_results(request: Any, found: Sequence[pb.GetRunResponse]) -> Any:
    """A request to compare or to plot, with each run's result under the run's name."""
    for details in found:
        renamed = view(result_of(details)).renamed(label(details, found))
        getattr(request, details.WhichOneof("result") or "").append(renamed.message)
    return request
