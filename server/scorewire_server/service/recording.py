"""Keeping a call's result as a step. Each class is made before any computing, so that a refusal costs nothing."""

from typing import Any

from scorewire.v1 import common_pb2
from scorewire_server.errors import InvalidInput, PermissionDenied
from scorewire_server.service import checks, summaries
from scorewire_server.service.call import Call
from scorewire_server.service.kinds import Kind
from scorewire_server.service.resources import Resources
from scorewire_server.store.records import Dataset, Step, now

_UNNAMED_RUN = "submissions"


class Recorder:
    def __init__(
        self, resources: Resources, kind: Kind, record: common_pb2.Record, dataset: Dataset | None, call: Call
    ) -> None:
        self._runs, self._kind, self._replace, self._call = resources.store.runs, kind, record.replace, call
        self._write = call.write(record.request_id)
        self._step = _step(record.run, record.step, kind, dataset, call)
        if not record.replace:
            self._runs.check_free(self._step, self._write)

    def record(self, result: Any) -> None:
        """Several trackers become one run each."""
        parts, steps = self._kind.summary.split(result), []
        for name, part in parts.items():
            summaries.label(part, result.tags)
            run = self._step.run if len(parts) == 1 else checks.stored_name("a run's name", f"{self._step.run}/{name}")
            digest = self._step.dataset_digest or part.identity.truth
            steps.append(
                (self._step._replace(run=run, time=now(), dataset_digest=digest), summaries.for_the_store(part))
            )
        self._call.check()
        self._runs.record(steps, self._replace, self._write)


class Submission:
    """A member's call on a sealed data set, which is always recorded and counted."""

    def __init__(self, resources: Resources, kind: Kind, options: Any, dataset: Dataset, call: Call) -> None:
        assert dataset.sealing
        record = options.record
        if record.replace:
            raise PermissionDenied(f"the data set {dataset.name!r} is sealed, so a submission cannot replace another")
        self.dataset_name = dataset.name
        self._runs, self._kind, self._sealing, self._call = resources.store.runs, kind, dataset.sealing, call
        self._write = call.write(record.request_id or options.request_id)
        self._numbered = bool(record.step)
        self._step = _step(record.run if options.HasField("record") else _UNNAMED_RUN, record.step, kind, dataset, call)
        self._runs.check_quota(self._step, self._sealing, self._write)
        if self._numbered:
            self._runs.check_free(self._step, self._write)

    def submit(self, result: Any, input_digest: str) -> int:
        """Returns the submissions left today."""
        if len(self._kind.summary.split(result)) != 1:
            raise InvalidInput(f"the data set {self.dataset_name!r} is sealed, so a call scores one tracker on it")
        self._call.check()
        step, recorded = self._step._replace(time=now()), summaries.for_the_store(result)
        return self._runs.submit(step, self._numbered, recorded, self._sealing, input_digest, self._write)


def _step(run: str, number: int, kind: Kind, dataset: Dataset | None, call: Call) -> Step:
    source = (dataset.name, dataset.digest, bool(dataset.sealing)) if dataset else ("", "", False)
    return Step(call.caller.name, checks.stored_name("a run's name", run), number, now(), kind.name, *source)
