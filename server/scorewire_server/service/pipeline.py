"""What every evaluation goes through, whatever its kind and however it is called: its data set, recording, sealing."""

import hashlib
from typing import Any

from scorewire.codec.services import METHODS
from scorewire_server.service import checks, datasets, sealing, summaries
from scorewire_server.service.call import Call
from scorewire_server.service.kinds import Context, Kind
from scorewire_server.service.recording import Recorder, Submission
from scorewire_server.service.resources import Resources


class Pipeline:
    def __init__(self, kind: Kind, resources: Resources, options: Any, call: Call) -> None:
        """Whatever the options alone can show to be wrong is refused here, before any array is read."""
        self._kind, self._tags, self._notes = kind, checks.tags(options.tags), checks.notes(options.notes)
        dataset = datasets.find(resources, options.dataset, kind, call) if options.dataset else None
        self._recorder: Recorder | None = None
        self._submission: Submission | None = None
        if dataset and dataset.sealing and not call.caller.is_admin:
            sealing.check_options(kind, options, dataset)
            self._submission = Submission(resources, kind, options, dataset, call)
            self._input = hashlib.sha256(options.SerializeToString(deterministic=True))
        elif options.HasField("record"):
            self._recorder = Recorder(resources, kind, options.record, dataset, call)
        stored = resources.store.datasets.open(dataset) if dataset else None
        context = Context(resources, call, stored, bool(self._recorder or self._submission), bool(self._submission))
        self._evaluation = kind.evaluation.Evaluation(options, context)

    def add(self, part: Any) -> None:
        if self._submission:
            self._input.update(hashlib.sha256(part.SerializeToString(deterministic=True)).digest())
        self._evaluation.add(part)

    def running(self, result: Any) -> None:
        if self._submission:
            result.notes.append("a sealed data set gives no running scores")
        else:
            result.SetInParent()
            result.notes.extend(self._notes)
            self._evaluation.running(result)

    def finish(self, commit: Any, result: Any) -> None:
        if self._submission:
            whole = self._kind.new_result()
            self._score(commit, whole)
            left = self._submission.submit(whole, self._input.hexdigest())
            sealing.copy_result(self._kind, whole, result, self._submission.dataset_name)
            result.notes.append(f"submissions left today: {left}")
            return
        self._score(commit, result)
        if self._recorder:
            self._recorder.record(result)
            self._evaluation.trim(result)

    def _score(self, commit: Any, result: Any) -> None:
        result.notes.extend(self._notes)
        self._evaluation.finish(commit, result)
        result.notes.extend(result.warnings)
        summaries.label(result, self._tags)


def evaluate(kind: Kind, resources: Resources, request: Any, call: Call) -> Any:
    """A unary call, whose request has its options and then one part of data."""
    pipeline = Pipeline(kind, resources, request.options, call)
    pipeline.add(getattr(request, request.DESCRIPTOR.fields_by_number[2].name))
    response = METHODS[f"Evaluate{kind.name.title()}"].response()
    pipeline.finish(None, response.result)
    return response


class Stream:
    def __init__(self, kind: Kind, resources: Resources, call: Call) -> None:
        self.finished = False
        self._kind, self._resources, self._call = kind, resources, call
        self._response_type = METHODS[f"Stream{kind.name.title()}"].response
        self._pipeline: Pipeline | None = None

    def feed(self, request: Any) -> Any:
        part = checks.part_of(request, "options", self._pipeline is not None)
        response = self._response_type()
        if self._pipeline is None:
            self._pipeline = Pipeline(self._kind, self._resources, request.options, self._call)
        elif part == "running":
            self._pipeline.running(response.running)
        elif part == "commit":
            self._pipeline.finish(request.commit, response.result)
            self.finished = True
        else:
            self._pipeline.add(getattr(request, part))
        return response if response.WhichOneof("part") else None
