"""What a member may give and see on a sealed data set. Both are lists of what is allowed, so a new field is hidden."""

from collections.abc import Collection
from datetime import datetime
from functools import cache
from typing import Any

from scorewire.codec.sealed import DECIMALS, TRUTH_PREFIX
from scorewire.v1 import store_pb2
from scorewire.v1.common_pb2 import Summary
from scorewire_server.errors import InvalidInput, PermissionDenied
from scorewire_server.service.kinds import Kind
from scorewire_server.store.records import Dataset, Sealing, stamp

_SUBMISSIONS_PER_DAY = 5
_OPTIONS = ("running_changes", "dataset", "record", "request_id", "notes", "tags", "protocol")
_DATASET_FIELDS = ("name", "kind", "author", "time", "protocol", "sealing.submissions_per_day", "sealing.closes")
_SUMMARY_FIELDS = (
    *("name", "ranked_by", "definition", "coverage", "tags"),
    *("identity.kind", "identity.rules", "identity.scope", "identity.division"),
)
_FIGURE_FIELDS = ("name", "label", "value", "headline", "lower_is_better", "is_fraction")


def terms(message: store_pb2.Sealing) -> Sealing:
    closes = ""
    if message.closes:
        try:
            moment = datetime.fromisoformat(message.closes)
            closes = stamp(moment) if moment.tzinfo else ""
        except ValueError, OverflowError:
            pass
        if not closes:
            raise InvalidInput(
                f"`closes` must be a time with its zone, such as 2030-06-30T23:59:59Z, not {message.closes[:50]!r}"
            )
    return Sealing(message.submissions_per_day or _SUBMISSIONS_PER_DAY, closes)


def check_options(kind: Kind, options: Any, dataset: Dataset) -> None:
    own = dataset.description.get("protocol", "")
    refused = [field.name for field, _ in options.ListFields() if field.name not in (*_OPTIONS, *kind.sealed.OPTIONS)]
    if getattr(options, "protocol", "").lower().replace("_", "-") not in ("", own):
        refused.append("protocol")
    if refused:
        raise PermissionDenied(
            f"the data set {dataset.name!r} is sealed, so a member scores all of it under its own rules and gets only "
            f"the headline figures: leave out `{refused[0]}`"
        )


def copy_result(kind: Kind, whole: Any, shown: Any, dataset: str) -> None:
    _copy(whole, shown, (*kind.sealed.RESULT_FIELDS, "tags"))
    for summary in whole.summaries:
        copy_summary(summary, shown.summaries.add(), dataset)
    shown.identity.CopyFrom(shown.summaries[0].identity)
    if add_headlines := getattr(kind.sealed, "add_headlines", None):
        add_headlines(shown)
    shown.notes.append(
        f"the data set {dataset!r} is sealed: only the headline figures are given, to {DECIMALS} decimals"
    )


def copy_summary(whole: Summary, shown: Summary, dataset: str) -> None:
    _copy(whole, shown, _SUMMARY_FIELDS)
    shown.identity.truth = TRUTH_PREFIX + dataset
    for figure in whole.figures:
        if figure.headline and figure.is_fraction:  # a count cannot be rounded
            _copy(figure, shown.figures.add(), _FIGURE_FIELDS)


def copy_dataset(kind: Kind, whole: store_pb2.Dataset, shown: store_pb2.Dataset) -> None:
    _copy(whole, shown, (*_DATASET_FIELDS, *kind.sealed.DATASET_FIELDS))


def _copy(whole: Any, shown: Any, paths: tuple[str, ...]) -> None:
    """Copy the fields at these paths, with their numbers rounded."""
    allowed = _by_first_name(paths)
    for field, value in whole.ListFields():
        if (rest := allowed.get(field.name)) is None:
            continue
        target = getattr(shown, field.name)
        if isinstance(value, (str, int, float)):
            setattr(shown, field.name, round(value, DECIMALS) if isinstance(value, float) else value)
        elif field.message_type is None or field.message_type.GetOptions().map_entry:
            target.MergeFrom(value)
        elif field.has_presence:
            _copy(value, target, rest)
        else:
            for item in value:
                _copy(item, target.add(), rest)


@cache
def _by_first_name(paths: Collection[str]) -> dict[str, tuple[str, ...]]:
    split = [path.partition(".") for path in paths]
    return {name: tuple(rest for first, _, rest in split if first == name) for name, _, _ in split}
