"""A retrieval call, from its options and arrays to its result."""

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import enums
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.executors.work import Work
from scorewire_server.kinds.retrieval import dataset, summary
from scorewire_server.kinds.retrieval import result as retrieval_result
from scorewire_server.kinds.retrieval.limits import MAX_CUTOFFS, MAX_RANKS, MAX_SHARED_LABELS
from scorewire_server.kinds.retrieval.upload import SIDES, Arrays, Upload
from scorewire_server.metrics.retrieval.blocks import Runner
from scorewire_server.metrics.retrieval.hamming import ranker
from scorewire_server.metrics.retrieval.scores import Scores
from scorewire_server.metrics.retrieval.settings import Settings, default_ranks
from scorewire_server.metrics.retrieval.truth import Labels, Removal, Truth
from scorewire_server.service import checks, resampling
from scorewire_server.service.kinds import Context

PROTOCOL_NAMES = ()

_CHOICES = {
    "ties": pb.Ties,
    "ap_divisor": pb.ApDivisor,
    "skip": pb.Skip,
    "radius_average": pb.RadiusAverage,
    "gain": pb.Gain,
}
_BYTES_PER_VALUE = 40  # a number in an array, in a list, in a message and on the wire


def warm() -> None:
    codes, labels = np.zeros((2, 1), np.uint8), np.zeros(2, np.int32)
    ranker.score(codes, codes, 1, Truth(2, 2, Labels(labels, labels)), Settings([1], np.array([1]), True), Runner())


class Evaluation:
    def __init__(self, options: pb.RetrievalOptions, context: Context) -> None:
        self._options, self._context, self._call, self._dataset = options, context, context.call, context.dataset
        self._choices = {field: enums.name_of(enum, getattr(options, field)) for field, enum in _CHOICES.items()}
        _check_options(options, self._choices)
        has_bootstrap = options.HasField("bootstrap")
        self._resampling = resampling.settings_of(options.bootstrap, self._call) if has_bootstrap else None
        self._per_query = options.per_query or context.is_recorded
        self._upload = Upload(self._call)

    def add(self, arrays: pb.RetrievalArrays) -> None:
        self._upload.add(arrays)

    def finish(self, commit: pb.RetrievalCommit | None, result: pb.RetrievalResult) -> None:
        arrays = self._complete(self._upload.finish(commit))
        settings, scores = self._score(arrays)
        result.name = self._options.name
        result.notes.extend(arrays.notes)
        retrieval_result.fill(result, arrays, settings, scores, self._resampling, self._options.leave_one_out)
        summary.add(result, retrieval_result.labels_digest(arrays))
        if self._per_query:
            retrieval_result.add_per_query(result, scores)

    def trim(self, result: pb.RetrievalResult) -> None:
        if not self._options.per_query:
            retrieval_result.remove_per_query(result)

    def _complete(self, arrays: Arrays) -> Arrays:
        """Add what the data set or leave-one-out supplies, and check that the four arrays fit."""
        arrays.require("query_codes")
        if self._dataset:
            dataset.supply(self._dataset, arrays, self._options.leave_one_out, self._call)
        arrays.require("query_labels")
        if self._options.leave_one_out:
            _make_queries_the_gallery(arrays)
        arrays.require("gallery_codes", "gallery_labels")
        for side in SIDES:
            arrays.check_rows(f"{side}_codes", f"{side}_labels", "the data set's " if self._dataset else "")
        arrays.check_widths("codes")
        arrays.check_widths("labels")
        if not self._options.leave_one_out and _queries_are_the_gallery(arrays):
            arrays.notes.append("the queries are the gallery, so each finds itself; `leave_one_out=True` prevents that")
        if not self._dataset:
            arrays.settle_negative_labels(self._options.negative_labels)
        return arrays

    def _score(self, arrays: Arrays) -> tuple[Settings, Scores]:
        options, values = self._options, arrays.values
        length = len(values["gallery_codes"]) - options.leave_one_out
        if options.graded and arrays.widths["query_labels"]:
            most = int(np.bitwise_count(values["query_labels"]).sum(axis=1).max())
            limits.check("labels of one query, with graded figures", most, MAX_SHARED_LABELS)
        cutoffs = [length if k < 0 else min(k, length) for k in options.top_k or [-1]]
        rank_count = length if options.all_ranks else len(options.ranks)
        limits.check("ranks", rank_count, MAX_RANKS)
        figures = 7 * len(cutoffs) * len(values["query_codes"])
        self._call.reserve(
            figures * (_BYTES_PER_VALUE if self._per_query else 8)
            + 3 * rank_count * _BYTES_PER_VALUE
            + 32 * max(cutoffs) * options.graded
            # The kernel's layout pads the gallery to 512 rows.
            + 64 * (arrays.widths["gallery_codes"] + arrays.widths["gallery_labels"])
        )
        ranks = _ranks(options, length, arrays.notes)
        settings = Settings(
            cutoffs,
            ranks,
            curves=not options.no_curves,
            graded=options.graded,
            **self._choices,
        )
        codes, labels = ([values[f"{side}_{kind}"] for side in SIDES] for kind in ("codes", "labels"))
        truth = Truth(len(codes[0]), len(codes[1]), Labels(*labels), Removal(options.leave_one_out))
        call, resources = self._call, self._context.resources
        runner = Runner(lambda batch: resources.run(Work(*batch), call), call.reserve, call.report)
        return settings, ranker.score(codes[0], codes[1], arrays.widths["query_codes"], truth, settings, runner)


def _check_options(options: pb.RetrievalOptions, choices: dict[str, str]) -> None:
    checks.name("the method's name", options.name)
    limits.check("cut-offs", len(options.top_k), MAX_CUTOFFS)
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
