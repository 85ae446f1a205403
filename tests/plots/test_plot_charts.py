"""Which charts a request gives, and what is on them."""

import numpy as np
import pytest
from plot_samples import charts, images, method, run, svg_texts, tracking

from scorewire.v1 import plots_pb2, tracking_pb2
from scorewire_server.plots.names import file_stems
from scorewire_server.plots.thinning import thinned

NAN = float("nan")


def labels(chart):
    return [line.label for line in chart.lines]


def corners(chart):
    return list(zip(chart.lines[0].x, chart.lines[0].y, strict=True))


def one_sequence(protocol="plain", **frames):
    result = tracking(["KCF"], protocol, ["Shaking"])
    result.trackers[0].sequences[0].per_frame[0].CopyFrom(tracking_pb2.FrameScores(**frames))
    return result


def test_retrieval_draws_what_the_data_allow():
    result = method()
    assert list(charts(retrieval=[result])) == ["pr_by_rank", "pr_by_radius", "precision_at_k", "distances"]
    result.ClearField("pr_by_radius")
    result.ClearField("distances")
    drawn = charts(retrieval=[result])
    assert list(drawn) == ["pr_by_rank", "precision_at_k"]
    assert drawn["precision_at_k"].x.log
    assert corners(drawn["pr_by_rank"]) == list(zip(result.pr_by_rank.recall, result.pr_by_rank.precision, strict=True))


def test_retrieval_legend_gives_map_with_its_cut_off():
    chart = charts(retrieval=[method("", 0.5), method("CSQ"), method("CSQ")])["pr_by_rank"]
    assert chart.legend_heading == "Method [mAP@5000]"
    assert labels(chart) == ["method 1 [0.500]", "CSQ [0.800]", "CSQ (2) [0.800]"]
    chart = charts(retrieval=[method("a", top_k=10), method("b", top_k=20)])["pr_by_rank"]
    assert labels(chart) == ["a [mAP@10 0.800]", "b [mAP@20 0.800]"]


def test_irrelevant_distances_lie_below_the_axis():
    line = charts(retrieval=[{"distances": {"relevant": [0.75, 0.25], "irrelevant": [0.1, 0.9]}}])["distances"].lines[0]
    shown = ~np.isnan(line.y)
    assert (line.x[shown].tolist(), line.y[shown].tolist()) == ([0, 1, 0, 1], [0.75, 0.25, -0.1, -0.9])


def test_each_plot_ranks_by_its_own_figure():
    first, second = tracking(["KCF", "ECO"]), tracking(["TLD"])
    first.trackers[0].precision_at_20, first.trackers[1].precision_at_20 = 0.9, 0.2
    second.trackers[0].success_auc = 0.6909
    second.trackers[0].ClearField("precision_at_20")
    for tracker in [*first.trackers, *second.trackers]:
        tracker.evaluation = "TRE"
    drawn = charts(tracking=[first, second])
    assert labels(drawn["success"]) == ["ECO [0.700]", "TLD [0.691]", "KCF [0.400]"]
    assert labels(drawn["precision"]) == ["KCF [0.900]", "ECO [0.200]", "TLD"]
    assert drawn["success"].title == "Success plots of TRE (otb protocol)"


def test_default_benchmark_plots_follow_the_result():
    result = tracking(attributes=["IV"])
    drawn = charts(tracking=[result])
    assert list(drawn) == ["success", "precision", "success_IV", "precision_IV"]
    assert drawn["success_IV"].title.endswith("IV, 38 sequences")
    assert labels(drawn["success_IV"]) == ["ECO [0.600]", "KCF [0.300]"]
    result.definition.norm_precision_figure = "norm_precision_at_20"
    assert "norm_precision" in charts(tracking=[result])


def test_all_protocols_get_their_overall_plots():
    pooled = tracking(protocol="got10k")
    for tracker in pooled.trackers:
        tracker.ClearField("precision_curve")
    result = {"protocol": "all", "protocols": [tracking(attributes=["IV"]), pooled]}
    assert list(charts(tracking=[result])) == ["otb_success", "otb_precision", "got10k_success"]
    assert list(charts(tracking=[result], kinds=[plots_pb2.PLOT_KIND_PRECISION])) == ["otb_precision"]


@pytest.mark.parametrize(("sequences", "asked"), [(["Bolt", "Shaking"], "SHAKING"), (["Shaking"], "")])
def test_a_sequence_has_four_plots(sequences, asked):
    result = tracking(sequences=sequences, attributes=["IV"])
    result.trackers[0].sequences[-1].mean_center_error = 3.14
    drawn = charts(tracking=[result], sequence=asked)
    end = f"_{asked}" if asked else ""
    assert list(drawn) == [kind + end for kind in ("success", "precision", "overlap_by_frame", "error_by_frame")]
    assert all("Shaking" in chart.title for chart in drawn.values())
    assert labels(drawn["error_by_frame" + end])[0] == "KCF [3.1]"


def test_frames_count_from_one_after_the_start():
    drawn = charts(tracking=[one_sequence(start=5, overlap=[1, 0.5], center_error=[0, 7])])
    assert corners(drawn["error_by_frame"]) == [(6, 0), (7, 7)]


def test_plain_draws_exact_steps():
    frames = {"overlap": [0.5, NAN, 0, 0.25, 0.5], "center_error": [10, NAN, NAN, 70, 0]}
    drawn = charts(tracking=[one_sequence(**frames)])
    assert corners(drawn["success"]) == [(0, 0.75), (0.25, 0.75), (0.25, 0.5), (0.5, 0.5), (0.5, 0), (1, 0), (1, 0)]
    assert corners(drawn["precision"]) == [(0, 0.25), (10, 0.25), (10, 0.5), (50, 0.5), (50, 0.5)]
    assert len(corners(charts(tracking=[one_sequence("otb", **frames)])["success"])) == 21


def test_runs_are_drawn_over_their_scored_steps():
    gappy = run("wide", "bo")
    gappy.steps[0].summary.ClearField("figures")
    chart = charts(runs=[gappy, run()])["steps"]
    assert (labels(chart), chart.y.label) == (["bo/wide", "ana/baseline"], "mAP")
    assert corners(chart) == [(step.step, step.summary.figures[0].value) for step in gappy.steps[1:]]


def test_thinning_keeps_spikes_gaps_and_ends():
    x, y = np.arange(1e6), np.full(1_000_000, 0.5)
    y[123_456], y[654_321], y[800_100:800_110] = 1, 0, NAN
    kept_x, kept_y = thinned(x, y)
    assert len(kept_x) < 4000
    assert {0, 123_456, 654_321, 800_100, 999_999} <= set(kept_x)
    np.testing.assert_array_equal(kept_y, y[kept_x.astype(int)])


def test_thinning_keeps_the_first_ranks_of_a_log_axis():
    k = np.arange(1, 1e6)
    assert thinned(k, 1 / k, log_x=True)[0][:20].tolist() == list(range(1, 21))


def test_a_tracker_with_few_boxes_is_not_ranked_by_its_error():
    result = tracking(["TLD", "KCF", "ECO"], sequences=["Shaking"])
    for tracker, error, coverage in zip(result.trackers, (1.8, 112.5, 6.3), (2 / 365, 1, 0.9999), strict=True):
        scores = tracker.sequences[0]
        scores.mean_center_error, scores.error_coverage, scores.error_is_sparse = error, coverage, coverage < 0.5
    expected = ["ECO [6.3 on 99.9% of frames]", "KCF [112.5]", "TLD [unranked: boxes on 0.5% of frames]"]
    assert labels(charts(tracking=[result])["error_by_frame"]) == expected


def test_a_radar_has_a_spoke_for_each_attribute():
    result = tracking(attributes=["IV", "SV", "OCC"])
    result.trackers[1].attributes[1].success_auc = 0.9
    chart = charts(tracking=[result])["radar"]
    assert (list(chart.x.ticks.values()), labels(chart)) == (["IV", "SV", "OCC"], ["ECO [0.700]", "KCF [0.400]"])
    assert chart.lines[0].y == pytest.approx([0.6, 0.9, 0.6])


def test_sequences_that_are_spelt_alike_get_files_of_their_own():
    names = ["Jogging-1", "Jogging.1", "Jogging_1", "Jogging 1"]
    result = tracking(sequences=names, frames=30)
    one_by_one = [next(iter(charts(tracking=[result], sequence=name))) for name in names]
    assert len({file_stems([name])[0] for name in one_by_one}) == 4
    assert list(charts(tracking=[result], sequences=names, kinds=[plots_pb2.PLOT_KIND_SUCCESS])) == one_by_one


def test_radii_whose_balls_are_nearly_all_empty_get_no_point():
    balls = {"precision": [0, 0.02, 0.5, 0.3], "recall": [0, 0.001, 0.2, 1], "empty_share": [1, 0.98, 0.4, 0]}
    assert corners(charts(retrieval=[{"pr_by_radius": balls}])["pr_by_radius"]) == [(0.2, 0.5), (1, 0.3)]


def test_empty_balls_do_not_hook_the_curve_down_the_precision_axis():
    balls = {"precision": [0.15, 0.6, 0.95, 0.3], "recall": [0, 0.002, 0.008, 1], "empty_share": [0.85, 0.4, 0.04, 0]}
    assert corners(charts(retrieval=[{"pr_by_radius": balls}])["pr_by_radius"]) == [(0.008, 0.95), (1, 0.3)]


@pytest.mark.parametrize(("ranks", "is_log"), [(range(100, 1001, 100), False), ([1, 5, 10, 50, 100, 1000], True)])
def test_ranks_that_were_asked_for_are_labelled(ranks, is_log):
    shares = [0.5] * len(ranks)
    by_rank = {"k": ranks, "precision": shares, "recall": shares}
    fields = {"retrieval": [{"pr_by_rank": by_rank, "definition": {"ranks_asked": True}}], "kinds": [3]}
    assert charts(**fields)["precision_at_k"].x.log == is_log
    texts = svg_texts(images(**fields, format=plots_pb2.IMAGE_FORMAT_SVG)["precision_at_k.svg"])
    assert texts[: len(ranks) + 1] == [*map(str, ranks), "Items retrieved, k"]


def test_embeddings_get_cmc_and_score_densities_in_both_directions():
    def scored(direction, first):
        return {
            "name": "CLIP",
            "map": first,
            "definition": {"similarity": "cosine", "direction": direction, "top_k": 2, "whole_ranking": True},
            "pr_by_rank": {"k": [1, 2], "precision": [first, 0.5], "recall": [first, 1], "hit_rate": [first, 1]},
            "score_shares": {"edges": [0, 0.5, 0.75], "relevant": [0.25, 0.75], "irrelevant": [1, 0]},
        }

    drawn = charts(retrieval=[{**scored("forward", 0.5), "reverse": scored("reverse", 0.25)}])
    kinds = ["pr_by_rank", "precision_at_k", "cmc", "scores"]
    assert list(drawn) == [*kinds, *(f"reverse_{kind}" for kind in kinds)]
    assert (corners(drawn["cmc"]), corners(drawn["reverse_cmc"])) == ([(1, 0.5), (2, 1)], [(1, 0.25), (2, 1)])
    assert (drawn["pr_by_rank"].legend_heading, drawn["scores"].x.label) == ("Method [mAP@all]", "Cosine similarity")
    assert corners(drawn["scores"])[:6] == [(0, 0), (0, 0.5), (0.5, 0.5), (0.5, 3), (0.75, 3), (0.75, 0)]
    assert np.nanmin(drawn["scores"].lines[0].y) == -2
