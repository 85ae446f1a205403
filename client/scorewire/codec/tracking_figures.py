"""The names of the single-target figures for people, which the server's summaries and the client's tables share."""

from typing import Any

LABELS = {
    "success_auc": "success AUC",
    "success_rate_50": "SR@0.5",
    "success_rate_75": "SR@0.75",
    "precision_at_20": "P@20",
    "precision_auc": "precision AUC",
    "norm_precision_at_20": "norm P@0.2",
    "norm_precision_auc": "norm AUC",
    "mean_overlap": "mean overlap",
    "mean_center_error": "centre error",
    "error_coverage": "error coverage",
    "fps": "fps",
}


def headlines(definition: Any) -> list[str]:
    """The figures that a protocol's benchmark reports, with the one that ranks trackers first."""
    if definition.pooled:
        return [definition.success_figure, "success_rate_50", "success_rate_75"]
    named = definition.success_figure, definition.precision_figure, definition.norm_precision_figure
    return [name for name in named if name]


def label(figure: str, definition: Any) -> str:
    return "AO" if figure == "mean_overlap" and definition.pooled else LABELS[figure]
