"""Recorded runs: recording, reading, ranking and removing them."""

import hashlib
import json
from collections import defaultdict

from scorewire.v1 import common_pb2, retrieval_pb2, tracking_pb2
from scorewire.v1 import store_pb2 as pb
from scorewire_server import limits
from scorewire_server.service import checks, comparison
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources
from scorewire_server.store.records import Dataset, Step, now

_MAX_RESULT_BYTES = 900 << 20  # SQLite holds a billion bytes in a row


class Recorder:
    """Made before any computing, so that a missing store or a step that is taken costs nothing."""

    def __init__(self, resources: Resources, record: common_pb2.Record, call: Call) -> None:
        self._runs, self._record, self._call = resources.store.runs, record, call
        self._write = call.write(record.request_id)
        checks.stored_name("a run's name", record.run)
        if not record.replace:
            self._runs.check_free(record.run, record.step, self._write)

    def record(
        self, result: retrieval_pb2.RetrievalResult | tracking_pb2.TrackingResult, dataset: Dataset | None
    ) -> None:
        if isinstance(result, retrieval_pb2.RetrievalResult):
            kind, figure, score = "retrieval", "map", result.map if result.HasField("map") else None
            definition, digest = comparison.map_definition(result), result.labels_digest
            coverage = f"{result.queries:,} queries x {result.gallery:,} items, {result.bits} bits"
        else:
            kind, figure, tracker = "tracking", result.definition.success_figure, result.trackers[0]
            score, definition, digest = getattr(tracker, figure), f"{result.protocol}: {result.definition.text}", ""
            coverage = _coverage(tracker)
        source = (dataset.name, dataset.digest) if dataset else ("", digest)
        key = (self._call.caller.name, self._record.run, self._record.step)
        data = result.SerializeToString()
        limits.check("bytes in a recorded result", len(data), _MAX_RESULT_BYTES)
        self._call.check()
        step = Step(*key, now(), figure, score, definition, coverage, *source, kind)
        self._runs.record(step, data, self._record.replace, self._write)


def _coverage(tracker: tracking_pb2.TrackingScores) -> str:
    evaluation, frames = comparison.coverage(tracker)
    digest = hashlib.sha256(json.dumps(frames).encode()).hexdigest()[:12]
    incomplete = any(count.rule in ("result_short", "sequence_missing") for count in tracker.rules)
    return f"{evaluation} on {len(frames):,} sequences (set {digest}){', incomplete' if incomplete else ''}"


def list_all(resources: Resources, request: pb.ListRunsRequest, call: Call) -> pb.ListRunsResponse:
    steps = resources.store.runs.last_steps()
    return pb.ListRunsResponse(
        runs=(_run([step], count) for step, count in steps if request.dataset in ("", step.dataset))
    )


def get(resources: Resources, request: pb.GetRunRequest, call: Call) -> pb.GetRunResponse:
    number = request.step if request.HasField("step") else None
    steps, step, data = resources.store.runs.get(request.run, call.caller.name, number)
    call.reserve(3 * len(data))
    response = pb.GetRunResponse(run=_run(steps, len(steps)), step=_step(step))
    getattr(response, step.kind).MergeFromString(data)
    return response


def remove(resources: Resources, request: pb.RemoveRunRequest, call: Call) -> pb.RemoveRunResponse:
    def may_remove(author: str) -> None:
        if author != call.caller.name:
            call.caller.require_admin(f"remove a run of {author!r}")

    resources.store.runs.remove(request.run, call.write(request.request_id), may_remove)
    return pb.RemoveRunResponse()


def leaderboard(resources: Resources, request: pb.GetLeaderboardRequest, call: Call) -> pb.GetLeaderboardResponse:
    dataset = resources.store.datasets.get(request.dataset)
    groups = defaultdict(list)
    for step, count in resources.store.runs.last_steps(dataset):
        if step.score is not None:
            groups[step.definition, step.coverage].append(_run([step], count))
    response = pb.GetLeaderboardResponse()
    for (definition, coverage), members in sorted(groups.items(), key=lambda group: -len(group[1])):
        members.sort(key=lambda run: -run.steps[0].score)
        response.rankings.add(definition=definition, coverage=coverage, runs=members)
    return response


def _step(step: Step) -> pb.Step:
    return pb.Step(**{field.name: getattr(step, field.name) for field in pb.Step.DESCRIPTOR.fields})


def _run(steps: list[Step], count: int) -> pb.Run:
    return pb.Run(author=steps[0].author, name=steps[0].run, steps=map(_step, steps), step_count=count)
