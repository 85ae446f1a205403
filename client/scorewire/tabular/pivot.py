"""The table of a paper: methods by data sets, code lengths or benchmarks."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

from scorewire import values
from scorewire.codec import sealed
from scorewire.errors import InputError, nearest
from scorewire.options import checked
from scorewire.tabular.entries import Entry, Sources, entries_of
from scorewire.tabular.table import Cell, Estimate, Table
from scorewire.v1.common_pb2 import Figure, Identity

_Place = tuple[str, ...]
"""The values of the tags that name a row or a column."""


@checked()
def table(
    results: Sources,
    *,
    rows: str | Sequence[str] = "method",
    columns: str | Sequence[str] = (),
    figures: str | Sequence[str] = (),
    digits: int | None = None,
    percent: bool = False,
) -> Table:
    """Lay results out by their tags, as the table of a paper.

    Results that fall in one cell, such as those of several seeds, give their mean and sample standard deviation. In
    each column the best is bold and the second underlined, by the digits shown, and a missing cell is a dash. Results
    whose identities differ cannot share a column, and are refused with what differs.

    Parameters
    ----------
    results : result, stored run, path, list or dict
        A path names a file that `--json` or `to_json()` wrote. A dict's keys name the methods, and each may have
        a list. A run from `client.runs.list()` stands for its last step on each data set.
    rows, columns : str or list of str
        The tags whose values name the rows and the columns. Besides your own there are "method", "kind", the rules
        and division of its identity, such as "protocol" and "bits", and for runs "run", "author" and "dataset".
    figures : str or list of str
        The figures under each column, by their names in `scalars()`. By default it is the one that ranks results.
    digits : int, optional
        Decimals: by default 4, or 2 in per cent, and one fewer if sealed. Counts of a single result have none.
    percent : bool
        Show fractions in per cent. Counts, ranks and distances stay as they are.

    Examples
    --------
    >>> import scorewire
    >>> client = scorewire.connect()
    >>> results = [
    ...     client.tracking(predicted=[[0, 0, 10, h]], truth=[[0, 0, 10, 10]], tags={"method": name, "set": "toy"})
    ...     for name, h in (("ours", 9), ("ours", 8), ("theirs", 5))
    ... ]
    >>> table = scorewire.table(results, rows="method", columns="set", figures="mean_overlap", digits=1, percent=True)
    >>> print(table.render("markdown").split("\\n", 4)[-1])
    | ours | **85.0 ± 7.1** |
    | theirs | <u>50.0</u> |
    """
    entries = entries_of(results)
    row_tags, column_tags, asked = (values.listed(each) for each in (rows, columns, figures))
    digits = None if digits is None else values.whole("digits", digits, 0, 15)
    if not row_tags:
        raise InputError("`rows` names no tag")
    cells: dict[_Place, dict[_Place, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        cells[_place(entry, column_tags)][_place(entry, row_tags)].append(entry)
    row_places = _ordered(_place(entry, row_tags) for entry in entries)
    _check_figures(asked, entries)
    paths: list[_Place] = []
    body: list[list[Cell]] = []
    definitions: dict[str, list[str]] = defaultdict(list)
    for place in _ordered(cells):
        members = [entry for cell in cells[place].values() for entry in cell]
        _check_identities(place, members)
        titles = tuple(_title(tag, value) for tag, value in zip(column_tags, place, strict=True))
        definitions[members[0].summary.definition].append(_joined(titles))
        for name in asked or [members[0].summary.ranked_by]:
            if figure := next(filter(None, (_figure(entry, name) for entry in members)), None):
                paths.append((*titles, figure.label + " (%)" * (percent and figure.is_fraction)))
                body.append(_column([cells[place].get(row, []) for row in row_places], figure, digits, percent))
    if not paths:
        raise InputError("no result has a value for the figure that ranks it")
    headers = list(map(_joined, paths))
    caption = " / ".join(
        text if len(definitions) == 1 else f"{', '.join(places)}: {text}" for text, places in definitions.items()
    )
    lines = [[*row, *line] for row, line in zip(row_places, zip(*body, strict=False), strict=False)]
    return Table(caption, [*row_tags, *headers], lines, levels=dict(zip(headers, paths, strict=True)))


def _place(entry: Entry, tags: Sequence[str]) -> _Place:
    for tag in tags:
        if tag not in entry.tags:
            advice = " (give several as a list)" if "," in str(tag) else ""
            raise InputError(f"{entry.source} has no tag {tag!r}{advice}; it has {', '.join(sorted(entry.tags))}")
    return tuple(entry.tags[tag] for tag in tags)


def _title(tag: str, value: str) -> str:
    return f"{value} bits" if tag == "bits" and value else value


def _joined(parts: Iterable[str]) -> str:
    return " ".join(filter(None, parts))


def _ordered(places: Iterable[_Place]) -> list[_Place]:
    """Numbers rise, and any other values keep the order in which they came."""
    distinct = list(dict.fromkeys(places))
    orders = []
    for level in zip(*distinct, strict=True):
        try:
            orders.append({value: float(value or "inf") for value in level})
        except ValueError:
            orders.append({value: position for position, value in enumerate(dict.fromkeys(level))})
    return sorted(distinct, key=lambda place: [order[value] for order, value in zip(orders, place, strict=True)])


def _figure(entry: Entry, name: str) -> Figure | None:
    wanted = str(name).casefold()
    return next((each for each in entry.summary.figures if wanted in (each.name, each.label.casefold())), None)


def _check_figures(asked: Sequence[str], entries: Sequence[Entry]) -> None:
    for name in asked:
        if not any(_figure(entry, name) for entry in entries):
            known = dict.fromkeys(figure.name for entry in entries for figure in entry.summary.figures)
            raise InputError(f"no result has the figure {name!r}{nearest(name, known)}. They have {', '.join(known)}")


def _check_identities(place: _Place, members: Sequence[Entry]) -> None:
    first = members[0]
    for other in members:
        if other.summary.identity != first.summary.identity:
            column = f"the column {_joined(place)!r}" if any(place) else "a column"
            difference = _difference(first.summary.identity, other.summary.identity)
            both = (
                f"the parts of {first.source}" if first.source == other.source else f"{first.source} and {other.source}"
            )
            raise InputError(f"{both} cannot share {column}: {difference}")


def _difference(first: Identity, second: Identity) -> str:
    one, other = ({"kind": each.kind, **each.rules, **each.division} for each in (first, second))
    for key in sorted({*one, *other}, key=lambda key: (key != "kind", key != "direction", key)):
        if one.get(key) != other.get(key):
            both = " and ".join(each.get(key, "not set") for each in (one, other))
            return f"their {key} differs ({both}). Leave one out, or add {key} to `columns`"
    what = "on different labels or truth" if first.truth != second.truth else "on different parts of the truth"
    return f"they were scored {what}. Leave one out, or tag them apart and add that tag to `columns`"


def _column(cells: Sequence[Sequence[Entry]], figure: Figure, digits: int | None, percent: bool) -> list[Cell]:
    scale = 100 if percent and figure.is_fraction else 1
    samples = [[scale * value for value in _values(cell, figure.name)] for cell in cells]
    if not figure.is_fraction and all(len(each) < 2 and all(map(float.is_integer, each)) for each in samples):
        digits = 0
    elif digits is None:
        digits = sealed.decimals(entry.summary for cell in cells for entry in cell) if figure.is_fraction else 2
        digits -= 2 * (scale == 100)
    means = [statistics.fmean(each) if each else None for each in samples]
    shown = [round(mean, digits) for mean in means if mean is not None]
    best = sorted(set(shown), reverse=not figure.lower_is_better)[: 2 if len(shown) > 1 else 0]
    places = {value: place for place, value in enumerate(best, 1)}
    return [
        None
        if mean is None
        else Estimate(
            mean, statistics.stdev(each) if each[1:] else None, len(each), digits, places.get(round(mean, digits))
        )
        for mean, each in zip(means, samples, strict=True)
    ]


def _values(cell: Sequence[Entry], name: str) -> list[float]:
    """A mean over only some of a cell's results would pass for one over all."""
    found = [_figure(entry, name) for entry in cell]
    for entry, figure in zip(cell, found, strict=True):
        if any(found) and not (figure and math.isfinite(figure.value)):
            raise InputError(f"{entry.source} lacks {name}, which another result in its cell has")
    return [figure.value for figure in found if figure]
