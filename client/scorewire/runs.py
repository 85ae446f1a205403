"""Recorded runs: `client.runs`."""

import builtins

from scorewire import results, values
from scorewire.calls import Connected
from scorewire.options import checked, request_id
from scorewire.results import Identity, Results, RunDetails, StoredRun
from scorewire.v1 import store_pb2 as pb
from scorewire.views import View


class Ranking(View):
    """Runs of one identity, best first. Each holds only the step that is ranked."""

    definition: str
    coverage: str
    identity: Identity
    runs: list[StoredRun]


class Leaderboard(View, message="GetLeaderboardResponse"):
    """The runs on a data set, in one ranking for each identity. The largest comes first."""

    rankings: list[Ranking]


class Runs(Connected):
    """The runs that calls kept with `record`. A run is named "name" or "author/name".

    A bare name means your own run, or else the only one of that name.
    """

    @checked()
    def list(self, dataset: str | None = None) -> builtins.list[StoredRun]:
        """List all runs, or those on one data set, each with its last step on each data set."""
        request = pb.ListRunsRequest(dataset=values.text("dataset", dataset or ""))
        return [self._connected(StoredRun(run)) for run in self._calls.unary("ListRuns", request, large=True).runs]

    @checked()
    def get(self, run: str, step: int | None = None, *, dataset: str | None = None) -> RunDetails:
        """Fetch a run with all its steps, and the whole result of one.

        Parameters
        ----------
        run : str
            "name" or "author/name".
        step : int, optional
            The step whose result to fetch. By default it is the last, which after a rerun is the rerun's last.
        dataset : str, optional
            For a run on several data sets, the one that is meant. Its steps on the others are then left out.
        """
        request = pb.GetRunRequest(
            run=values.text("run", run),
            step=None if step is None else values.whole("step", step),
            dataset=None if dataset is None else values.text("dataset", dataset),
        )
        details = self._calls.unary("GetRun", request, large=True)
        if dataset is not None:
            meant = [each for each in details.run.steps if each.dataset == dataset]
            del details.run.steps[:]
            details.run.steps.extend(meant)
        return RunDetails(details)

    def remove(self, run: str) -> None:
        """Remove a run with all its steps, as its author or an administrator."""
        self._calls.unary("RemoveRun", pb.RemoveRunRequest(run=values.text("run", run), request_id=request_id()))

    @checked()
    def leaderboard(self, dataset: str, *, best: bool = False) -> Leaderboard:
        """Rank the runs on a data set by their last step or, with `best=True`, by their best one."""
        request = pb.GetLeaderboardRequest(dataset=values.text("dataset", dataset), best=bool(best))
        board = Leaderboard(self._calls.unary("GetLeaderboard", request, large=True))
        for ranking in board.rankings:
            for run in ranking.runs:
                self._connected(run)
        return board

    def _connected(self, run: StoredRun) -> StoredRun:
        run._get = run._get or self.get
        return run

    def _fetched(self, given: Results) -> builtins.list[results.Result]:
        """The whole results. A listed run that came from elsewhere, as by pickling, is looked up on this server."""
        items = results.listed(given)
        for _, item in items:
            if isinstance(item, StoredRun):
                self._connected(item)
        return results.whole([results.whole({name: item} if name else item)[0] for name, item in items])
