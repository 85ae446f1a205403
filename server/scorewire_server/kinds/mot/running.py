"""A tracker's running scores, at the cost of the sequences that changed."""

from collections.abc import Callable

import numpy as np

from scorewire.v1 import mot_pb2 as pb
from scorewire_server.kinds.mot import result
from scorewire_server.metrics.mot import figures
from scorewire_server.metrics.mot.protocols import Protocol
from scorewire_server.metrics.mot.sequence import Tally


class RunningScores:
    def __init__(self) -> None:
        self.changed: dict[str, Tally] = {}
        """By sequence: the tallies that are new since the last `fill`."""
        self._shown: dict[str, pb.MotScores] = {}
        self._without_match: set[str] = set()
        # A row for each sequence, since taking old sums out of a total would leave their rounding behind.
        self._rows: dict[str, int] = {}
        self._sums = np.zeros((0, figures.SIZE))

    def fill(self, scores: pb.MotScores, protocol: Protocol, only_changes: bool, check: Callable[[], None]) -> None:
        changed, self.changed = self.changed, {}
        for name, tally in sorted(changed.items()):
            check()
            if (row := self._rows.setdefault(name, len(self._rows))) == len(self._sums):
                self._sums = np.resize(self._sums, (row + row // 4 + 1, figures.SIZE))
            self._sums[row] = tally.sums
            shown = self._shown[name] = result.sequence_scores(name, tally, protocol, is_final=False)
            (self._without_match.discard if shown.true_positives else self._without_match.add)(name)
        scores.sequences.extend(self._shown[name] for name in sorted(changed if only_changes else self._shown))
        result.fill_pooled(scores, self._sums[: len(self._rows)].sum(axis=0), protocol, not self._without_match)
