"""Stored data sets: what is the same for every kind."""

import builtins
import itertools
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, TypedDict

from scorewire import values
from scorewire.calls import Calls, Connected
from scorewire.errors import InputError
from scorewire.options import request_id
from scorewire.v1 import store_pb2 as pb
from scorewire.views import View


class SealingOptions(TypedDict, total=False):
    """The options that make a data set a challenge."""

    sealed: bool
    """Members must score all of it under its own rules, and get only the rounded headline figures."""
    submissions_per_day: int | None
    """The scored calls that each member may make in a day, counted from midnight UTC; 5 by default."""
    closes: str | datetime | None
    """When members' calls stop being taken, such as "2030-06-30T23:59Z". Without a zone it is this machine's time."""


class Sealing(View):
    """The terms of a sealed data set. `closes` is empty if it never closes."""

    submissions_per_day: int
    closes: str


class Dataset(View):
    """The description of a stored data set. The sizes that do not apply to its kind are 0 or empty."""

    name: str
    kind: str
    digest: str
    author: str
    time: str
    contents: str
    """What it holds, in words."""
    sealing: Sealing | None
    protocol: str
    queries: int
    gallery: int
    bits: int | None
    retrieval: Any
    """What else a retrieval data set holds."""
    sequences: list[str]
    frames: int


class DatasetCalls(Connected):
    def get(self, name: str) -> Dataset:
        """Describe the data set of this name. Its labels or truth never leave the server."""
        return describe(self._calls, name)

    def list(self) -> builtins.list[Dataset]:
        """Describe all data sets, in the order of their names."""
        listing = self._calls.unary("ListDatasets", pb.ListDatasetsRequest(), large=True)
        return [Dataset(each) for each in listing.datasets]

    def remove(self, name: str) -> None:
        """Remove a data set, as an administrator. The runs that were recorded on it stay readable."""
        request = pb.RemoveDatasetRequest(name=values.text("name", name), request_id=request_id())
        self._calls.unary("RemoveDataset", request)

    def _add(
        self, name: str, header: pb.DatasetHeader, sealing: SealingOptions, parts: Callable[[], Iterable[Any]]
    ) -> Dataset:
        """`parts` gives the messages after the header, and is called again for each try."""
        header.name, header.request_id = values.text("a data set's name", name), request_id()
        quota, closes = sealing.get("submissions_per_day"), sealing.get("closes")
        if sealing.get("sealed"):
            header.sealing.submissions_per_day = 0 if quota is None else values.whole("submissions_per_day", quota, 1)
            header.sealing.closes = "" if closes is None else _with_zone(closes)
        elif quota is not None or closes is not None:
            raise InputError("`submissions_per_day` and `closes` belong to a sealed data set: add `sealed=True`")

        def requests() -> Iterable[Any]:
            return itertools.chain([pb.AddDatasetRequest(header=header)], parts())

        return Dataset(self._calls.upload("AddDataset", requests, self._calls.control()).dataset)


def describe(calls: Calls, name: str, kind: str | None = None) -> Dataset:
    """The data set of this name, which must be of `kind` if one is given."""
    request = pb.GetDatasetRequest(name=values.text("dataset", name))
    dataset = Dataset(calls.unary("GetDataset", request, large=True).dataset)
    if kind not in (None, dataset.kind):
        raise InputError(f"the data set {dataset.name!r} is for {dataset.kind}, not {kind}")
    return dataset


def _with_zone(moment: str | datetime) -> str:
    if not isinstance(moment, datetime):
        text = values.text("closes", moment).strip().upper().replace("Z", "+00:00")
        try:
            if ":" not in text:  # a bare date could mean the start of that day or its end
                raise ValueError
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise InputError(f"`closes` must be a date and time, such as 2030-06-30T23:59Z, not {moment!r}") from None
    return (moment if moment.tzinfo else moment.astimezone()).isoformat()
