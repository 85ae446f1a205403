"""The arrays of a retrieval job, one row per item. Their sizes settle what no single file can."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from scorewire.datasets import Dataset
from scorewire.errors import InputError
from scorewire.files.arrays import Spec, expand, in_memory, join
from scorewire.retrieval.files import image_names
from scorewire.retrieval.files.cells import as_sets
from scorewire.retrieval.files.checks import align_columns, refuse_stray_column, settle_header
from scorewire.retrieval.files.orientation import orient
from scorewire.retrieval.files.pairing import in_the_order_of, pair_rows, unmatchable_ids
from scorewire.retrieval.files.qrels import read_qrels, read_run
from scorewire.retrieval.files.shard import MATRICES, SIDES, VECTORS, Content, Inputs, Shard, side_and_content
from scorewire.retrieval.files.sources import Sources


@dataclass
class RetrievalFiles:
    """What `read_retrieval` read. Score it with `client.retrieval(**files.arrays, notes=files.notes)`."""

    arrays: dict[str, Any]
    """By the name of the argument, one row per item. It has `query_names` and `gallery_names` if files gave them."""
    notes: list[str]
    """What was left out, transposed, matched by name, or read without being asked for."""


def read_retrieval(
    *,
    query_codes: Spec | None = None,
    gallery_codes: Spec | None = None,
    query_embeddings: Spec | None = None,
    gallery_embeddings: Spec | None = None,
    reverse_query_codes: Spec | None = None,
    reverse_gallery_codes: Spec | None = None,
    reverse_query_embeddings: Spec | None = None,
    reverse_gallery_embeddings: Spec | None = None,
    scores: Spec | None = None,
    distances: Spec | None = None,
    query_labels: Spec | None = None,
    gallery_labels: Spec | None = None,
    query_cameras: Spec | None = None,
    gallery_cameras: Spec | None = None,
    query_ids: Spec | None = None,
    gallery_ids: Spec | None = None,
    query_names: Spec | None = None,
    gallery_names: Spec | None = None,
    qrels: Spec | None = None,
    dataset: Dataset | None = None,
    items: Literal["rows", "columns"] | None = None,
    known_rows: tuple[int, int] | None = None,
    leave_one_out: bool = False,
    find_cameras: bool | None = None,
    find_ids: bool | None = None,
    mapped: bool = False,
) -> RetrievalFiles:
    """Read the inputs of `Client.retrieval` from files. docs/files.md lists the formats.

    Each input is a file, a `file:key`, a pattern of shards or a list of these. What is not given is looked for in the
    files that are, so one `pytorch_result.mat` as `query_embeddings` gives a whole re-identification job. A large
    matrix of `scores` or `distances` stays in its file, and is read as it is sent.

    To score against a stored data set, give it as `dataset`, from `client.datasets.get`. Its sizes then settle how
    matrices lie, as `known_rows` or `items` otherwise can. With `leave_one_out`, no gallery is looked for.
    `find_cameras` says whether to look for cameras; by default, only beside embeddings or a matrix. `find_ids` says the
    same of ids; by default, for qrels and where the files have no truth. With `mapped`, large codes and embeddings are
    mapped into memory, which is faster, but the files must not change while the arrays are in use.

    >>> import numpy as np, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     np.savez(f"{folder}/a.npz", embeddings=np.ones((3, 8)), labels=[1, 2, 1])
    ...     sorted(read_retrieval(query_embeddings=f"{folder}/a.npz").arrays)
    ['query_embeddings', 'query_labels']
    """
    if items not in (None, "rows", "columns"):
        raise InputError(f"`items` is rows or columns, not {items!r}")
    if dataset:
        known_rows = dataset.queries, dataset.gallery
        leave_one_out |= "leave_one_out" in dataset.message.retrieval.rules
    settings = _Settings(items, known_rows, leave_one_out, find_cameras, find_ids, mapped)
    truth = _by_side(
        labels=(query_labels, gallery_labels),
        cameras=(query_cameras, gallery_cameras),
        ids=(query_ids, gallery_ids),
        names=(query_names, gallery_names),
    )
    outputs = _by_side(codes=(query_codes, gallery_codes), embeddings=(query_embeddings, gallery_embeddings))
    outputs |= {name: spec for name, spec in zip(MATRICES, (scores, distances), strict=True) if spec is not None}
    read = _read_direction(outputs | truth, qrels, settings)
    if reverse := _by_side(
        codes=(reverse_query_codes, reverse_gallery_codes),
        embeddings=(reverse_query_embeddings, reverse_gallery_embeddings),
    ):
        other = _read_direction(reverse | truth, qrels, settings)
        read.notes += [note for note in other.notes if note not in read.notes]
        vectors = [key for key in other.arrays if key.endswith(VECTORS)]
        read.arrays |= {f"reverse_{key}": in_the_order_of(read.arrays, other.arrays, key) for key in vectors}
    stored = dataset.message.retrieval.arrays if dataset else ()
    for key in sorted(unmatchable_ids(read.arrays, stored) - truth.keys()):  # ids that were asked for are kept
        del read.arrays[key]
        read.notes.append(f"The data set has no ids or names, so the file's {key.replace('_', ' ')} were not used.")
    return read


class _Settings(NamedTuple):
    items: str | None
    known_rows: tuple[int, int] | None
    leave_one_out: bool
    find_cameras: bool | None
    find_ids: bool | None
    mapped: bool


def _by_side(**pairs: tuple[Spec | None, Spec | None]) -> dict[str, Spec]:
    """The inputs that were given, by the names of their arguments."""
    specs = (
        (f"{side}_{content}", spec) for content, pair in pairs.items() for side, spec in zip(SIDES, pair, strict=True)
    )
    return {name: spec for name, spec in specs if spec is not None}


def _read_direction(specs: dict[str, Spec], qrels: Spec | None, settings: _Settings) -> RetrievalFiles:
    items, known_rows, leave_one_out, find_cameras, find_ids, mapped = settings
    runs: dict[str, Any] = {name: run for name in MATRICES if name in specs and (run := read_run(specs[name]))}
    sources = Sources()
    inputs = {name: sources.read(spec, name) for name, spec in specs.items() if name not in runs}
    judgements = None if qrels is None else read_qrels(qrels)

    sides = SIDES[:1] if leave_one_out else SIDES
    wanted: list[Content] = []
    if known_rows is None:
        if find_cameras is None:
            find_cameras = any(name.endswith(("embeddings", *MATRICES)) for name in inputs)
        wanted += ["labels"] if judgements is None else []
        # Two sources may number their cameras differently, so both sides' are found, or neither.
        wanted += ["cameras"] if find_cameras and not specs.keys() & {"query_cameras", "gallery_cameras"} else []
    # Someone who picks the queries' key may mean a data set's gallery, or to rank codes against themselves.
    galleries = [
        content
        for content in VECTORS
        if (spec := specs.get(f"query_{content}")) is not None
        and (expand(spec)[0][1] is None or (content == "embeddings" and known_rows is None))
    ]
    notes = _find_beside(inputs, sides, [] if leave_one_out else galleries, [*wanted, "names"])
    if find_ids is None:  # Where the truth is elsewhere, ids are all that can tell whether the rows are in its order.
        find_ids = isinstance(judgements.judged, dict) if judgements else bool(known_rows) or not _have_labels(inputs)
    if find_ids:
        notes += _find_beside(inputs, sides, [], ["ids"])

    known = dict(zip(SIDES, known_rows or (), strict=False))
    if judgements and isinstance(judgements.judged, list):
        known.setdefault("query", len(judgements.judged))
    arrays = _join(inputs, known, items, mapped, notes)
    if not leave_one_out:
        notes += _split_queries_from_gallery(inputs, arrays, known)
    for side in SIDES:
        notes += pair_rows(side, inputs, arrays)
    notes += _find_in_names(arrays, wanted)
    if judgements:
        arrays["qrels"] = judgements.judged
        for side, names in judgements.names.items():
            _name_landmarks(arrays, side, names)
    lists = {name: array.tolist() for name, array in arrays.items() if getattr(array, "dtype", None) == np.dtype("O")}
    return RetrievalFiles({**arrays, **lists, **runs}, notes)


def _have_labels(inputs: Inputs) -> bool:
    """As arrays, or within the names of images."""
    names = [list(map(str, inputs[each][0].array[:1])) for each in inputs if each.endswith("names")]
    are_in_names = any(first and image_names.values_in(first, "labels") is not None for first in names)
    return are_in_names or any(each.endswith("labels") for each in inputs)


def _find_beside(
    inputs: Inputs, sides: tuple[str, ...], galleries: list[Content], contents: list[Content]
) -> list[str]:
    """Add the arguments that were not given, but that a given file holds too. Returns notes."""
    found: Inputs = {}

    def find(argument: str, neighbours: list[str]) -> None:
        for neighbour in neighbours if argument not in inputs else ():
            shards = [shard.beside(argument) for shard in inputs.get(neighbour, ())]
            if shards and all(shards):
                inputs[argument] = found[argument] = [shard for shard in shards if shard]
                return

    for content in galleries:
        find(f"gallery_{content}", [f"query_{content}"])
    for side in sides:
        for content in contents:
            outputs = [*(f"{side}_{one}" for one in VECTORS), *MATRICES]
            # Names belong to the outputs' rows, and cameras to the labels'.
            labels = [f"{side}_labels"] if content == "cameras" or not inputs.keys() & outputs else []
            find(f"{side}_{content}", labels + outputs)
    cameras = [f"{side}_cameras" for side in SIDES if f"{side}_labels" in inputs]
    for argument in cameras if not inputs.keys() >= set(cameras) else ():
        if found.pop(argument, None):
            del inputs[argument]
    by_file: dict[str, list[str]] = {}
    for argument, shards in found.items():
        by_file.setdefault(shards[0].file.path, []).append(f"{shards[0].key} as the {argument.replace('_', ' ')}")
    return [f"{path}: also read {', '.join(parts)}." for path, parts in by_file.items()]


def _join(inputs: Inputs, known: dict[str, int], items: str | None, mapped: bool, notes: list[str]) -> dict[str, Any]:
    """Each input as one array with an item a row."""
    for name, shards in inputs.items():
        settle_header(name, inputs, known)
        # Shards are mostly alike, so each remark is made of the first that has it.
        remarks = {note.removeprefix(shard.file.path): note for shard in shards[::-1] for note in shard.notes}
        notes += [note for note in remarks.values() if note not in notes]
    for content in (*VECTORS, *MATRICES, "labels"):
        align_columns([shard for name in inputs if name.endswith(content) for shard in inputs[name]])
    _unify_lists([shard for name in inputs if name.endswith("labels") for shard in inputs[name]])
    arrays: dict[str, Any] = {}
    for name, transposed in orient(inputs, known, items).items():
        shards, content = inputs[name], side_and_content(name)[1]
        array = join(
            [shard.file.path for shard in shards], [one.array.T if transposed else one.array for one in shards]
        )
        if content in VECTORS:
            array = np.asarray(array) if mapped else in_memory(array)
            refuse_stray_column(shards[0], array, content)
        if content == "labels" and array.shape[1:] == (1,):
            array = np.asarray(array)[:, 0]
        elif transposed:
            notes.append(f"{shards[0].file.path}: transposed to {len(array):,} rows of {name.replace('_', ' ')}.")
        arrays[name] = np.asarray(array).astype(str) if content == "names" else array
    for side in SIDES:
        _refuse_one_column_for_two(inputs, arrays, side)
    return arrays


def _unify_lists(shards: list[Shard]) -> None:
    """Where one file has lists of classes, another's single classes are lists of one."""
    if any(shard.array.dtype.kind == "O" for shard in shards):
        for shard in shards:
            if shard.array.dtype.kind != "O" and shard.array.ndim == 1:
                shard.array = as_sets([{label} for label in shard.array.tolist()])


def _refuse_one_column_for_two(inputs: Inputs, arrays: dict[str, Any], side: str) -> None:
    labels, cameras = f"{side}_labels", f"{side}_cameras"
    if labels in inputs and cameras in inputs:
        one, other = inputs[labels][0], inputs[cameras][0]
        if (one.file.path, one.key) == (other.file.path, other.key) and np.array_equal(arrays[labels], arrays[cameras]):
            raise InputError(
                f"{one.file.path}: the same values would be both the labels and the cameras; "
                "give it a header that says label and camera"
            )


def _split_queries_from_gallery(inputs: Inputs, arrays: dict[str, Any], known: dict[str, int]) -> list[str]:
    """fast-reid keeps one tensor of embeddings, with the queries first. Returns notes."""
    counts = [len(arrays[name]) if (name := f"{side}_labels") in arrays else known.get(side, 0) for side in SIDES]
    both = arrays.get("query_embeddings", ())
    if (
        len(both) != sum(counts)
        or not all(counts)
        or arrays.keys() & {"gallery_embeddings", "query_ids", "query_names"}
    ):
        return []
    shard = inputs["query_embeddings"][0]
    if shard.item_names:
        return []
    arrays["query_embeddings"], arrays["gallery_embeddings"] = both[: counts[0]], both[counts[0] :]
    return [f"{shard.file.path}: took its first {counts[0]:,} rows for the queries, and the rest for the gallery."]


def _find_in_names(arrays: dict[str, Any], wanted: list[Content]) -> list[str]:
    """Labels and cameras that are still missing, from names such as Market-1501's. Returns notes."""
    notes = []
    sides = [side for side in SIDES if any(name.startswith(side) or name in MATRICES for name in arrays)]
    for content in ("labels", "cameras"):
        if content in wanted and sides and not any(f"{side}_{content}" in arrays for side in sides):
            names = {side: arrays.get(f"{side}_names", [""]) for side in sides}
            found = {f"{side}_{content}": image_names.values_in(names[side], content) for side in sides}
            if all(values is not None for values in found.values()):
                arrays.update(found)
                notes.append(f"The {content} were taken from the images' names.")
    return notes


def _name_landmarks(arrays: dict[str, Any], side: str, names: list[str]) -> None:
    """revisitop's lists name the items, apart from distractors, which follow them and are named by their rows."""
    counts = [len(arrays[name]) for content in VECTORS if (name := f"{side}_{content}") in arrays]
    counts += [arrays[name].shape[-1 if side == "gallery" else 0] for name in MATRICES if name in arrays]
    rows = counts[0] if counts else len(names)
    if rows < len(names):
        raise InputError(f"the ground truth lists {len(names):,} {side} images, but there are only {rows:,} rows")
    given = arrays.setdefault(f"{side}_names", np.array([*names, *map(str, range(len(names), rows))]))
    stems = [name.replace("\\", "/").rpartition("/")[2].rsplit(".", 1)[0] for name in given[: len(names)].tolist()]
    if stems != names and sorted(stems) == sorted(names):
        raise InputError(f"the {side} images are in another order than the ground truth lists them; sort them like it")
