"""The fonts that a text needs."""

from functools import cache
from pathlib import Path

from matplotlib import font_manager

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


def families_for(text: str) -> tuple[str, ...]:
    covered = _main_characters()
    if all(ord(character) in covered for character in set(text) - {"\n"}):
        return (_MAIN_FAMILY,)
    return (_MAIN_FAMILY, *_cjk_families())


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
