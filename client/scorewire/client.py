"""The library's entry point. Embedded and remote clients send the same messages to the same service."""

import os
from pathlib import Path
from typing import Unpack

from scorewire import kinds, values
from scorewire.calls import Calls
from scorewire.errors import InputError
from scorewire.mot.calls import MotCalls, MotDatasets
from scorewire.options import ResamplingOptions, bootstrap_message, checked
from scorewire.plotting import PlotCalls
from scorewire.results import Comparison, Results
from scorewire.retrieval.calls import RetrievalCalls, RetrievalDatasets
from scorewire.runs import Runs
from scorewire.tokens import Tokens
from scorewire.tracking.calls import TrackingCalls, TrackingDatasets
from scorewire.transport.base import Transport
from scorewire.v1 import evaluation_pb2 as pb
from scorewire.views import Named, View


@checked()
def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    ca: str | os.PathLike[str] | None = None,
    plaintext: bool = False,
    timeout: float | None = None,
    retry_seconds: float | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> Client:
    """Return a client of a server, or of the service embedded in this process.

    Parameters
    ----------
    address : str, optional
        "HOST:PORT" of a server; by default SCOREWIRE_SERVER. With neither, the service is embedded and opens no port.
    token : str, optional
        The access token; by default SCOREWIRE_TOKEN.
    ca : path, optional
        A certificate to trust; by default SCOREWIRE_CA, or else the usual authorities.
    plaintext : bool
        Send everything, the token too, without TLS. Otherwise TLS is used beyond loopback.
    timeout : float, optional
        Each call's limit in seconds, retries included.
    retry_seconds : float, optional
        How long to retry while the server is unreachable: 120 if it has answered this process, and 5 if not.
    data_dir : path, optional
        The embedded service's folder of data sets and runs; by default SCOREWIRE_DATA_DIR.
    threads : int, optional
        The embedded service's threads; by default one for each core that the process may use.

    Examples
    --------
    >>> import scorewire
    >>> with scorewire.connect() as client:
    ...     client.tracking(predicted=[[0, 0, 10, 5]], truth=[[0, 0, 10, 10]]).mean_overlap
    0.5
    """
    if address and data_dir:
        raise InputError("a data folder is for the embedded service; a server has its own")
    setting = os.environ.get
    address = address or (None if data_dir else setting("SCOREWIRE_SERVER"))
    transport: Transport
    if address:
        from scorewire.transport.remote import Endpoint, Remote

        token = setting("SCOREWIRE_TOKEN") if token is None else token
        trusted = os.fspath(ca) if ca else setting("SCOREWIRE_CA")
        transport = Remote(Endpoint(address, token, trusted, plaintext, retry_seconds))
    else:
        from scorewire.transport.embedded import Embedded

        folder = data_dir or setting("SCOREWIRE_DATA_DIR")
        threads = None if threads is None else values.whole("threads", threads, 1, 4096)
        transport = Embedded(Path(folder).expanduser().absolute() if folder else None, threads)
    return Client(Calls(transport, timeout))


class KindInfo(View):
    """A kind of evaluation that the service offers, with the names of its protocols."""

    name: str
    protocols: list[str]


class Info(View, message="GetInfoResponse"):
    """The service's version and limits. `caller` is the name of your token."""

    version: str
    limits: dict[str, int]
    kinds: Named[KindInfo]
    protocols: list[str]
    """Those of single-target tracking."""
    has_store: bool
    threads: int
    caller: str


class Datasets(RetrievalDatasets, TrackingDatasets, MotDatasets):
    """Labels and truth that the server keeps, for calls to name with `dataset`. A data set never changes."""


class Client(RetrievalCalls, TrackingCalls, MotCalls, PlotCalls):
    """The calls of the service. `connect` makes one. It is safe to share between threads, and to use after a fork."""

    datasets: Datasets
    runs: Runs
    tokens: Tokens

    def __init__(self, calls: Calls) -> None:
        super().__init__(calls)
        self.datasets, self.runs, self.tokens = Datasets(calls), Runs(calls), Tokens(calls)

    @checked(ResamplingOptions)
    def compare(self, results: Results, **resampling: Unpack[ResamplingOptions]) -> Comparison:
        """Compare methods or trackers in pairs, on the same queries or sequences.

        Each pair gets the difference of the ranking figure, its paired bootstrap interval, and the two-sided p-value
        of a randomisation test that swaps the two methods' values. P-values are not corrected for the number of pairs.

        Parameters
        ----------
        results : result, stored run, list or dict
            Results of one kind with the same rules, truth and scope. Retrieval results need `per_query=True`.
        **resampling
            See `ResamplingOptions`.

        Examples
        --------
        >>> import scorewire
        >>> truth = {"a": [[0, 0, 10, 10]], "b": [[0, 0, 20, 20]]}
        >>> halves = {"a": [[0, 0, 10, 5]], "b": [[0, 0, 20, 10]]}
        >>> client = scorewire.connect()
        >>> result = client.tracking(trackers={"exact": truth, "half": halves}, truth=truth)
        >>> client.compare(result).differences[0].difference
        0.5
        """
        request = pb.CompareRequest(bootstrap=bootstrap_message(resampling))
        for result in self.runs._fetched(results):
            getattr(request, kinds.of(result.message) or "").append(result.message)
        return Comparison(self._calls.unary("Compare", request, large=True).comparison)

    def info(self) -> Info:
        """Return the service's version, limits and protocols."""
        return Info(self._calls.unary("GetInfo", pb.GetInfoRequest()))

    def warm_up(self, kind: str) -> None:
        """Load now what the first "retrieval", "tracking" or "mot" call would wait for. A server has it all loaded.

        After an install this compiles all of that kind's kernels, which takes seconds, and keeps them on disk.
        """
        self._calls.transport.warm_up(values.text("kind", kind))

    def close(self) -> None:
        """Wait for the calls that were submitted, and then let go of the connection or the embedded service."""
        self._calls.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
