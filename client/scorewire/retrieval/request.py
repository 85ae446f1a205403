"""A call's arrays as the parts of an upload."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from scorewire import values
from scorewire.codec import arrays as codec
from scorewire.codec import matrices, texts
from scorewire.codec.chunks import PART_BYTES
from scorewire.codec.loans import Lender
from scorewire.errors import InputError
from scorewire.retrieval import codes, labels, qrels
from scorewire.retrieval.matrices import Matrix, checked_shape
from scorewire.retrieval.options import StoredArrays
from scorewire.v1 import retrieval_pb2 as pb

_SIDES = ("query", "gallery")
_MATRICES = ("scores", "distances")
_RANKED_SIDES = (*_SIDES, "reverse_query", "reverse_gallery")


class _Array(NamedTuple):
    name: str
    rows: Any
    """An array or a list."""
    write: Callable[[Any, Any], None]
    bytes: int


class Upload:
    """Everything but a matrix is checked and put in the wire's form at once. Embeddings are not copied."""

    def __init__(self, options: StoredArrays) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._arrays: list[_Array] = []
        self._given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        if isinstance(self._given.get("distances"), Mapping):
            raise InputError("in a run the highest score comes first: pass it as `scores`, not as `distances`")
        if is_run := isinstance(self._given.get("scores"), Mapping):
            self._add_run(self._given.pop("scores"))
        for name, value in self._of("codes", _RANKED_SIDES).items():
            prepared = codes.prepare(name, value, options)
            self._add(name, prepared.packed, functools.partial(codec.write_codes, length=prepared.length))
            self.notes += prepared.notes
            self.warnings += prepared.warnings
        for name, value in self._of("embeddings", _RANKED_SIDES).items():
            embeddings = values.numbers(name, value)
            checked_shape(name, embeddings.shape, "items x dims")
            self._add(name, embeddings, matrices.write)
        self._matrix = self._find_matrix()
        self._add_items(options.get("negative_labels"))
        is_floats = is_run or self._matrix or self._of("embeddings", _RANKED_SIDES)
        for form in self._given.keys() & {"threshold", "packed", "bits"} if is_floats else ():
            raise InputError(f"`{form}` is for codes, not for embeddings or a matrix")

    @property
    def has_matrix(self) -> bool:
        return self._matrix is not None

    @property
    def is_small(self) -> bool:
        """It fits in one message."""
        if self._matrix and self._matrix.is_iterator:
            return False
        matrix_bytes = 16 * self._matrix.rows * self._matrix.columns if self._matrix else 0
        return matrix_bytes + sum(array.bytes for array in self._arrays) <= PART_BYTES

    def keep_a_copy(self) -> None:
        """Afterwards the caller may change its arrays."""
        self._arrays = [array._replace(rows=array.rows.copy()) for array in self._arrays]
        if self._matrix:
            self._matrix.keep_a_copy()

    def fill(self, message: pb.RetrievalArrays, both_directions: bool) -> None:
        """Everything in one message."""
        for name, rows, write, _ in self._arrays:
            write(getattr(message, name), rows)
        for name, blocks in self._matrices(both_directions):
            matrices.write(getattr(message, name), np.concatenate(list(blocks)))

    def parts(self, request_type: Any, lend: bool, both_directions: bool = False) -> Iterator[Any]:
        """Messages of a type that has an `arrays` field. With `lend`, each must be read before the next is made."""
        if self._matrix and not self._matrix.is_iterator:
            yield request_type(arrays={"matrix_rows": self._matrix.rows})
        blocks = (
            _Array(name, block, matrices.write, block.nbytes)
            for name, each in self._matrices(both_directions)
            for block in each
        )
        for name, rows, write, size in itertools.chain(self._arrays, blocks):
            if lend and write is matrices.write and len(rows):
                request, lender = request_type(), Lender()
                matrices.write(getattr(request.arrays, name), rows, lender)
                yield request
                continue
            step = max(1, PART_BYTES * len(rows) // max(size, 4 * len(rows)))
            for start in range(0, len(rows), step):
                request = request_type()
                write(getattr(request.arrays, name), rows[start : start + step])
                yield request

    def commit(self) -> pb.RetrievalCommit:
        """It follows the parts, which count the rows of an iterator."""
        commit = pb.RetrievalCommit(query_rows=self._matrix.rows if self._matrix else 0)
        for name, rows, _, _ in self._arrays:
            side = name.removeprefix("reverse_").partition("_")[0]
            if name == "qrels":
                commit.judgements = len(rows)
            elif side in _SIDES:
                setattr(commit, f"{side}_rows", len(rows))
        return commit

    def _of(self, content: str, sides: tuple[str, ...] = _SIDES) -> dict[str, Any]:
        return {name: self._given[name] for name in (f"{side}_{content}" for side in sides) if name in self._given}

    def _add(self, name: str, rows: Any, write: Callable[[Any, Any], None]) -> None:
        self._arrays.append(_Array(name, rows, write, rows.nbytes))

    def _add_texts(self, name: str, rows: list[str]) -> None:
        self._arrays.append(_Array(name, rows, functools.partial(texts.write, name), sum(map(len, rows)) + len(rows)))

    def _add_lists(self, lists: dict[str, list[list[int]]]) -> None:
        for name, rows in lists.items():
            if not rows:
                raise InputError(f"{name} is empty")
            self._arrays.append(_Array(name, rows, _write_lists, 4 * (len(rows) + sum(map(len, rows)))))

    def _add_run(self, run: Mapping[Any, Any]) -> None:
        if self._of("ids") or self._of("labels"):
            raise InputError("a run in `scores` has its own ids, so it takes no other ids or labels")
        rows, self._given["query_ids"] = qrels.ranked_lists(run), list(run)
        size = sum(sum(map(len, items)) + 9 * len(items) + 4 for items, _ in rows)
        self._arrays.append(_Array("query_run", rows, _write_run, size))

    def _add_items(self, negative_labels: str | None) -> None:
        for name, value in self._of("ids").items():
            if isinstance(ids := labels.prepare_ids(name, value), list):
                self._add_texts(name.replace("ids", "text_ids"), ids)
            else:
                self._add(name, ids, codec.write_ids)
        prepared = labels.prepare(self._of("labels"), negative_labels)
        cameras = {name: (ids, 0) for name, ids in labels.prepare_cameras(self._of("cameras")).items()}
        for name, (rows, classes) in {**prepared.arrays, **cameras}.items():
            self._add(name, rows, functools.partial(codec.write_labels, classes=classes))
        self._add_lists(prepared.lists)
        if prepared.class_names:
            self._add_texts("class_names", prepared.class_names)
        names = {name: labels.prepare_names(name, value) for name, value in self._of("names").items()}
        for name in names:
            self._add_texts(name, names[name])
        self._add_judgements(names)

    def _add_judgements(self, names: dict[str, list[str]]) -> None:
        given = self._given.get("qrels")
        if qrels.is_gnd(given):
            if "junk" in self._given:
                raise InputError("a gnd in `qrels` has its own junk lists: leave out `junk`")
            self._add_lists(qrels.gnd_lists(given, names))
            self._add_gnd_names(given)
        elif given is not None:
            rows = qrels.judgements(given)
            self._arrays.append(_Array("qrels", rows, _write_qrels, sum(len(row[0]) + len(row[1]) + 4 for row in rows)))
        if "junk" in self._given:
            self._add_lists({"junk": qrels.rows_by_query("junk", self._given["junk"])})

    def _add_gnd_names(self, gnd: Any) -> None:
        """Distractors, which follow the gnd's images, go by their row numbers."""
        if not isinstance(gnd, Mapping) or self._of("names") or self._of("ids"):
            return
        if "qimlist" in gnd:
            self._add_texts("query_names", labels.prepare_names("qimlist", gnd["qimlist"]))
        if "imlist" in gnd and not (self._matrix and self._matrix.is_iterator):
            names = labels.prepare_names("imlist", gnd["imlist"])
            sizes = [len(array.rows) for array in self._arrays if array.name.startswith("gallery")]
            size = self._matrix.columns if self._matrix else max(sizes, default=0)
            self._add_texts("gallery_names", [*names, *map(str, range(len(names), size))])

    def _find_matrix(self) -> Matrix | None:
        found = [Matrix(name, self._given[name]) for name in _MATRICES if name in self._given]
        if len(found) > 1:
            raise InputError("give `scores` or `distances`, not both")
        return found[0] if found else None

    def _matrices(self, both_directions: bool) -> Iterator[tuple[str, Iterator[Any]]]:
        if self._matrix:
            if both_directions and self._matrix.is_iterator:
                raise InputError(
                    f"`both_directions=True` reads `{self._matrix.name}` twice, so it cannot be an iterator"
                )
            yield self._matrix.name, self._matrix.blocks()
            if both_directions:
                yield "transposed", self._matrix.transposed_blocks()


def _write_lists(message: Any, rows: list[list[int]]) -> None:
    message.lengths.extend(map(len, rows))
    message.values.extend(itertools.chain.from_iterable(rows))


def _write_run(message: Any, rows: list[qrels.Ranked]) -> None:
    message.lengths.extend(len(items) for items, _ in rows)
    texts.write("scores", message.items, [item for items, _ in rows for item in items])
    message.scores.extend(score for _, scores in rows for score in scores)


def _write_qrels(message: Any, rows: list[qrels.Judgement]) -> None:
    queries, items, grades = zip(*rows, strict=True)
    texts.write("qrels", message.queries, queries)
    texts.write("qrels", message.items, items)
    message.grades.extend(grades)
