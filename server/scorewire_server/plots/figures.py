"""How legends and axes name the figures that rank results, by field name."""

TRACKING_FIGURES = {
    "mean_overlap": "mean overlap",
    "success_auc": "success AUC",
    "success_rate_50": "success at 0.5",
    "success_rate_75": "success at 0.75",
    "precision_at_20": "precision at 20 px",
    "precision_auc": "precision AUC",
    "norm_precision_at_20": "normalised precision at 0.2",
    "norm_precision_auc": "normalised precision AUC",
}
FIGURES = TRACKING_FIGURES | {"map": "mAP", "mean_center_error": "mean centre error"}
