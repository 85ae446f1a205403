"""Stored labels or qrels, with whatever else does not change between calls: cameras, ids, names, a gallery, rules."""

from typing import TYPE_CHECKING, Any

import numpy as np

from scorewire.codec import enums
from scorewire.v1 import retrieval_pb2, store_pb2
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval import matching, protocols, relevance, rules
from scorewire_server.kinds.retrieval.arrays import LISTS, Arrays, Reserve, count
from scorewire_server.kinds.retrieval.upload import MATRICES, SIDES, Sent, Upload, plain_name
from scorewire_server.service.call import Call
from scorewire_server.service.kinds import Contents

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

PARTS = ("arrays", "retrieval_commit")

_OF_A_CALL = (*MATRICES, "matrix_rows", "query_codes", "query_embeddings", "query_run")
_GALLERIES = ("gallery_codes", "gallery_embeddings")
# A data set may leave the choice to each call, and is then checked under one that suits it.
_NEED_A_PROTOCOL = {"easy": "revisitop-medium", "query_cameras": "fast-reid"}
_FORMAT_1_RULES = {"negative_labels": "unlabelled"}  # any other meaning was settled before the labels were stored
_EXTRAS = {
    "qrels": "qrels",
    "easy": "a gnd",
    "query_cameras": "cameras",
    "gallery_names": "names",
    "gallery_ids": "ids",
}


class Builder:
    def __init__(self, header: store_pb2.DatasetHeader, call: Call) -> None:
        self._call, self._upload, self._is_sealed = call, Upload(call), header.HasField("sealing")
        for field, _ in header.retrieval.ListFields():
            if field.name not in rules.OPTIONS:
                raise InvalidInput(f"a data set stores rules, and `{field.name}` belongs to a call")
        self._rules = rules.given(header.retrieval)
        if header.protocol:
            self._rules["protocol"] = protocols.canonical(header.protocol)
        if header.negative_labels:
            self._rules["negative_labels"] = enums.name_of(retrieval_pb2.NegativeLabels, header.negative_labels)
        rules.settle({}, self._rules)

    def add(self, arrays: retrieval_pb2.RetrievalArrays) -> None:
        for field, part in arrays.ListFields():
            if field.name in _OF_A_CALL or field.name.startswith("reverse_"):
                raise InvalidInput(f"a data set holds no {field.name.replace('_', ' ')}: each call brings its own")
            self._upload.add(field.name, part)

    def finish(self, commit: retrieval_pb2.RetrievalCommit) -> Contents:
        self._upload.check_commit(commit, 0)
        sent, _ = self._upload.finish()
        arrays = Arrays.of(sent, self._call.reserve)
        if not arrays.size("gallery") and rules.settle({}, self._rules).toolkit.is_own_gallery:
            self._rules["leave_one_out"] = True
        description: dict[str, Any] = {"widths": sent.widths, "rows": sent.rows, "rules": self._rules}
        description["sizes"] = self._check(arrays)
        description["bytes"] = {key: array.nbytes for key, array in sent.arrays.items()}
        if "protocol" in self._rules:
            description["protocol"] = self._rules["protocol"]
        return description, sent.arrays

    def _check(self, arrays: Arrays) -> list[int]:
        """Refuse now what would fail in every call. Returns the numbers of queries and items; 0 if calls tell."""
        stored, reserve = self._rules, self._call.reserve
        if not self._is_sealed and (suited := [name for array, name in _NEED_A_PROTOCOL.items() if array in arrays]):
            stored = {"protocol": suited[0]} | stored
        settled = rules.settle({}, stored)
        if all(name in arrays for name in _GALLERIES):
            raise InvalidInput("a data set holds `gallery_codes` or `gallery_embeddings`, not both")
        if "gallery_embeddings" in arrays and not np.isfinite(sums := arrays["gallery_embeddings"].sum(axis=1)).all():
            row = np.isfinite(sums).argmin()
            raise InvalidInput(f"gallery_embeddings has a NaN or an infinity in row {row} (counting from 0)")
        for side, repeats in matching.arrange(arrays, None, settled.leave_one_out, reserve).items():
            is_checked = side == "gallery" and any(name in arrays for name in _GALLERIES)
            if repeats and not is_checked and len(repeats.rows) >= repeats.items:
                raise repeats.refusal()
        if settled.leave_one_out:
            matching.make_queries_the_gallery(arrays)
        sizes = [arrays.size(side) for side in SIDES]
        if "qrels" in arrays and not all(arrays.keys(side, "ids", "names") for side in SIDES):
            if self._is_sealed:
                raise InvalidInput("a sealed data set with `qrels` needs `query_ids` and `gallery_ids`, or their names")
            return sizes  # each call brings its ids
        if "easy" in arrays:
            if self._is_sealed and not sizes[1]:
                raise InvalidInput("a sealed data set must fix its gallery: add `gallery_names`, one for each item")
            last = max(int(arrays[name].values.max(initial=0)) for name in LISTS if name in arrays)
            sizes[0] = sizes[0] or count(arrays["easy"])
            for side, size in zip(SIDES, (sizes[0], sizes[1] or last + 1), strict=True):
                arrays.values[f"{side}_rows"] = np.broadcast_to(0, size)
        relevance.judge(arrays, settled, reserve)
        if settled.both_directions:
            relevance.judge(arrays.reversed(), settled, reserve)
        return sizes


def describe(description: dict[str, Any], message: store_pb2.Dataset) -> None:
    rows, widths = description["rows"], description["widths"]
    message.queries, message.gallery = description.get("sizes") or (rows["query_labels"], rows["gallery_labels"])
    message.protocol = description.get("protocol", "")
    contents = message.retrieval
    contents.arrays.extend(sorted(map(plain_name, rows)))
    contents.rules.update({name: rules.spelt(value) for name, value in description.get("rules", {}).items()})
    parts = [
        f"{size:,} {what}" for what, size in (("queries", message.queries), ("gallery items", message.gallery)) if size
    ]
    if "gallery_codes" in widths:
        message.bits = widths["gallery_codes"]
        parts.append(f"{message.bits}-bit gallery codes")
    if "gallery_embeddings" in widths:
        contents.dims = widths["gallery_embeddings"]
        parts.append(f"{contents.dims}-dim gallery embeddings")
    parts += [words for name, words in _EXTRAS.items() if name in contents.arrays]
    message.contents = ", ".join([*parts, *[f"protocol {message.protocol}"] * bool(message.protocol)])


def stored_rules(dataset: Stored | None) -> dict[str, Any]:
    return dataset.description.get("rules", _FORMAT_1_RULES) if dataset else {}


def load(dataset: Stored, galleries: tuple[str, ...], reserve: Reserve) -> Arrays:
    """Of the gallery's codes and embeddings, only those named are read."""
    widths = dataset.description["widths"]
    rows = {
        name: size for name, size in dataset.description["rows"].items() if name not in {*_GALLERIES} - {*galleries}
    }
    pieces = dataset.description.get("bytes") or {name: 3 * rows[name] * (widths[name] // 8 + 4) for name in rows}
    wanted = {key: size for key, size in pieces.items() if key.partition(".")[0] in rows}
    reserve(sum(wanted.values()))
    return Arrays.of(Sent({key: dataset.array(key) for key in wanted}, rows, widths), reserve)
