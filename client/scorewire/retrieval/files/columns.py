"""Which columns of a table hold the values, which name the items, and which are left out."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.arrays import are_bit_strings, are_flag_strings, column_named, column_values
from scorewire.files.entries import IMAGE_SUFFIXES, Entry, some
from scorewire.files.tables import LIST, TypedTable
from scorewire.files.text import NUMBER, PATH, WORD, Table, is_missing, kind_of
from scorewire.retrieval.files import cells, image_names
from scorewire.retrieval.files.shard import MATRICES, TRUTH, VECTORS, Content, ItemNames, Shard, side_and_content

HEADINGS = {
    "labels": re.compile(
        r"(label|class|category)(s|es|ids?|names?|index|idx)?|categories|(p|person|vehicle)id|identity"
    ),
    "cameras": re.compile(r"cam(era)?(s|id)?"),
    "codes": re.compile(r"(hash|binary)?(codes?|bits)|hash|binary"),
    "embeddings": re.compile(r"(embedding|emb|feature|feat|vector)s?"),
}
_ITEM_NAME = re.compile(r"(image|img|item|file|sample|row|query|doc)?(id|index|idx|no|name|path|filename)?|unnamed0")
_INDEX_NAME = re.compile(r"(row)?(index|idx|no)?|unnamed0")
_TITLE_ROWS = 5
_FEWEST_BITS = 4  # Beside other columns, 101 may be a packed byte or a class.


@lru_cache(maxsize=1 << 14)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def from_table(file: Entry, table: Table, key: str | None, side: str, content: Content) -> Shard:
    doubtful = _take_header(file, table, content)
    chosen = _value_columns(table, content) if key is None else [column_named(table, key)]
    naming = _naming_columns(table, chosen)
    shard = Shard(file, _values(table, chosen, content), ",".join(_describe(table, column) for column in chosen[:2]))
    if shard.array.dtype.kind == "U" and table.header is None and PATH not in table.kinds[chosen[0]]:
        doubtful = set(table.kinds) == {WORD} and shard.array[0] not in shard.array[1:]
    shard.may_have_header, shard.columns, shard.item_names = doubtful, chosen, list(naming.values())
    if table.header and len(chosen) > 1:
        shard.column_names = [table.header[column] for column in chosen]
    is_plain_name = [column for column in naming if table.header or table.kinds[column] == PATH]
    shard.notes = [] if key else _left_out(table, {*chosen, *is_plain_name}, content)
    shard.beside = partial(_beside, file, table, side)
    return image_names.parsed(shard, content)


def _beside(file: Entry, table: Table, own_side: str, argument: str) -> Shard | None:
    side, content = side_and_content(argument)
    column = _headed(table, content) if side == own_side and content in TRUTH else None
    return None if column is None else from_table(file, table, (table.header or [])[column], side, content)


def _take_header(file: Entry, table: Table, content: Content) -> bool:
    """Take a header that only this field's words give away. Returns whether the first row may still be one."""
    if isinstance(table, TypedTable):
        return False
    cell = table.rows[-1].partition("\t")[0].strip()
    if any(word.lower().endswith(IMAGE_SUFFIXES) for word in cell.split()[:-1]):  # A list saved from a spreadsheet.
        problem = f"{cell[:40]!r} is a path and its values in one cell; use one separator and no quotes"
        raise table.error(len(table.rows) - 1, problem)
    if table.starts_with_column_numbers():
        # pandas' header over one or two columns, 0 or 0,1, is also a good row.
        if len(table.kinds) <= 2 and not (content == "codes" and len(table.kinds) == 1 < len(table.peek(0)[1])):
            return file.suffix == ".csv"
        table.take_header()
    # Among rows of words, a header stands out only by what it says.
    heading = HEADINGS.get(content, _ITEM_NAME)
    for column in range(len(table.kinds)) if set(table.kinds) == {WORD} and not table.headings else ():
        words = table.column(column)
        for row, word in enumerate(words[:_TITLE_ROWS]):
            if plain(word) and heading.fullmatch(plain(word)) and words.count(word) == 1:
                if row + 1 == len(words):
                    raise table.error(row, "a header with no rows below it")
                for _ in range(row + 1):
                    table.take_header()
                return False
    return False


def _headings(table: Table) -> list[str]:
    return [plain(name) for name in table.header or [""] * len(table.kinds)]


def _headed(table: Table, content: Content) -> int | None:
    """The one column that the header calls by this content's name."""
    names = _headings(table) if table.header and content in HEADINGS else []
    found = [column for column, name in enumerate(names) if HEADINGS[content].fullmatch(name)]
    if len(found) != 1 or sum(name.startswith(names[found[0]]) for name in names) > 1:  # as in label, label2
        return None
    # Over several columns of flags, "Test set labels" is a title, and "camera" one of the classes.
    if (table.separator == " " or content == "cameras") and len(names) > 1:
        numeric = [column for column, kind in enumerate(table.kinds) if kind == NUMBER]
        has_labels = content == "cameras" and _headed(table, "labels") is not None
        if len(numeric) > 1 and not has_labels and all(set(table.column(one)) <= {"0", "1"} for one in numeric[-2:]):
            return None
    return found[0]


def _value_columns(table: Table, content: Content) -> list[int]:
    columns, names, kinds = list(range(len(table.kinds))), _headings(table), table.kinds
    if (own := _headed(table, content)) is not None and (content in TRUTH or _holds_vectors(table, own)):
        return [own]
    if content in ("ids", "names") and len(columns) > 1:
        named = [column for column in columns if names[column] and _ITEM_NAME.fullmatch(names[column])]
        named.sort(key=lambda column: (bool(_INDEX_NAME.fullmatch(names[column])), kinds[column] == PATH))
        paths = [column for column in columns if kinds[column] == PATH and content == "names"]
        if paths or named:
            return (paths or named)[:1]
    others = [_headed(table, other) for other in TRUTH if other != content]
    columns = [column for column in columns if column not in others] or columns
    for column in sorted(columns, key=lambda column: kinds[column] != PATH):
        if len(columns) > 1 and _names_items(table, column, columns):
            columns.remove(column)
    if content == "cameras" and kinds == PATH + NUMBER and image_names.values_in(table.peek(0), content) is not None:
        return [0]  # In MSMT17's lists, the number after the path is the person's id.
    if len(columns) > 1 and content in (*VECTORS, "labels"):
        whole = [column for column in dict.fromkeys(columns[:3] + columns[-3:]) if _holds_vectors(table, column)]
        if content == "labels" or len(columns) > 3:  # There, a column that stays 1000 is a class or a count.
            whole = [column for column in whole if len(set(table.peek(column))) > 1]
        if whole and content in VECTORS:
            columns = whole
        elif len(whole) == 1:  # A code and its labels.
            columns.remove(whole[0])
    if len(columns) > 1:
        columns = _without_remarks(table, columns, content)
    if content in VECTORS and len({names[column].rstrip("0123456789") for column in columns}) == 1:
        columns.sort(key=lambda column: (len(names[column]), names[column]))  # b2 before b10
    return columns


def _holds_vectors(table: Table, column: int) -> bool:
    """Whether each cell is a whole code or embedding."""
    first = table.peek(column)
    if table.kinds[column] == LIST:
        return True
    if table.kinds[column] == WORD and all(map(cells.SEVERAL_NUMBERS.fullmatch, first)):
        return True
    # Most, since a spreadsheet may have taken the leading zeros of some.
    return 2 * sum(are_bit_strings([cell], _FEWEST_BITS) for cell in first) > len(first)


def _names_items(table: Table, column: int, columns: list[int]) -> bool:
    """Whether a column holds paths, names or row numbers."""
    kind, name = table.kinds[column], plain(table.header[column]) if table.header else None
    if kind == PATH or (name == "" and column == 0):
        return True
    is_named = bool(name and _ITEM_NAME.fullmatch(name))
    if (column > 0 and not is_named) or (not is_named and _holds_vectors(table, column)):
        return False
    if kind == NUMBER and not is_named:
        return len(table.peek(column)) >= 3 and _counts_up(table.peek(column)) and _counts_up(table.column(column))
    # Beside several values, names may repeat: a distributed sampler pads its rows.
    if sum(table.kinds[other] == NUMBER for other in columns if other != column) > 1 or (is_named and kind == WORD):
        return True
    names = table.column(column)
    return len(set(names)) == len(names)


def _without_remarks(table: Table, columns: list[int], content: Content) -> list[int]:
    """Beside several columns of numbers, leave out those of text, and those that a header sets apart from b0, b1..."""
    numeric = [column for column in columns if table.kinds[column] == NUMBER]
    if len(numeric) < 2:
        return columns
    names = _headings(table)
    stems = Counter(name.rstrip("0123456789") for name in names if name[-1:].isdigit())
    is_numbered = content in VECTORS and max(stems.values(), default=0) >= max(_FEWEST_BITS, len(columns) / 2)

    def is_remark(column: int) -> bool:
        if is_numbered:
            return not names[column][-1:].isdigit() or stems[names[column].rstrip("0123456789")] == 1
        # A column of N/A or of mistyped numbers is damaged, and is refused when it is read.
        first = table.peek(column) if table.kinds[column] != NUMBER else []
        filled = [cell for cell in first if cell or not table.header]
        is_last = column > numeric[-1]  # An empty column among the numbers has lost its values.
        return (is_last or bool(filled)) and not any(is_missing(cell) or kind_of(cell) == NUMBER for cell in filled)

    return [column for column in columns if not is_remark(column)]


def _values(table: Table, columns: list[int], content: Content) -> NDArray[Any]:
    kinds = "".join(table.kinds[column] for column in columns)
    if len(columns) == 1:
        return _one_column(table, columns[0], content)
    if kinds == WORD + NUMBER and table.separator == " " and content == "labels":  # A name like "class 3".
        return cells.class_names(
            [" ".join(pair) for pair in zip(*map(table.column, columns), strict=True)], table.error
        )
    is_one_row = len(table.lines) == 1 and set(kinds) == {NUMBER}
    if content in (*VECTORS, *MATRICES, "labels") and set(kinds) == {NUMBER}:
        values = table.values(columns)
        are_classes = content == "labels" and len(columns) == 2 < len(values) and values.max() > 1  # an id, a camera
        if not are_classes and not (content == "codes" and _holds_vectors(table, columns[0])):
            return values
    elif is_one_row:
        return table.values(columns)[0]
    elif kinds.count(NUMBER) > 1 and content not in ("cameras", "ids", "names"):
        return table.values(columns)  # It names the cell that is no number.
    if len(table.lines) == 1 and NUMBER not in kinds and table.header is None:
        raise table.error(0, "a header with no rows below it")
    raise InputError(
        f"{table.path}: cannot tell which of {some(_describe(table, column) for column in columns)} holds the "
        f"{content}; keep one, or give the file a header and name one, as in {table.path}:COLUMN"
    )


def _one_column(table: Table, column: int, content: Content) -> NDArray[Any]:
    kind, first = table.kinds[column], table.peek(column)
    if kind == LIST and content == "labels" and isinstance(table, TypedTable):
        stored = table.cells[column]
        lists = stored.tolist() if isinstance(stored, np.ndarray) else stored
        return cells.label_lists(
            table.path, [one if isinstance(one, list) else [one] * (one is not None) for one in lists]
        )
    if content in (*VECTORS, *MATRICES):
        if content == "codes" and 2 * sum(are_bit_strings([cell]) for cell in first) > len(first):
            return cells.bit_strings(table, table.column(column))
        return cells.vectors(table, table.column(column)) if kind == WORD else table.values([column])
    if content == "labels" and are_bit_strings(first, 3) and are_flag_strings(strings := table.column(column)):
        return cells.bit_strings(table, strings)
    is_padded = content == "ids" and any(re.fullmatch("0[0-9]+", cell) for cell in first)
    if kind == NUMBER and content != "names" and not is_padded:
        try:
            return column_values(table, column)
        except InputError:
            if content != "labels" or not any(map(cells.SEVERAL_NUMBERS.fullmatch, table.column(column))):
                raise
    words = table.column(column)
    if missing := set(filter(is_missing, set(words))):
        raise table.error(min(map(words.index, missing)), f"column {column + 1} has no value")
    return cells.class_names(words, table.error) if content == "labels" and kind != PATH else np.array(words)


def _naming_columns(table: Table, chosen: Sequence[int]) -> dict[int, ItemNames]:
    """The columns that may tell the items apart."""
    found, names = {}, _headings(table)
    for column in sorted(set(range(len(names))).difference(chosen)):
        kind = table.kinds[column]
        is_first_word = column == 0 and kind == WORD and not _holds_vectors(table, column)
        if kind == PATH or (_ITEM_NAME.fullmatch(names[column]) if table.header else is_first_word):
            is_index, words = kind == NUMBER and bool(_INDEX_NAME.fullmatch(names[column])), table.column(column)
            # An index that counts up says nothing: pandas numbers the rows of every new table.
            # Nor does a column of a few values, such as a date or a split, name the items.
            tells_apart = is_index or words[0].lower().endswith(IMAGE_SUFFIXES) or 2 * len(set(words)) > len(words)
            if tells_apart and not (is_index and _counts_up(words)):
                found[column] = ItemNames(names[column], kind, is_index, words)
    return found


def _left_out(table: Table, used: set[int], content: Content) -> list[str]:
    known = (*HEADINGS.values(), _ITEM_NAME)
    is_understood = any(name and heading.fullmatch(name) for name in _headings(table)[:9] for heading in known)
    lines = table.headings[:-1] if is_understood else table.headings
    parts = [_describe(table, column) for column in range(len(table.kinds)) if column not in used]
    parts += [
        f"line {line} (a {'header' if table.header and line == table.headings[-1] else 'title'})" for line in lines
    ]
    return [f"{table.path}: read the {content} without {some(parts, 10)}."] if parts else []


def _describe(table: Table, column: int) -> str:
    name = table.header[column] if table.header else ""
    first = ", ".join(cell[:12] for cell in table.peek(column)[:3])
    return f"column {column + 1} ({name[:30] or first + ', ...'})"


def _counts_up(cells: list[str]) -> bool:
    return cells[0].isdecimal() and all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))
