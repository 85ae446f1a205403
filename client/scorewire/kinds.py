"""The kinds of evaluation. Shared code reaches a kind only through here.

A kind NAME is the package `scorewire.NAME`, with these modules:

    calls    its methods, which `Client` takes in as base classes
    result   its result classes, each named after its message in NAME.proto
    tables   `table(results)`, the table that stands for its results
    command  `command`, and for `dataset add` its `DATASET_OPTIONS`, `claims_dataset` and `add_dataset`
"""

import importlib
from typing import Any

NAMES = ("retrieval", "tracking", "mot")


def module(kind: str, name: str) -> Any:
    return importlib.import_module(f"scorewire.{kind}.{name}")


def of(message: Any) -> str | None:
    """The kind that a message belongs to, if any."""
    stem = message.DESCRIPTOR.file.name.rpartition("/")[2].partition(".")[0]
    return stem if stem in NAMES else None
