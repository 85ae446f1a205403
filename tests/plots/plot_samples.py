"""Made-up results that look like real ones, and ways to read the plots of them."""

from xml.etree import ElementTree

import numpy as np

from scorewire.v1 import plots_pb2, retrieval_pb2, store_pb2, tracking_pb2
from scorewire_server.plots.choices import chosen
from scorewire_server.plots.selection import select_charts
from scorewire_server.service.plotting import render, sources_of

TRACKERS = "KCF ECO TLD MDNet IVT ATOM SiamRPN++ DiMP Staple SRDCF CCOT Struck MIL OSTrack TransT".split()  # noqa: SIM905


def method(name="", quality=0.8, top_k=5000, bits=32):
    k = np.unique(np.geomspace(1, 60_000, 200).astype(int))
    recall = np.minimum(1, quality * k / np.hypot(k, 6000) + (1 - quality) * k / 60_000 + k / 1.2e7)
    radius = np.arange(bits + 1)
    relevant, irrelevant = (np.exp(-(((radius / bits - mean) / 0.13) ** 2)) for mean in (0.5 - quality / 3, 0.5))
    relevant, irrelevant = relevant / relevant.sum(), irrelevant / irrelevant.sum()
    hits, misses = np.cumsum(relevant), 9 * np.cumsum(irrelevant)
    return retrieval_pb2.RetrievalResult(
        name=name,
        map=quality,
        definition={"top_k": top_k},
        pr_by_rank={"k": k, "precision": np.minimum(1, recall * 6000 / k), "recall": recall},
        pr_by_radius={"radius": radius, "precision": hits / (hits + misses), "recall": hits},
        distances={"relevant": relevant, "irrelevant": irrelevant},
    )


def scores(name, quality, frames=300, per_frame=False):
    rng = np.random.default_rng(int(quality * 1000))
    drift = np.convolve(rng.normal(size=frames + 29), np.hanning(30) / 14, "valid")
    overlap = np.clip(quality + drift + rng.normal(0, 0.015, frames), 0, 1)
    error = 60 * (1 - overlap) ** 2
    overlaps, pixels = np.linspace(0, 1, 21), np.arange(51)
    precision = [np.mean(error <= t) for t in pixels]
    return tracking_pb2.TrackingScores(
        name=name,
        mean_overlap=overlap.mean(),
        mean_center_error=error.mean(),
        success_auc=quality,
        precision_at_20=precision[20],
        norm_precision_at_20=precision[20],
        success_curve={"threshold": overlaps, "value": [np.mean(overlap > t) for t in overlaps]},
        precision_curve={"threshold": pixels, "value": precision},
        norm_precision_curve={"threshold": pixels / 100, "value": precision},
        sequence_count=38,
        per_frame=[{"overlap": overlap, "center_error": error, "norm_center_error": error / 100}] * per_frame,
    )


def tracking(names=("KCF", "ECO"), protocol="otb", sequences=("Shaking", "Bolt"), attributes=(), frames=300):
    """Later trackers are better."""
    figures = {"success_figure": "success_auc", "precision_figure": "precision_at_20"}
    result = tracking_pb2.TrackingResult(protocol=protocol, definition=figures)
    for name, quality in zip(names, np.linspace(0.4, 0.7, len(names)), strict=True):
        tracker = scores(name, quality)
        tracker.sequences.extend(scores(sequence, quality, frames, per_frame=True) for sequence in sequences)
        tracker.attributes.extend(scores(attribute, quality - 0.1) for attribute in attributes)
        result.trackers.append(tracker)
    return result


def summary(value, name="", figure="map", tags=None, **identity):
    figures = [
        {"name": figure, "label": "mAP", "value": value},
        {"name": "error", "value": 1 - value, "lower_is_better": True},
    ]
    return {"name": name, "ranked_by": figure, "figures": figures, "tags": tags, "identity": identity}


def run(name="baseline", author="ana", quality=0.8, figure="map"):
    steps = [{"step": i, "summary": summary(quality * (1 - 0.6 * 0.8**i), figure=figure)} for i in range(1, 21)]
    return store_pb2.Run(author=author, name=name, steps=steps)


def charts(**fields):
    request = plots_pb2.PlotRequest(**fields)
    return {chart.name: chosen(chart, request) for chart in select_charts(sources_of(request), request.kinds)}


def images(**fields):
    return {image.file_name: image.data for image in render(plots_pb2.PlotRequest(**fields)).images}


def svg_texts(data):
    return [element.text for element in ElementTree.fromstring(data).iter("{http://www.w3.org/2000/svg}text")]
