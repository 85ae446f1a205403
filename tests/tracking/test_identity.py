"""What a tracking result says that it scored, and so what it is ranked and compared with."""

import numpy as np
import pytest

import scorewire
from scorewire import InputError, Run, Truth, synthetic
from store.test_formats import restore
from support.processes import ADMIN_TOKEN

pytestmark = pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")

TRUTH = dict(zip(["Tiger1", "b", "c"], synthetic.truth(3, 354).values(), strict=True))
TRUTH = {name: np.resize(boxes, (354, 4)) for name, boxes in TRUTH.items()}
FLAGS = np.arange(354) % 50 == 49


@pytest.fixture
def store(tmp_path):
    with scorewire.connect(data_dir=tmp_path) as client:
        yield client


@pytest.mark.parametrize("flags", [FLAGS, FLAGS & False])
@pytest.mark.parametrize("protocol", ["otb", "lasot", "got10k"])
def test_a_result_is_the_same_however_its_truth_came(store, protocol, flags):
    truth = {name: Truth(boxes, flags, image_size=(640, 480)) for name, boxes in TRUTH.items()}
    predicted, options = synthetic.tracker(TRUTH, 0.05), {"protocol": protocol, "benchmark": "Cars"}
    inline = store.tracking(predicted=predicted, truth=truth, **options)
    store.datasets.add_tracking("cars", truth=truth, **options)
    assert store.tracking(predicted=predicted, dataset="cars") == inline and inline.benchmark == "Cars"
    subset = {"predicted": predicted, "sequences": ["c"]}
    assert store.tracking(**subset, dataset="cars") == store.tracking(**subset, truth=truth, **options)
    with store.tracking_stream(protocol=protocol) as stream:
        for name in reversed(truth):
            stream.add_sequence(name, image_size=(640, 480))
            for rows in slice(3), slice(3, None):
                stream.update(name, predicted[name][rows], TRUTH[name][rows].astype(np.float32), absent=flags[rows])
        assert stream.finish().summaries == inline.summaries


def test_whatever_moves_a_figure_changes_the_truths_digest(embedded):
    boxes = TRUTH["b"].astype(float)
    moved = boxes.copy()
    moved[200, 3] += 0.01

    def digest(name="a", boxes=boxes, absent=FLAGS, size=(640, 480), protocol="got10k"):
        truth = {name: Truth(boxes, absent, image_size=size)}
        return embedded.tracking(predicted=boxes, truth=truth, protocol=protocol).identity.truth

    changes = [
        {},
        {"name": "b"},
        {"boxes": moved},
        {"boxes": boxes[::-1]},
        {"absent": FLAGS[::-1]},
        {"size": (640, 99)},
    ]
    assert len({digest(**change) for change in changes}) == len(changes)
    assert digest(protocol="otb") == digest(protocol="otb", absent=None, size=None)


def test_the_digest_is_the_one_that_stored_runs_have(embedded):
    truth = Truth([[1, 2, 3, 4], [np.nan, -0.0, 0.1, 5]], absent=[0, 1])
    assert embedded.tracking(predicted=truth.boxes, truth=truth).identity.truth[:16] == "bbe0ce8277067cbb"


def test_only_whole_runs_rank_together(store):
    store.datasets.add_tracking("otb", truth=TRUTH, protocol="otb")
    runs = {
        "354": TRUTH,
        "349": {**TRUTH, "Tiger1": TRUTH["Tiger1"][5:]},
        "twice": {name: [Run(boxes)] * 2 for name, boxes in TRUTH.items()},
        "last frame": {name: Run(boxes[-1:], start=353) for name, boxes in TRUTH.items()},
        "first frame": {name: boxes[:1] for name, boxes in TRUTH.items()},
    }
    results = {
        name: store.tracking(predicted=boxes, dataset="otb", record=name, allow_incomplete=True)
        for name, boxes in runs.items()
    }
    groups = [sorted(run.name for run in ranking.runs) for ranking in store.runs.leaderboard("otb").rankings]
    assert sorted(groups) == [["349", "354", "twice"], ["first frame"], ["last frame"]]
    wording = {name: result.summaries[0].coverage for name, result in results.items()}
    assert wording["349"] == wording["354"] == "OPE on 3 sequences of 1,057 frames"
    assert "only 3 are scored" in wording["last frame"] and "incomplete" in wording["first frame"]
    assert store.tracking(predicted=runs["349"], truth=runs["349"], protocol="otb").identity == results["354"].identity
    assert store.compare({name: results[name] for name in ("349", "354")}).samples == 3
    with pytest.raises(InputError, match="not scored on the same sequences, frames"):
        store.compare([results["354"], results["last frame"]])


def test_results_without_an_identity_compare_by_their_lengths(embedded):
    def as_released(truth):
        result = embedded.tracking(predicted=synthetic.tracker(truth, 0.05), truth=truth)
        for field in ("summaries", "identity"):
            result.message.ClearField(field)
        return result

    assert embedded.compare([as_released(TRUTH), as_released(TRUTH)]).samples == 3
    with pytest.raises(InputError, match="not scored on the same"):
        embedded.compare([as_released(TRUTH), as_released({**TRUTH, "b": TRUTH["b"][:9]})])


def test_old_runs_outlive_their_data_sets_files(tmp_path):
    for file in (restore("format_1", tmp_path) / "arrays").iterdir():
        if np.load(file).shape[-1] == 4:
            file.unlink()
    with scorewire.connect(data_dir=tmp_path) as client:
        assert client.runs.get("author/tracked").result.success_auc > 0
        with pytest.raises(scorewire.ScorewireError, match="cannot be read"):
            client.tracking(predicted={"a": [[1, 1, 4, 2]] * 3}, dataset="truth")


def test_each_recorded_tracker_keeps_its_own_notes(store):
    lost = TRUTH["b"] * (np.arange(354) != 7)[:, None]
    corners = np.hstack([TRUTH["b"][:, :2], TRUTH["b"][:, :2] + TRUTH["b"][:, 2:]])
    trackers = {"x": {"b": lost}, "y": {"b": lost, "z": lost}, "corners": {"b": corners}}
    with pytest.warns(scorewire.ScorewireWarning):
        store.tracking(trackers=trackers, truth={"b": TRUTH["b"]}, record="r", notes=["for all"], trust_formats=True)
    x, y, odd = (store.runs.get(f"r/{name}").result for name in trackers)
    assert x.notes == ["for all", "x: 1 frames have no usable prediction, and are left out of mean_center_error"]
    assert len(y.notes) == 3 and "no truth" in y.notes[1] and not y.warnings
    assert odd.notes == ["for all", *odd.warnings] and "first boxes" in odd.warnings[0]


def test_no_refusal_on_a_sealed_data_set_depends_on_its_boxes(team_server):
    box, corners = [20, 20, 30, 50], [20, 20, 50, 70]
    truths = {"one": [box, box, [0, 0, 0, 0]], "other": [[7, 7, 9, 9]] * 3}
    with team_server.connect(token=ADMIN_TOKEN) as admin:
        for name, truth in truths.items():
            admin.datasets.add_tracking(name, truth={"a": truth}, protocol="otb", sealed=True)
        with team_server.connect(token=admin.tokens.add("member")) as member:
            for refused in [box] * 2, Run([box] * 2, start=1), [Run([box] * 3, kind="tre")], [box] * 5:
                messages = set()
                for name in truths:
                    with pytest.raises(InputError) as refusal:
                        member.tracking(predicted=refused, dataset=name)
                    messages.add(str(refusal.value))
                assert len(messages) == 1
            results = [member.tracking(predicted=[corners] * 3, dataset=name) for name in truths]
        assert results[0].notes[1:] == results[1].notes[1:] and not results[0].warnings
        assert set(results[0].scalars()) == {"success_auc", "precision_at_20"}
        assert "first boxes" in admin.runs.get("member/submissions", dataset="one").result.warnings[0]
