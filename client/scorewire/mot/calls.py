"""The client's methods for multi-object tracking."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from typing import Any, Unpack

from scorewire import values
from scorewire.calls import Connected
from scorewire.datasets import Dataset, DatasetCalls, SealingOptions, describe
from scorewire.errors import InputError
from scorewire.mot import request
from scorewire.mot.options import BoxFormat, MotArguments, MotOptions, MotProtocol, fill
from scorewire.mot.result import MotResult
from scorewire.mot.rows import as_tracks
from scorewire.mot.stream import REPLAY_BYTES, MotStream
from scorewire.options import checked
from scorewire.results import received
from scorewire.transport.base import Control
from scorewire.v1 import evaluation_pb2 as pb
from scorewire.v1 import store_pb2


class MotCalls(Connected):
    @checked(MotArguments)
    def mot(self, **options: Unpack[MotArguments]) -> MotResult:
        """Score trackers of many objects: HOTA, CLEAR and the identity figures, as TrackEval gives them.

        Rows are as in MOTChallenge's files, in any order: frame (from 1), id, x, y, w, h, and up to four more columns.
        In the truth, column 7 is a flag (0 to ignore the box) and column 8 a class (1 for a pedestrian). Under the
        KITTI protocols, rows are as in KITTI's files, with the type as text. docs/mot.md defines the figures.

        Parameters
        ----------
        **options
            `predicted` or `trackers`, `truth` or `dataset`, `protocol`, and the others of `MotArguments`.

        Examples
        --------
        >>> import scorewire
        >>> truth = [[frame, 1, 0, 0, 10, 10] for frame in (1, 2, 3, 4)]
        >>> predicted = [[frame, 7 if frame < 3 else 8, 0, 0, 10, 10] for frame in (1, 2, 3, 4)]
        >>> result = scorewire.connect().mot(predicted={"a": predicted}, truth={"a": truth}, protocol="mot17")
        >>> round(result.hota, 3), result.mota, result.idf1, result.id_switches
        (0.707, 0.75, 0.5, 1)
        """
        control, opening = self._calls.control(options.get("timeout")), _opening(options)
        return received(self._calls.upload("StreamMot", lambda: self._mot_requests(opening, options), control).result)

    @checked(MotArguments)
    def submit_mot(self, **options: Unpack[MotArguments]) -> Future[MotResult]:
        """Run `mot` in the background, on a snapshot of the arrays. Cancelling the future stops the work.

        Examples
        --------
        >>> import scorewire
        >>> rows = [[1, 1, 0, 0, 10, 10]]
        >>> scorewire.connect().submit_mot(predicted=rows, truth=rows, protocol="mot17").result().hota
        1.0
        """
        control = self._calls.control(options.get("timeout"))
        return self._calls.submit_upload("StreamMot", list(self._mot_requests(_opening(options), options)), control)

    @checked(MotOptions)
    def mot_stream(self, *, replay_bytes: int = REPLAY_BYTES, **options: Unpack[MotOptions]) -> MotStream:
        """Open a stream, to which a tracker of many objects sends each frame as it goes.

        Parameters
        ----------
        replay_bytes : int
            The stream survives a server's restart by sending its frames again, as long as they are within this size.
        **options
            See `MotOptions`. `timeout` is for the whole stream, and by default there is none.

        Examples
        --------
        >>> import scorewire
        >>> with scorewire.connect().mot_stream(protocol="mot17") as stream:
        ...     stream.add_sequence("a", [[1, 1, 0, 0, 10, 10], [2, 1, 0, 0, 10, 10]])
        ...     stream.update("a", frame=1, ids=[7], boxes=[[0, 0, 10, 10]])
        ...     stream.current().mota, stream.finish().mota
        (1.0, 0.5)
        """
        name = options.get("dataset")
        stored = None if name is None else describe(self._calls, name, "mot")
        return MotStream(self._calls.transport, Control(options.get("timeout")), options, stored, replay_bytes)

    def _mot_requests(self, opening: pb.StreamMotRequest, options: MotArguments) -> Iterator[pb.StreamMotRequest]:
        given = options.get("trackers") or {options.get("name", "tracker"): options.get("predicted")}
        truth = {} if options.get("truth") is None else request.by_sequence("`truth`", options["truth"])
        lengths, chosen = request.lengths_of(truth, options.get("lengths")), set(opening.options.sequences)
        sole_name = "" if all(isinstance(rows, Mapping) for rows in given.values()) else self._sole_name(opening, truth)
        trackers = {
            values.text("a tracker's name", name): request.by_sequence(f"the results of {name}", rows, sole_name)
            for name, rows in given.items()
        }
        for name, results in trackers.items():
            if not any(not chosen or sequence in chosen for sequence in results):
                raise InputError(f"{name} has no results for any {'chosen ' if chosen else ''}sequence")
        parts = request.Parts(pb.StreamMotRequest, "frames", options, self._calls.transport.is_remote)
        yield opening
        for sequence in dict.fromkeys([*truth, *(name for results in trackers.values() for name in results)]):
            if sequence in truth:
                yield from parts.truth(sequence, request.as_truth(sequence, truth[sequence], lengths.get(sequence)))
            if not chosen or sequence in chosen:
                for name, results in trackers.items():
                    if sequence in results:
                        rows = as_tracks(f"the results of {name} on {sequence}", results[sequence], is_truth=False)
                        yield from parts.batches(name, sequence, rows)
                parts.finish_sequence(sequence)
        yield from parts.flush()
        yield pb.StreamMotRequest(commit=parts.commit)

    def _sole_name(self, opening: pb.StreamMotRequest, truth: Mapping[str, Any]) -> str:
        """The sequence that rows without a name belong to."""
        names = list(opening.options.sequences or truth or describe(self._calls, opening.options.dataset).sequences)
        if len(names) != 1:
            raise InputError(f"the truth has {len(names)} sequences, so give the results as a dict by sequence")
        return names[0]


def _opening(options: MotArguments) -> pb.StreamMotRequest:
    trackers = options.get("trackers")
    if trackers is not None and not isinstance(trackers, Mapping):
        raise InputError("`trackers` must be a dict of each tracker's results by its name")
    if (options.get("predicted") is None) == (not trackers):
        raise InputError("give either one tracker's rows as `predicted`, or several trackers' as `trackers`")
    if (options.get("truth") is None) == (options.get("dataset") is None):
        raise InputError("give either `truth`, or the name of a stored `dataset`")
    opening = pb.StreamMotRequest()
    fill(opening.options, options)
    return opening


class MotDatasets(DatasetCalls):
    @checked(SealingOptions)
    def add_mot(
        self,
        name: str,
        *,
        truth: Any,
        protocol: MotProtocol,
        lengths: Mapping[str, int] | None = None,
        truth_format: BoxFormat = "xywh",
        **sealing: Unpack[SealingOptions],
    ) -> Dataset:
        """Store a multi-object benchmark's truth, with the protocol that calls use unless they name another.

        Parameters
        ----------
        name : str
            The name that calls give as `dataset`.
        truth, protocol, lengths, truth_format
            As for `Client.mot`.
        **sealing
            See `SealingOptions`.

        Examples
        --------
        >>> import scorewire, tempfile
        >>> with tempfile.TemporaryDirectory() as folder, scorewire.connect(data_dir=folder) as client:
        ...     client.datasets.add_mot("mine", truth={"a": [[1, 1, 0, 0, 10, 10]]}, protocol="mot17").sequences
        ['a']
        """
        sequences = request.by_sequence("`truth`", truth)
        known = request.lengths_of(sequences, lengths)

        def requests() -> Iterator[store_pb2.AddDatasetRequest]:
            parts = request.Parts(store_pb2.AddDatasetRequest, "mot_frames", {"truth_format": truth_format}, True)
            for sequence, rows in sequences.items():
                yield from parts.truth(sequence, request.as_truth(sequence, rows, known.get(sequence)))
            yield from parts.flush()
            yield store_pb2.AddDatasetRequest(mot_commit=parts.commit)

        header = store_pb2.DatasetHeader(kind="mot", protocol=values.text("protocol", protocol or ""))
        return self._add(name, header, sealing, requests)
