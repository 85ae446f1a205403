"""A retrieval call, from its options and arrays to its result."""

from collections.abc import Generator, Iterator
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import enums
from scorewire.v1 import evaluation_pb2
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.retrieval import layout
from scorewire_server.metrics.retrieval.figures import Sums
from scorewire_server.metrics.retrieval.job import Job, Settings, default_ranks
from scorewire_server.service import checks, comparison, datasets, retrieval_result, runs
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources
from scorewire_server.service.retrieval_upload import SIDES, Arrays, Upload

_CHOICES = {
    "ties": pb.Ties,
    "ap_divisor": pb.ApDivisor,
    "skip": pb.Skip,
    "radius_average": pb.RadiusAverage,
    "gain": pb.Gain,
}
_BYTES_PER_VALUE = 40  # a number in an array, in a list, in a message and on the wire


def evaluate(
    resources: Resources, request: evaluation_pb2.EvaluateRetrievalRequest, call: Call
) -> evaluation_pb2.EvaluateRetrievalResponse:
    evaluation, response = Evaluation(resources, request.options, call), evaluation_pb2.EvaluateRetrievalResponse()
    evaluation.upload.add(request.arrays)
    evaluation.finish(None, response.result)
    return response


class Stream:
    def __init__(self, resources: Resources, call: Call) -> None:
        self.finished = False
        self._resources, self._call = resources, call
        self._evaluation: Evaluation | None = None

    def feed(self, request: evaluation_pb2.StreamRetrievalRequest) -> evaluation_pb2.StreamRetrievalResponse | None:
        part = checks.part_of(request, "options", self._evaluation is not None)
        if self._evaluation is None:
            self._evaluation = Evaluation(self._resources, request.options, self._call)
        elif part == "arrays":
            self._evaluation.upload.add(request.arrays)
        else:
            response = evaluation_pb2.StreamRetrievalResponse()
            self._evaluation.finish(request.commit, response.result)
            self.finished = True
            return response
        return None


class Evaluation:
    """Whatever the options alone can show to be wrong is refused before any array is read."""

    def __init__(self, resources: Resources, options: pb.RetrievalOptions, call: Call) -> None:
        self._resources, self._options, self._call = resources, options, call
        self._choices = {field: enums.name_of(enum, getattr(options, field)) for field, enum in _CHOICES.items()}
        _check_options(options, self._choices)
        self._notes = checks.notes(options.notes)
        self._resampling = comparison.resampling(options.bootstrap, call) if options.HasField("bootstrap") else None
        self._recorder = runs.Recorder(resources, options.record, call) if options.HasField("record") else None
        self._dataset = datasets.find(resources, options.dataset, "retrieval") if options.dataset else None
        self.upload = Upload(call)

    def finish(self, commit: pb.RetrievalCommit | None, result: pb.RetrievalResult) -> None:
        options = self._options
        arrays = self._complete(self.upload.finish(commit))
        job = self._job(arrays)
        with closing(self._resources.run(job, self._call)) as blocks:
            scores = job.combine(self._reported(blocks, len(job.queries.codes)))
        result.name = options.name
        result.notes.extend(self._notes + arrays.notes)
        retrieval_result.fill(result, arrays, job.settings, scores, self._resampling)
        if options.per_query or self._recorder:
            retrieval_result.add_per_query(result, arrays, scores)
        if self._recorder:
            self._recorder.record(result, self._dataset)
            if not options.per_query:
                retrieval_result.remove_per_query(result)

    def _complete(self, arrays: Arrays) -> Arrays:
        """Add what the data set or leave-one-out supplies, and check that the four arrays fit."""
        arrays.require("query_codes")
        if self._dataset:
            datasets.supply_retrieval(self._resources, self._dataset, arrays, self._options.leave_one_out, self._call)
        arrays.require("query_labels")
        if self._options.leave_one_out:
            _make_queries_the_gallery(arrays)
        arrays.require("gallery_codes", "gallery_labels")
        for side in SIDES:
            arrays.check_rows(f"{side}_codes", f"{side}_labels", "the data set's " if self._dataset else "")
        arrays.check_widths("codes")
        arrays.check_widths("labels")
        if not self._options.leave_one_out and _queries_are_the_gallery(arrays):
            arrays.notes.append("the queries are the gallery, so each finds itself; --leave-one-out prevents that")
        if not self._dataset:
            arrays.settle_negative_labels(self._options.negative_labels)
        return arrays

    def _job(self, arrays: Arrays) -> Job:
        options, values = self._options, arrays.values
        length = len(values["gallery_codes"]) - options.leave_one_out
        if options.graded and arrays.widths["query_labels"]:
            most = int(np.bitwise_count(values["query_labels"]).sum(axis=1).max())
            limits.check("labels of one query, with graded figures", most, limits.MAX_SHARED_LABELS)
        cutoffs = [length if k < 0 else min(k, length) for k in options.top_k or [-1]]
        rank_count = length if options.all_ranks else len(options.ranks)
        limits.check("ranks", rank_count, limits.MAX_RANKS)
        figures = 7 * len(cutoffs) * len(values["query_codes"])
        self._call.reserve(
            figures * (_BYTES_PER_VALUE if options.per_query or self._recorder else 8)
            + 3 * rank_count * _BYTES_PER_VALUE
            + 32 * max(cutoffs) * options.graded
            # The kernel's layout pads the gallery to 512 rows.
            + 64 * (arrays.widths["gallery_codes"] + arrays.widths["gallery_labels"])
        )
        ranks = _ranks(options, length, arrays.notes)
        settings = Settings(
            cutoffs,
            ranks,
            by_radius=not options.no_curves,
            graded=options.graded,
            leave_one_out=options.leave_one_out,
            **self._choices,
        )
        codes, labels = ([values[f"{side}_{kind}"] for side in SIDES] for kind in ("codes", "labels"))
        return Job(*layout.arrange(codes[0], codes[1], arrays.widths["query_codes"], labels[0], labels[1]), settings)

    def _reported(self, blocks: Generator[Sums, None, None], total: int) -> Iterator[Sums]:
        done = 0
        for block in blocks:
            done += len(block.relevant)
            self._call.report(done, total)
            yield block


def _check_options(options: pb.RetrievalOptions, choices: dict[str, str]) -> None:
    checks.name("the method's name", options.name)
    limits.check("cut-offs", len(options.top_k), limits.MAX_CUTOFFS)
    for k in options.top_k:
        if k == 0 or k < -1:
            raise InvalidInput(f"top_k must be positive, or -1 for the whole gallery, not {k}")
    if 0 in options.ranks:
        raise InvalidInput("ranks count from 1, so 0 is not one")
    if choices["skip"] == "no_hit" and choices["ties"] != "index":
        raise InvalidInput("leaving out queries with no hit is defined for index ties only")


def _ranks(options: pb.RetrievalOptions, length: int, notes: list[str]) -> NDArray[np.int64]:
    if options.all_ranks:
        return np.arange(1, length + 1)
    if not options.ranks:
        return np.empty(0, np.int64) if options.no_curves else default_ranks(length)
    ranks = np.array(options.ranks, np.int64)
    if beyond := np.count_nonzero(ranks > length):
        notes.append(f"{beyond:,} of the ranks lie beyond the last, and were taken as {length:,}")
    return np.unique(np.minimum(ranks, length))


def _queries_are_the_gallery(arrays: Arrays) -> bool:
    pairs = ((arrays.values[f"query_{kind}"], arrays.values[f"gallery_{kind}"]) for kind in ("codes", "labels"))
    return all(np.array_equal(*pair) for pair in pairs)


def _make_queries_the_gallery(arrays: Arrays) -> None:
    for kind in ("codes", "labels"):
        query, gallery = f"query_{kind}", f"gallery_{kind}"
        if gallery not in arrays.values:
            arrays.take(gallery, arrays, query)
        arrays.check_rows(query, gallery, "with leave-one-out they are the same items, and ")
    # The codes may differ, as in cross-modal retrieval; the labels may not.
    if not np.array_equal(arrays.values["query_labels"], arrays.values["gallery_labels"]):
        raise InvalidInput("with leave-one-out the queries are the gallery, but query_labels and gallery_labels differ")
    if len(arrays.values["query_codes"]) < 2:
        raise InvalidInput("leave-one-out needs at least two rows in query_codes")
