"""Plots from the library and the command line."""

import base64
import re
import subprocess
import sys

import numpy as np
import pytest
from plot_samples import svg_texts

import scorewire
from scorewire import InputError, synthetic
from scorewire.cli.plots import Plots
from support.processes import environment, run
from support.samples import WORKED

TRUTH = dict(zip(("Shaking", "Bolt"), synthetic.truth(2, 20).values(), strict=True))
TRACKERS = {name: synthetic.tracker(TRUTH, noise) for name, noise in (("KCF", 0.2), ("ECO", 0.1))}
FOUR = ("success", "precision", "overlap_by_frame", "error_by_frame")


@pytest.fixture
def keeper(tmp_path):
    with scorewire.connect(data_dir=tmp_path / "store") as client:
        yield client


def texts(client, results, **options):
    return {image.file_name[:-4]: svg_texts(image.data) for image in client.plot(results, format="svg", **options)}


def test_a_loop_over_sequences_keeps_every_file(embedded, tmp_path):
    result = embedded.tracking(trackers=TRACKERS, truth=TRUTH, per_frame=True)
    looped = [image for name in TRUTH for image in embedded.plot(result, tmp_path, sequence=name, dpi=30)]
    assert {path.stem for path in tmp_path.iterdir()} == {f"{kind}_{name}" for kind in FOUR for name in TRUTH}
    assert embedded.plot(result, sequence=list(TRUTH), dpi=30) == looped


def test_more_sequences_than_one_call_takes(embedded):
    truth = synthetic.truth(11, 20)
    result = embedded.tracking(predicted=truth, truth=truth)
    assert list(texts(embedded, result, sequence=list(truth), kinds="success")) == [f"success_{name}" for name in truth]


def test_a_run_gives_its_steps_and_whatever_curves_it_has(keeper):
    for step in range(3):
        keeper.retrieval(**WORKED, record="full", step=step)
        keeper.retrieval(**WORKED, record="bare", step=step, curves=False)
    full, bare = keeper.runs.get("full"), keeper.runs.get("bare")
    assert list(texts(keeper, bare)) == ["steps"]
    drawn = texts(keeper, [full, bare])
    assert list(drawn) == ["steps", "pr_by_rank", "pr_by_radius", "precision_at_k", "distances"]
    assert drawn["steps"][-2:] == ["full", "bare"]
    assert drawn["pr_by_rank"][-2:] == ["Method [mAP@all]", "full [0.603]"]
    assert texts(keeper, keeper.runs.list()[::-1], kinds="steps") == {"steps": drawn["steps"]}
    assert texts(keeper, {"Ours": full}, kinds="steps")["steps"][-1] == "Ours"
    two_steps = texts(keeper, [keeper.runs.get("full", 0), full], kinds="pr_by_rank", legend_scores=False)
    assert two_steps["pr_by_rank"][-2:] == ["full, step 0", "full, step 2"]
    with pytest.raises(InputError, match="pr_by_rank of 'bare' is empty"):
        keeper.plot([full, bare], kinds="pr_by_rank")


def test_results_and_runs_give_the_same_plot_against_a_tag(keeper):
    results = []
    for bits in (16, 32):
        job = {**synthetic.retrieval(20, 200, bits), "tags": {"method": "CSQ"}, "record": f"csq-{bits}"}
        keeper.retrieval(**{**job, **synthetic.retrieval(20, 200, bits, flipped=0.02)}, step=0)
        results.append(keeper.retrieval(**job, step=1))
    options = {"against": "bits", "figures": "precision_at_radius_2", "format": "svg"}
    (image,) = keeper.plot(results, **options)
    assert image.file_name == "by_bits_precision_at_radius_2.svg"
    assert svg_texts(image.data)[:3] == ["16", "32", "Bits"]
    assert keeper.plot(keeper.runs.list(), **options) == [image]
    assert keeper.plot([keeper.runs.get("csq-16"), results[1]], **options) == [image]


@pytest.mark.parametrize("image_format", ["png", "svg"])
def test_a_notebook_shows_the_plots(embedded, image_format):
    images = embedded.plot(embedded.retrieval(**WORKED), kinds=["pr_by_rank", "distances"], format=image_format, dpi=30)
    shown = re.findall('<img src="data:(.*?);base64,(.*?)"', images._repr_html_())
    assert [(kind, base64.b64decode(data)) for kind, data in shown] == [(each.media_type, each.data) for each in images]
    assert (images[0]._repr_png_() or images[0]._repr_svg_().encode()) == images[0].data


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"titel": ""}, "nearest is 'title'"),
        ({"styles": {"a": {"colour": "red"}}}, "nearest is 'color'"),
        ({"styles": {"a": "red"}}, "maps names to dicts"),
        ({"x_range": 3}, "pair of numbers"),
        ({"top": 0}, "between 1 and"),
    ],
)
def test_bad_options(embedded, options, message):
    with pytest.raises(InputError, match=message):
        embedded.plot(embedded.retrieval(**WORKED), **options)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"plot_folder": None, "plot_format": "pdf", "no_title": True}, "--plot-format, --no-title. need --plot DIR"),
        ({"plot_folder": __file__}, "is a file"),
        ({"dpi": 5}, "between 30 and 2400"),
        ({"plot_size": "100x3"}, "width in inches is 100"),
        ({"plot_kinds": ("sucess",)}, "not 'sucess'"),
        ({"styles": ("KCF=rde",)}, "colour 'rde'"),
        ({"styles": ("KCF=dashd,red",)}, "two values for the color"),
        ({"styles": ("KCF=99",)}, "width in the style"),
        ({"x_range": "1,0"}, "lower first"),
        ({"y_range": "0-1"}, "LOW,HIGH"),
        ({"title": "a", "no_title": True}, "not both"),
        ({"plot_lines": "loss"}, "needs `against`"),
    ],
)
def test_bad_flags_are_refused_before_scoring(flags, message):
    with pytest.raises(InputError, match=message):
        Plots(**{"plot_folder": "figures", **flags})


def test_the_command_draws_as_the_library_does_under_a_missing_jupyter_backend(embedded, tmp_path):
    for folder, sequences in {"truth": TRUTH, **{f"results/{name}": each for name, each in TRACKERS.items()}}.items():
        (tmp_path / folder).mkdir(parents=True)
        for name, boxes in sequences.items():
            np.savetxt(tmp_path / folder / f"{name}.txt", boxes, delimiter=",")
    command = "tracking --truth truth --results results --protocol plain --plot out --plot-format svg --title T"
    command += (
        " --plot-sequences Shaking,Bolt --plot-top 1 --no-legend-scores --markers --y-range 0.1, --style eco=star"
    )
    run(*command.split(), cwd=tmp_path, MPLBACKEND="a_backend_that_is_not_installed")
    images = embedded.plot(
        embedded.tracking(trackers=TRACKERS, truth=TRUTH, per_frame=True),
        format="svg",
        title="T",
        sequence=list(TRUTH),
        top=1,
        legend_scores=False,
        markers=True,
        y_range=(0.1, None),
        styles={"ECO": {"marker": "star"}},
    )
    assert len(images) == 8
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == {
        image.file_name: image.data for image in images
    }


def test_a_style_for_no_line_costs_neither_the_figures_nor_the_run(keeper, tmp_path):
    np.savez(tmp_path / "codes.npz", **synthetic.retrieval(10, 50, 16))
    command = "retrieval --query-codes codes.npz --data-dir store --record ours --plot out --style theirs=red"
    done = run(*command.split(), cwd=tmp_path, check=False)
    assert done.returncode == 2 and "there is a style for 'theirs'" in done.stderr
    assert f"{keeper.runs.get('ours').result.map:.4f}" in done.stdout


def test_a_notebook_keeps_its_backend():
    code = "import scorewire_server.plots.images, matplotlib, os\n"
    code += "print(matplotlib.get_backend(), os.environ['MPLBACKEND'])"
    assert subprocess.check_output([sys.executable, "-c", code], env=environment(MPLBACKEND="pdf")) == b"pdf pdf\n"


def test_a_sealed_run_gives_its_steps_and_no_curve(team_server):
    with team_server.connect() as admin, team_server.connect(token=admin.tokens.add("ana")) as member:
        admin.datasets.add_tracking("challenge", truth=TRUTH, protocol="otb", sealed=True)
        member.tracking(predicted=TRACKERS["KCF"], dataset="challenge", record="mine")
        drawn = texts(member, member.runs.get("mine"))
        assert list(drawn) == ["steps"] and drawn["steps"][-2:] == ["challenge", "mine"]
        with pytest.raises(InputError, match="sealed data set has only headline figures"):
            member.plot(member.runs.get("mine"), kinds="success")
        assert "success" in texts(admin, admin.runs.get("mine"))
