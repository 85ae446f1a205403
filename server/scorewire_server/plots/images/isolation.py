"""Keeps drawing apart from other threads, and from the matplotlib settings of a process that embeds the service."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a name such as "$x$" is text
    "text.hinting": "no_hinting",  # so that a text is equally wide at every resolution
    "pdf.fonttype": 42,  # TrueType; conferences reject Type 3
    "svg.fonttype": "none",  # text, not outlines
    "svg.hashsalt": "scorewire",  # ids are random without one
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.formatter.useoffset": False,
    **{f"{part}size": 7 for part in ("xtick.label", "ytick.label", "legend.font", "legend.title_font")},
    **{
        f"{axis}tick.major.{part}": size
        for axis in "xy"
        for part, size in (("size", 2.5), ("pad", 2.5), ("width", 0.6))
    },
    "xtick.minor.size": 1.2,
    "xtick.minor.width": 0.4,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.35,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 2.6,
    "legend.handletextpad": 0.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e2e2e2",
    "grid.linewidth": 0.5,
    "lines.solid_capstyle": "butt",
}

_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the current image. Otherwise the child would keep our settings and matplotlib's own held locks.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@contextmanager
def isolated_matplotlib() -> Iterator[None]:
    with _lock, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # drawn as a box
        warnings.filterwarnings("error", "constrained_layout not applied")  # the labels would overlap
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        yield
