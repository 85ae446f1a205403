"""Which step of a run counts: reruns, several data sets, and the best step."""

import pytest
from pytest import approx

import scorewire
from scorewire import AlreadyExistsError, InputError
from support.processes import refusal, run, run_json


@pytest.fixture
def keeper(tmp_path):
    with scorewire.connect(data_dir=tmp_path) as client:
        for name, width in (("d", 100), ("e", 200)):
            client.datasets.add_tracking(name, truth=[[0, 0, width, 100]], protocol="plain")
        yield client


def record(client, step, score, run="r", dataset="d", **options):
    return client.tracking(predicted=[[0, 0, 100, 100 * score]], dataset=dataset, record=run, step=step, **options)


def shown(client, **options):
    """The step and score that a run, the list and the leaderboard each show."""
    steps = [
        client.runs.get("r").step,
        client.runs.list()[0].steps[0],
        client.runs.leaderboard("d", **options).rankings[0].runs[0].steps[0],
    ]
    return [(step.step, round(step.score, 6)) for step in steps]


def test_a_rerun_is_shown_and_deletes_nothing(keeper):
    for step in range(10):
        record(keeper, step, 0.8 + step / 100)
    for step in (0, 1, 2, 4, 3):  # submitted calls may land out of order
        record(keeper, step, 0.5 + step / 100, replace=True)
    assert shown(keeper) == shown(keeper, best=True) == [(4, 0.54)] * 3
    assert [step.superseded for step in keeper.runs.get("r").run.steps] == [False] * 5 + [True] * 5
    assert keeper.runs.get("r", step=9).result.mean_overlap == approx(0.89)
    with pytest.raises(AlreadyExistsError):
        record(keeper, 5, 0.1)


def test_a_late_earlier_step_is_no_rerun(keeper):
    for step, score in ((5, 0.5), (2, 0.7)):
        record(keeper, step, score, replace=True)
    assert shown(keeper) == [(5, 0.5)] * 3


def test_the_best_step_ranks_where_asked(keeper, tmp_path):
    for name, scores in (("r", (0.2, 0.9, 0.3)), ("steady", (0.4, 0.5))):
        for step, score in enumerate(scores):
            record(keeper, step, score, name)
    by_last, by_best = (keeper.runs.leaderboard("d", best=best).rankings[0].runs for best in (False, True))
    assert [(run.name, run.steps[0].step) for run in by_last] == [("steady", 1), ("r", 2)]
    assert [(run.name, run.steps[0].step) for run in by_best] == [("r", 1), ("steady", 1)]
    assert list(by_last[1].trend) == approx([0.2, 0.9, 0.3])
    header, _, first, _ = run("leaderboard", "d", "--best", "--data-dir", tmp_path).stdout.splitlines()[1:]
    assert "precision" in header and first.split()[2:5] == ["r", "1", "0.9000"]


def test_a_run_covers_several_data_sets(keeper, tmp_path):
    record(keeper, 1, 0.8, tags={"seed": 3})
    record(keeper, 1, 0.8, dataset="e")
    assert [keeper.runs.get("r", dataset=name).result.mean_overlap for name in "de"] == approx([0.8, 0.4])
    assert [keeper.runs.leaderboard(name).rankings[0].runs[0].steps[0].score for name in "de"] == approx([0.8, 0.4])
    (listed,) = keeper.runs.list()
    assert (listed.step_count, {step.dataset for step in listed.steps}) == (2, {"d", "e"})
    stored = run_json("runs", "show", "r", "--dataset", "d", "--data-dir", tmp_path)
    assert stored["tracking"]["tags"] == stored["step"]["summary"]["tags"] == {"seed": "3"}


def test_only_equal_truth_is_compared(keeper, tmp_path):
    here, there = record(keeper, 0, 0.8, "here"), record(keeper, 0, 0.6, "there", "e")
    inline = keeper.tracking(predicted=[[0, 0, 100, 50]], truth=[[0, 0, 100, 100]])
    for first in (here, keeper.runs.get("here"), keeper.runs.list("d")[0]):
        assert keeper.compare({"a": first, "b": inline}).differences[0].difference == approx(0.3)
    with pytest.raises(InputError, match="not scored on the same labels or truth"):
        keeper.compare([here, there])
    assert "same labels or truth" in refusal("runs", "compare", "here", "there", "--data-dir", tmp_path)


def test_several_trackers_are_recorded_together_or_not_at_all(keeper):
    record(keeper, 0, 0.5, "all/b")
    trackers = {"a": [[0, 0, 100, 10]], "b": [[0, 0, 100, 20]]}
    with pytest.raises(AlreadyExistsError, match="'all/b'"):
        keeper.tracking(trackers=trackers, dataset="d", record="all")
    assert [run.name for run in keeper.runs.list()] == ["all/b"]
    keeper.tracking(trackers=trackers, dataset="d", record="all", replace=True)
    assert [run.name for run in keeper.runs.leaderboard("d").rankings[0].runs] == ["all/b", "all/a"]


def test_naming_a_data_set_leaves_the_others_out_of_plots(tmp_path):
    with scorewire.connect(data_dir=tmp_path) as client:
        for name, height in (("tall", 20), ("flat", 5)):
            client.datasets.add_tracking(name, truth=[[0, 0, 10, height]], protocol="plain")
            for step in (1, 2):
                client.tracking(predicted=[[0, 0, 10, 5 * step]], dataset=name, record="run", step=step)
        assert [step.dataset for step in client.runs.get("run", dataset="flat").run.steps] == ["flat", "flat"]
        one = [client.runs.get("run", dataset="flat"), client.runs.leaderboard("flat").rankings[0].runs]
        both = [client.runs.get("run"), client.runs.list()]
        assert [len(client.plot(each, kinds="steps", format="svg")) for each in (*one, *both)] == [1, 1, 2, 2]
