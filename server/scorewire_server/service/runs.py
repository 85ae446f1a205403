"""The calls that read, rank and remove recorded runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from scorewire.codec.sealed import DECIMALS
from scorewire.v1 import store_pb2 as pb
from scorewire.v1.common_pb2 import Summary
from scorewire_server.service import kinds, sealing, summaries
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources

if TYPE_CHECKING:
    from scorewire_server.store.runs import Standing, Summarised

_TREND_STEPS = 20
_STEP_BYTES = 6000  # a summary as stored, parsed and sent


def list_all(resources: Resources, request: pb.ListRunsRequest, call: Call) -> pb.ListRunsResponse:
    rows = [row for row in resources.store.runs.last_steps() if request.dataset in ("", row[0].step.dataset)]
    call.reserve(_STEP_BYTES * len(rows))
    response = pb.ListRunsResponse()
    for (author, name), group in groupby(rows, lambda row: row[0].step[:2]):
        run, counts = response.runs.add(author=author, name=name), {}
        for summarised, count in group:
            _fill_step(run.steps.add(), summarised, call)
            counts[summarised.step.dataset] = count
        run.step_count = sum(counts.values())
    return response


def get(resources: Resources, request: pb.GetRunRequest, call: Call) -> pb.GetRunResponse:
    number = request.step if request.HasField("step") else None
    dataset = request.dataset if request.HasField("dataset") else None
    steps, chosen, data = resources.store.runs.get(request.run, call.caller.name, number, dataset)
    call.reserve(3 * len(data) + _STEP_BYTES * len(steps))
    step, response = chosen.step, pb.GetRunResponse()
    response.run.author, response.run.name = step.author, step.run
    response.run.step_count = len({each.step for each in steps})
    for each in steps:
        _fill_step(response.run.steps.add(), each, call)
    _fill_step(response.step, chosen, call)
    result = getattr(response, step.kind)
    if step.sealed and not call.caller.is_admin:
        sealing.copy_result(kinds.find(step.kind), result.FromString(data), result, step.dataset)
    else:
        result.MergeFromString(data)
    return response


def remove(resources: Resources, request: pb.RemoveRunRequest, call: Call) -> pb.RemoveRunResponse:
    def may_remove(author: str, sealed: bool) -> None:
        if author != call.caller.name:
            call.caller.require_admin(f"remove a run of {author!r}")
        if sealed:
            call.caller.require_admin("remove a run with a submission to a sealed data set")

    resources.store.runs.remove(request.run, call.write(request.request_id), may_remove)
    return pb.RemoveRunResponse()


def leaderboard(resources: Resources, request: pb.GetLeaderboardRequest, call: Call) -> pb.GetLeaderboardResponse:
    dataset = resources.store.datasets.get(request.dataset)
    by_identity: dict[str, list[tuple[Standing, list[float], int]]] = defaultdict(list)

    def choose(standings: list[Standing]) -> Iterator[int]:
        for _, steps in groupby(_as_seen(standings, call), lambda each: (each.author, each.run)):
            for place in _places(list(steps), request.best):
                by_identity[place[0].identity].append(place)
                yield place[0].score_id

    chosen = resources.store.runs.ranked(dataset, choose)
    call.reserve(_STEP_BYTES * len(chosen))
    response = pb.GetLeaderboardResponse()
    for places in sorted(by_identity.values(), key=len, reverse=True):
        ranking = response.rankings.add()
        for standing, trend, count in sorted(places, key=lambda place: -(place[0].value or 0)):
            run = ranking.runs.add(author=standing.author, name=standing.run, step_count=count, trend=trend)
            _fill_step(run.steps.add(), chosen[standing.score_id], call)
        leader = ranking.runs[0].steps[0]
        ranking.definition, ranking.coverage = leader.definition, leader.coverage
        ranking.identity.CopyFrom(leader.summary.identity)
    return response


def _as_seen(standings: list[Standing], call: Call) -> Iterable[Standing]:
    """A member's ranking goes by the rounded scores, or its order would tell the hidden digits."""
    if call.caller.is_admin:
        return standings
    return (
        each._replace(value=round(each.value, DECIMALS)) if each.sealed and each.value else each for each in standings
    )


def _places(steps: list[Standing], best: bool) -> Iterator[tuple[Standing, list[float], int]]:
    """For each ranking that a run stands in: the step that counts, the run's trend there, and its number of steps."""
    count = len({each.step for each in steps})
    for identity in dict.fromkeys(each.identity for each in steps):
        own = [each for each in steps if each.identity == identity and each.value is not None]
        if own and (best or own[-1].step == steps[-1].step):
            ranked = max(own, key=lambda each: each.value or 0) if best else own[-1]
            yield ranked, [each.value or 0 for each in own[-_TREND_STEPS:]], count


def _fill_step(message: pb.Step, summarised: Summarised, call: Call) -> None:
    step, summary = summarised.step, message.summary
    if step.sealed and not call.caller.is_admin:
        sealing.copy_summary(Summary.FromString(summarised.summary), summary, step.dataset)
    else:
        summary.MergeFromString(summarised.summary)
        message.dataset_digest = step.dataset_digest
    message.step, message.time, message.dataset = step.step, step.time, step.dataset
    message.sealed, message.superseded = bool(step.sealed), bool(step.superseded)
    message.figure, message.definition, message.coverage = summary.ranked_by, summary.definition, summary.coverage
    if (score := summaries.score(summary)) is not None:
        message.score = score
