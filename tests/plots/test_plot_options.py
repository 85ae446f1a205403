"""The options for a paper, the pens, and the charts that every kind shares."""

import re

import numpy as np
import pytest
from plot_samples import TRACKERS, charts, images, method, run, summary, svg_texts, tracking

from scorewire.v1 import plots_pb2, store_pb2
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Axis, Chart, Line, Source, Spans
from scorewire_server.plots.images.pens import choose_pens
from scorewire_server.plots.images.rendering import render

SVG = plots_pb2.IMAGE_FORMAT_SVG
SUCCESS = [plots_pb2.PLOT_KIND_SUCCESS]


def points(chart):
    return {line.label: list(zip(line.x.tolist(), line.y.tolist(), strict=True)) for line in chart.lines}


def pens(names, **options):
    chart = charts(tracking=[tracking(names, frames=30)], kinds=SUCCESS)["success"]
    (chosen,) = choose_pens([chart], names, plots_pb2.PlotRequest(**options))
    return {line.name: pen for line, pen in zip(chart.lines, chosen, strict=True)}


def success_texts(result, **options):
    return svg_texts(images(tracking=[result], kinds=SUCCESS, format=SVG, **options)["success.svg"])


def test_titles_name_the_benchmark_and_can_be_set_or_left_out():
    result = tracking()
    result.benchmark = "UAV123"
    usual = success_texts(result)
    assert "Success plots of OPE on UAV123" in usual
    assert set(success_texts(result, title="$Ours$")) ^ set(usual) == {"$Ours$", "Success plots of OPE on UAV123"}
    assert set(success_texts(result, title="")) ^ set(usual) == {"Success plots of OPE on UAV123"}


def test_scores_can_be_left_out():
    assert success_texts(tracking(), no_scores=True)[-3:] == ["Tracker", "ECO", "KCF"]


def test_top_keeps_the_best_by_each_plots_own_figure():
    result = tracking(["a", "b", "c"], sequences=["Bolt"])
    result.trackers[0].sequences[0].mean_center_error = 0.1
    drawn = charts(tracking=[result], top=2)
    assert [line.name for line in drawn["success"].lines] == ["c", "b"]
    assert [line.name for line in drawn["error_by_frame"].lines] == ["a", "c"]
    methods = [method("a", 0.5), method("b", 0.3), method("c", 0.7)]
    assert [line.name for line in charts(retrieval=methods, top=2)["pr_by_rank"].lines] == ["a", "c"]


def test_ranges_set_the_ends_and_a_free_end_follows_what_is_seen():
    chart = charts(runs=[run()], x_range={"low": 10}, y_range={"high": 2})["steps"]
    assert (chart.x.ends, chart.y.high) == ((10, 20), 2)
    assert 0.6 < chart.y.low < 0.8 * (1 - 0.6 * 0.8**10)
    texts = success_texts(tracking(), x_range={"low": 40, "high": 50})
    assert "44" in texts


def test_a_name_has_its_colour_in_any_company_and_no_two_lines_look_alike():
    names = [*TRACKERS, *(f"tracker {letter * count}" for letter in "abcdefghijklmnopq" for count in range(1, 6))]
    together = pens(names)
    assert len({(pen.color, pen.dash, pen.marker_in_legend and pen.marker) for pen in together.values()}) == 100
    for company in (names[::-7], names[3:5], ["ECO"]):
        assert all(pen.color == together[name].color for name, pen in pens(company).items())
    assert pens(["ana/eco"])["ana/eco"].color == together["ECO"].color
    assert len({pen.color for pen in pens([f"{bits} bits" for bits in (16, 32, 48, 64, 128)]).values()}) == 5


def test_a_line_gives_way_to_a_style_that_takes_its_look():
    taken = {"name": "KCF", "color": pens(["ECO"])["ECO"].color, "dash": "solid"}
    assert pens(["ECO", "KCF"], styles=[taken])["ECO"].dash == "dashed"


def test_markers():
    assert not any(pen.marked for pen in pens(TRACKERS[:3]).values())
    marked = pens(TRACKERS[:8], markers=True).values()
    assert len({pen.marker for pen in marked}) == 8 and all(pen.marked for pen in marked)
    one = pens(["KCF", "ECO"], styles=[{"name": "KCF", "marker": "star"}])
    assert (one["KCF"].marker, len(one["KCF"].marked), one["ECO"].marked) == ("*", 21, [])
    dotted, bare = (images(runs=[run()], format=SVG, markers=choice)["steps.svg"] for choice in (None, False))
    assert dotted.count(b"<use") - bare.count(b"<use") == 21  # with the legend's


def test_results_that_differ_in_rules_or_truth_are_marked():
    def scored(name, **identity):
        result = method(name)
        result.summaries.add(**summary(0.8, **identity))
        return result

    index = scored("a", rules={"ties": "index"}, truth="x", division={"bits": "16"})
    longer = scored("b", rules={"ties": "index"}, truth="x", division={"bits": "64"})
    assert not charts(retrieval=[index, longer, method("hand-written")])["pr_by_rank"].caveat
    for other, labels in [
        (scored("b", rules={"ties": "best"}, truth="x"), ["a (ties=index)", "b (ties=best)"]),
        (scored("b", rules={"ties": "index"}, truth="y"), ["a (truth 1)", "b (truth 2)"]),
        (scored("b", rules={"ties": "index"}, truth="x", scope="half"), ["a (part 1)", "b (part 2)"]),
    ]:
        drawn = images(retrieval=[index, other], kinds=[1], format=SVG, title="", no_scores=True)
        assert svg_texts(drawn["pr_by_rank.svg"])[-4:] == [
            "Not comparable: the rules or the data differ",
            "Method",
            *labels,
        ]


def test_steps_are_joined_only_within_one_identity_and_data_set():
    def step(number, value, dataset="cifar", superseded=False, **identity):
        return {"step": number, "dataset": dataset, "superseded": superseded, "summary": summary(value, **identity)}

    steps = [step(0, 0.1), step(1, 0.2), step(2, 0.9, superseded=True), step(0, 0.3, "coco"), step(1, 0.4, "coco")]
    steps += [step(5, 0.5, rules={"ties": "best"})]
    steps += [
        step(i, value, "flickr", division={"direction": way})
        for i in (0, 1)
        for way, value in (("forward", 0.6), ("reverse", 0.7))
    ]
    drawn = {chart.title: points(chart) for chart in charts(runs=[store_pb2.Run(name="r", steps=steps)]).values()}
    assert drawn == {
        "cifar": {"r": [(0, 0.1), (1, 0.2)]},
        "cifar, ties=best": {"r": [(5, 0.5)]},
        "coco": {"r": [(0, 0.3), (1, 0.4)]},
        "flickr": {"r (direction=forward)": [(0, 0.6), (1, 0.6)], "r (direction=reverse)": [(0, 0.7), (1, 0.7)]},
    }


def tagged(value, bits, truth="x", **tags):
    return {"summaries": [summary(value, "unused", tags=tags, truth=truth, division={"bits": str(bits)})]}


def test_a_figure_against_a_tag_averages_seeds_and_keeps_truths_apart():
    results = [tagged(0.5, 128, method="CSQ"), tagged(0.25, 16, method="CSQ"), tagged(0.75, 128, method="CSQ")]
    results += [tagged(0.125, 16, method="ITQ"), tagged(1, 16, "y", method="ITQ")]
    first, second = charts(retrieval=results, against="bits").values()
    assert points(first) == {"CSQ": [(16, 0.25), (128, 0.625)], "ITQ": [(16, 0.125)]}
    np.testing.assert_allclose(first.lines[0].spread, [np.nan, 0.125 * 2**0.5])
    assert (first.x.ticks, points(second)) == ({16: "16", 128: "128"}, {"ITQ": [(16, 1)]})
    lowest = charts(retrieval=results[:4], against="bits", figures=["error"], top=1)["by_bits_error"]
    assert points(lowest) == {"CSQ": [(16, 0.75), (128, 0.375)]}


def test_a_tag_of_words_and_lines_by_another_tag():
    results = [tagged(0.5, 16, net="vit", loss="a"), tagged(0.25, 16, net="resnet", loss="a")]
    chart = charts(retrieval=[*results, tagged(1, 64, net="vit", loss="a")], against="net", lines="loss")["by_net"]
    assert chart.x.ticks == {0: "vit", 1: "resnet"}
    assert points(chart) == {"a (bits=16)": [(0, 0.5), (1, 0.25)], "a (bits=64)": [(0, 1)]}


def test_steps_of_countless_truths_are_refused():
    steps = [{"step": i, "summary": summary(0.5, truth=str(i))} for i in range(31)]
    with pytest.raises(InvalidInput, match="31 different truths"):
        charts(runs=[{"steps": steps}])


def test_bars_points_and_guides():
    groups = np.array([*range(11), 11, 0, -1])  # as many groups as colours lie between 0 and its neighbour 11
    rows = np.array([*range(11), 11, 11, 1], float)
    starts = np.array([0] * 11 + [10, 20, 0], float)
    chart = Chart(
        "bars",
        Axis("Frame"),
        Axis("Id", ticks={0: "first", 1: "<second>"}),
        [Line("switch", np.array([10.0]), np.array([0.0]), joined=False)],
        spans=Spans(rows, starts, starts + 10, groups),
        guides=[Line("level", np.array([0.0, 20, 99]), np.array([1.0, 2, 3]))],
    )
    (image,) = render(plots_pb2.PlotRequest(format=SVG), [Source([], {1: lambda: [chart]}, [1])], lambda: None).images
    assert {"first", "<second>", "level", "switch"} <= set(svg_texts(image.data))
    bars = re.findall(r'd="([^"]*)"[^>]*stroke: (#\w+); stroke-width: 8', image.data.decode())
    assert len(bars) == 12 and sum(path.count("M") for path, _ in bars) == 14
    assert bars[0][1] == "#d4d4d4"
    assert bars[1][0].count("M") == 2  # both of group 0's, and not that of group 11
