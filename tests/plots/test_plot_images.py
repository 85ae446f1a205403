"""The files that come out, and the process that they leave behind."""

import io
import multiprocessing
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread
from plot_samples import TRACKERS, images, method, run, svg_texts, tracking

from scorewire.v1 import plots_pb2
from scorewire_server.plots.images import fonts, marks
from scorewire_server.plots.images.isolation import isolated_matplotlib
from scorewire_server.service.plotting import render

PNG, SVG, PDF = plots_pb2.IMAGE_FORMAT_PNG, plots_pb2.IMAGE_FORMAT_SVG, plots_pb2.IMAGE_FORMAT_PDF
SUCCESS = [plots_pb2.PLOT_KIND_SUCCESS]


def steps_plot(image_format=PNG, name="baseline"):
    (data,) = images(runs=[run(name)], format=image_format, dpi=60).values()
    return data


def legend_pens(svg):
    """Each legend entry's name with the style of its line. The legend is drawn last."""
    names = [text.split()[0] for text in svg_texts(svg)[-len(TRACKERS) :]]
    return dict(zip(names, re.findall(r'<path [^>]*style="(.*?)"', svg.decode())[-len(names) :], strict=True))


def test_size_and_media_type():
    (image,) = render(plots_pb2.PlotRequest(runs=[run()], width=4, height=3, dpi=50)).images
    assert (image.file_name, image.media_type) == ("steps.png", "image/png")
    assert imread(io.BytesIO(image.data)).shape[:2] == (150, 200)


@pytest.mark.parametrize("names", [TRACKERS, ["W" * 200, "i" * 90 + "深" * 30]])
@pytest.mark.parametrize("size", [{}, {"width": 6, "height": 3}])
def test_nothing_touches_the_edge(names, size):
    result = tracking(names, sequences=["long " * 30])
    for data in images(
        tracking=[result], kinds=[*SUCCESS, plots_pb2.PLOT_KIND_ERROR_BY_FRAME], dpi=100, **size
    ).values():
        pixels = imread(io.BytesIO(data))
        assert np.all(pixels[[0, 1, -2, -1]] == 1) and np.all(pixels[:, [0, 1, -2, -1]] == 1)


def test_names_stay_text_in_rank_order():
    names = ["_ours", r"$x^\bad{$", "<b>&", "深度哈希", "bell\x07\uffff!"]
    svg = images(tracking=[tracking(names)], kinds=SUCCESS, format=SVG)["success.svg"]
    expected = ["bell  ! [0.700]", "深度哈希 [0.625]", "<b>& [0.550]", r"$x^\bad{$ [0.475]", "_ours [0.400]"]
    assert svg_texts(svg)[-5:] == expected


def test_chinese_names_have_their_own_glyphs():
    with isolated_matplotlib():
        assert fonts.families_for("Müller $x$") == ("DejaVu Sans",)
        if len(fonts.families_for("深")) == 1:
            pytest.skip("no CJK font is installed")
    assert steps_plot(name="深度") != steps_plot(name="哈希")


@pytest.mark.parametrize("name", ["ECO", "eco"])
def test_a_tracker_keeps_its_pen_and_takes_a_style(name):
    styles = [{"name": name, "color": "RebeccaPurple", "dash": "dotted", "width": 3}]
    drawn = images(tracking=[tracking(TRACKERS)], styles=styles, format=SVG)
    success, precision = legend_pens(drawn["success.svg"]), legend_pens(drawn["precision.svg"])
    assert list(success) != list(precision)
    assert success == precision
    assert len(set(success.values())) == 15
    assert all(part in success["ECO"] for part in ("#663399", "stroke-dasharray", "stroke-width: 3"))


def test_file_names_are_safe_and_unique():
    result = tracking(["a"], attributes=["../IV", "iv", "遮" * 200])
    result.trackers[0].ClearField("precision_curve")
    names = list(images(tracking=[result], format=SVG))
    assert len({name.casefold() for name in names}) == 8
    assert all(re.fullmatch(r"[\w-]+\.svg", name) and len(name.encode()) < 255 for name in names)


def test_pdf_embeds_truetype_and_no_date():
    pdf = steps_plot(PDF)
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf and b"/CreationDate" not in pdf


def test_a_long_series_gives_a_small_file():
    result = tracking(["a"], "plain", ["Long"], frames=200_000)
    assert all(len(svg) < 200_000 for svg in images(tracking=[result], format=SVG).values())


@pytest.mark.parametrize("image_format", [PNG, SVG, PDF])
def test_output_neither_reads_nor_changes_the_users_settings(image_format):
    expected = steps_plot(image_format)
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "axes.facecolor": "red"}):
        before = dict(matplotlib.rcParams.copy())
        assert steps_plot(image_format) == expected
        assert dict(matplotlib.rcParams.copy()) == before


def test_threads_at_once_draw_the_same():
    formats = [PNG, SVG, PDF] * 2
    with ThreadPoolExecutor(len(formats)) as pool:
        assert list(pool.map(steps_plot, formats)) == [steps_plot(each) for each in formats[:3]] * 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_during_drawing_can_draw():
    drawing = threading.Event()

    def draw_slowly():
        with isolated_matplotlib():
            drawing.set()
            threading.Event().wait(0.2)

    thread = threading.Thread(target=draw_slowly)
    thread.start()
    drawing.wait()
    child = multiprocessing.get_context("fork").Process(target=steps_plot, daemon=True)
    child.start()
    child.join(60)
    thread.join()
    assert child.exitcode == 0


def test_a_cancelled_call_stops_between_images():
    calls = iter([None])
    with pytest.raises(StopIteration):
        render(plots_pb2.PlotRequest(retrieval=[method()], format=SVG), lambda: next(calls))


def test_a_line_that_is_stroked_in_parts_has_no_gaps(monkeypatch):
    def drawn():
        (data,) = images(runs=[run()], markers=False, dpi=100).values()
        return imread(io.BytesIO(data))

    whole = drawn()
    monkeypatch.setattr(marks, "_PIXELS_AT_ONCE", 30)
    assert 0 < np.abs(drawn() - whole).max() < 0.4
