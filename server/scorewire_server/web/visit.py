"""What a page is given and what it gives back, with no HTTP in between."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2

from scorewire.codec import sealed
from scorewire.tabular import formats
from scorewire.tabular.table import Table
from scorewire_server.errors import InvalidInput

_TABLE_FILES = {"csv": ("csv", "text/csv"), "markdown": ("md", "text/markdown"), "latex": ("tex", "text/plain")}


class Reply(NamedTuple):
    body: bytes
    media_type: str = "text/html"
    file_name: str = ""
    """Set for a download. It never holds users' text."""


def link(path: str, **query: object) -> str:
    """Names go in the query, where a slash or a dot is as good as any other character."""
    given = {key: value for key, value in query.items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    link=link, decimals=sealed.decimals, cell_texts=formats.cell_texts, numeric_columns=formats.numeric_columns
)


@dataclass(frozen=True)
class Visit:
    path: str
    query: Sequence[tuple[str, str]] = ()
    signed_in_as: str = ""
    call: Callable[[str, Any], Any] = lambda method, request: None
    """Makes a unary call as the visitor, so that a page can show only what the visitor could have asked for."""

    def all(self, key: str) -> list[str]:
        return [value for name, value in self.query if name == key]

    def text(self, key: str) -> str | None:
        return next(iter(self.all(key)), None)

    def number(self, key: str) -> int | None:
        text = self.text(key)
        return None if text is None else whole_number(key, text)

    def changed(self, **changes: object) -> str:
        """The link to this page with other values in its query. None takes one out."""
        return link(self.path, **{key: self.all(key) for key, _ in self.query} | changes)

    def page(self, template: str, **values: Any) -> Reply:
        return Reply(_TEMPLATES.get_template(f"{template}.html").render(visit=self, **values).encode())

    def download(self, tables: dict[str, Table]) -> Reply | None:
        """The file of the table that the query names, if it names one."""
        name, table_format = self.text("table"), self.text("format")
        if name is None:
            return None
        if name not in tables or table_format not in _TABLE_FILES:
            raise InvalidInput("this page has no such table, or not in that format")
        extension, media_type = _TABLE_FILES[table_format]
        text = tables[name].render(table_format)  # type: ignore[arg-type]
        return Reply(f"{text}\n".encode(), media_type, f"{name}.{extension}")


def whole_number(what: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 10 and int(text) < 2**32):
        raise InvalidInput(f"{what} must be a whole number, not {text[:50]!r}")
    return int(text)
