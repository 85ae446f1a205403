"""Intervals and paired comparisons in tables."""

from typing import Any

from scorewire.tabular.table import Cell, Table


def interval_header(interval: Any) -> list[str]:
    level = f"{100 * interval.bootstrap.confidence:g}%" if interval else ""
    return [f"{level} low", f"{level} high"]


def interval_cells(interval: Any) -> list[Cell]:
    return [interval.low, interval.high] if interval else [None, None]


def ranking_label(summary: Any) -> str:
    """Return the name for people of the figure that ranks a summary, such as "mAP@100"."""
    return str(next((each.label for each in summary.figures if each.name == summary.ranked_by), summary.ranked_by))


def comparison_table(comparison: Any, figure: str | None = None) -> Table:
    """Return a row for each pair of a `Comparison`. `figure` says what was compared, such as "mAP@100"."""
    interval = comparison.differences[0].interval
    return Table(
        f"Paired comparison of {figure or comparison.figure} over {comparison.samples:,} {comparison.unit}: "
        f"bootstrap interval and randomisation test, {interval.bootstrap.resamples:,} resamples, "
        f"seed {interval.bootstrap.seed}",
        ["first", "second", "first's", "second's", "difference", *interval_header(interval), "p"],
        [
            [
                pair.first,
                pair.second,
                pair.first_score,
                pair.second_score,
                pair.difference,
                *interval_cells(pair.interval),
                pair.p_value,
            ]
            for pair in comparison.differences
        ],
    )
