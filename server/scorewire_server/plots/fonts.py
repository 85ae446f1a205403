"""The fonts that a text needs, and the room that it takes in them."""

import textwrap
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

_MAIN_FAMILY = "DejaVu Sans"  # comes with matplotlib, so a plot is the same on every machine
# Starts of file names on Linux, Windows and macOS. Those before Noto have TrueType outlines and so come first:
# matplotlib declares every font in a PDF as TrueType, and strict readers warn when it is not.
_CJK_FILES = (
    "wqy-microhei",
    "wqy-zenhei",
    "msyh.",
    "simhei",
    "arial unicode",
    "droidsansfallback",
    "notosanscjk-regular",
    "notosanscjksc-regular",
    "sourcehansans",
)


@dataclass(frozen=True)
class Font:
    families: tuple[str, ...]
    size: float

    @property
    def properties(self) -> FontProperties:
        return FontProperties(family=list(self.families), size=self.size)

    @property
    def line_height(self) -> float:
        return 1.35 * self.size

    def width(self, text: str) -> float:
        """In points."""
        return _width(self, text)

    def wrap(self, text: str, width: float) -> list[str]:
        """Rows no wider than `width`. Nothing is cut, since names often differ only in one place."""
        rows = paragraphs = text.splitlines()
        while (widest := max(map(self.width, rows), default=0)) > width and (longest := max(map(len, rows))) > 1:
            length = max(1, int(longest * width / widest))
            rows = [row for paragraph in paragraphs for row in textwrap.wrap(paragraph, length)]
        return rows


def families_for(text: str) -> tuple[str, ...]:
    covered = _main_characters()
    if all(ord(character) in covered for character in set(text) - {"\n"}):
        return (_MAIN_FAMILY,)
    return (_MAIN_FAMILY, *_cjk_families())


@lru_cache(maxsize=4096)
def _width(font: Font, text: str) -> float:
    return float(text_to_path.get_text_width_height_descent(text, font.properties, ismath=False)[0])


@cache
def _main_characters() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(_MAIN_FAMILY)).get_charmap())


@cache
def _cjk_families() -> tuple[str, ...]:
    # Looks at the files, since matplotlib's own list misses fonts installed after its first run.
    installed = sorted(font_manager.findSystemFonts())
    for start in _CJK_FILES:
        for path in installed:
            if Path(path).name.lower().startswith(start):
                font_manager.fontManager.addfont(path)
                return (font_manager.get_font(path).family_name,)
    return ()
