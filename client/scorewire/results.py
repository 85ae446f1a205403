"""What the results of every kind have in common, and the forms in which several are passed together."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from scorewire import errors, kinds, values
from scorewire.tabular.table import Table
from scorewire.views import Floats, Named, View, view


class Identity(View):
    """What a result scored. Results are ranked together, or share a table's column, only where it is equal."""

    kind: str
    rules: dict[str, str]
    """The rules that can move the figures, such as the protocol or the cut-off."""
    truth: str
    """A digest of the labels or the truth."""
    scope: str
    """The part of the truth that was scored; empty for all of it."""
    division: dict[str, str]
    """What methods must share to be ranked together, such as their code length. `compare` may cross it."""


class Figure(View):
    """One number of a result, with how to show it."""

    name: str
    label: str
    value: float
    headline: bool
    lower_is_better: bool
    is_fraction: bool


class Summary(View):
    """One method's or tracker's figures, in the form that tables and leaderboards read for every kind."""

    name: str
    identity: Identity
    ranked_by: str
    figures: Named[Figure]
    definition: str
    coverage: str
    tags: dict[str, str]


class Bootstrap(View):
    """The settings behind an interval."""

    resamples: int
    seed: int
    confidence: float


class Interval(View):
    """A percentile bootstrap interval."""

    low: float
    high: float
    bootstrap: Bootstrap


class Difference(View):
    """One method against another: `first_score - second_score`, its interval, and a two-sided p-value."""

    first: str
    second: str
    first_score: float
    second_score: float
    difference: float
    interval: Interval
    p_value: float


class Comparison(View):
    """Every pair of some methods, compared by `figure` on the same `samples` queries or sequences."""

    figure: str
    samples: int
    unit: str
    differences: list[Difference]

    def table(self) -> Table:
        """Return a table with a row for each pair."""
        from scorewire.tabular.comparison import comparison_table

        return comparison_table(self)

    def _repr_html_(self) -> str:
        return self.table().render("html")


class Definition(View):
    """The rules behind a result's figures. As a string it is the words to quote."""

    text: str

    def __str__(self) -> str:
        return self.text


class Result(View):
    """The result of an evaluation of any kind. In a notebook it shows as its table."""

    identity: Identity | None
    """What was scored. Running scores have none."""
    summaries: Named[Summary]
    """Each method's or tracker's figures, as `scorewire.table` reads them."""
    tags: dict[str, str]
    notes: list[str]
    """Whatever was repaired, left out or looks suspect."""
    warnings: list[str]
    """Those of the notes that point to a mistake. Each is also raised as a `ScorewireWarning`."""

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """Return the figures as a flat dict for TensorBoard, W&B or MLflow."""
        raise NotImplementedError

    def table(self) -> Table:
        """Return the table that the command line prints first. `table().to_pandas()` gives a DataFrame."""
        return kinds.module(kinds.of(self.message) or "", "tables").table(self)

    def renamed(self, name: str) -> Self:
        """Return a copy whose method or tracker has this name. Several trackers become NAME/TRACKER."""
        message = type(self.message)()
        message.CopyFrom(self.message)
        self._rename(message, values.text("a name", name))
        return view(message)

    def _rename(self, message: Any, name: str) -> None:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        import html

        return self.table().render("html") + "".join(f"<p>Note: {html.escape(note)}</p>" for note in self.notes)


class Step(View):
    """One recorded result, without its curves. `score` is the value of `figure`, by which it is ranked."""

    step: int
    time: str
    figure: str
    score: float | None
    definition: str
    coverage: str
    dataset: str
    dataset_digest: str
    summary: Summary
    superseded: bool
    """It is left from before a rerun that has not reached it."""
    sealed: bool


class StoredRun(View, message="Run"):
    """A named series of steps by one author. A list holds only its last step on each data set."""

    author: str
    name: str
    steps: list[Step]
    step_count: int
    trend: Floats
    """On a leaderboard: the scores of its latest steps, oldest first."""

    _get: Callable[..., RunDetails] | None = None
    """`runs.get` of the client that listed it."""

    def details(self) -> RunDetails:
        """Fetch the run with the whole result of its last step, which on a leaderboard is the one that is ranked."""
        if self._get is None:
            raise errors.InputError(f"this run has no curves or details: pass client.runs.get({self.name!r})")
        last = max(self.steps, key=lambda step: (not step.superseded, step.step))
        is_on_one = all(step.dataset == last.dataset for step in self.steps)
        return self._get(f"{self.author}/{self.name}", last.step, dataset=last.dataset if is_on_one else None)


class RunDetails(View, message="GetRunResponse"):
    """A `run` with all its steps, and one `step` with its whole `result`."""

    run: StoredRun
    step: Step

    @property
    def result(self) -> Any:
        """The step's result, of its kind's class."""
        return view(getattr(self.message, self.message.WhichOneof("result")))

    def _repr_html_(self) -> str:
        return self.result._repr_html_()


type Scored = Result | RunDetails | StoredRun
type Results = Scored | Iterable[Scored] | Mapping[str, Scored]
"""What `plot`, `compare` and the tables take: a result or a stored run, a list of them, or a dict of them by name."""


def listed(given: Results) -> list[tuple[str | None, Scored]]:
    """Each item, with its name if a dict gave it one."""
    items = list(given.items()) if isinstance(given, Mapping) else [(None, each) for each in values.listed(given)]
    for _, item in items:
        if not isinstance(item, (Result, RunDetails, StoredRun)):
            raise errors.InputError(f"expected results or stored runs, not {type(item).__name__}")
    if not items:
        raise errors.InputError("there are no results")
    return items  # type: ignore[return-value]


def whole(given: Results, kind: str | None = None) -> list[Any]:
    """The results themselves, all of one kind, under the names that a dict or their runs give them."""
    results = []
    for name, item in listed(given):
        if isinstance(item, StoredRun):
            item = item.details()
        if isinstance(item, RunDetails):
            name, item = name or f"{item.run.author}/{item.run.name}", item.result
        assert isinstance(item, Result)
        kind = kind or kinds.of(item.message)
        if kind != kinds.of(item.message):
            raise errors.InputError(f"expected {kind} results only, but one is of {kinds.of(item.message)}")
        results.append(item if name is None else item.renamed(name))
    return results


def received(message: Any) -> Any:
    """A call's result, once its warnings are raised."""
    for warning in message.warnings:
        errors.warn(warning)
    return view(message)
