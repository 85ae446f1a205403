"""Real files against the figures that TrackEval and py-motmetrics gave for them."""

import json
import warnings

import pytest

from scorewire.codec.mot_figures import LABELS
from scorewire.readers import read_mot

SETS = (
    *("mot17_train_mpntrack", "mot15_train_mpntrack", "mot20_01_mpntrack", "mot17_valhalf_pdsort"),
    *("dancetrack_val_ocsort", "kitti_train_ciwt", "tud_motmetrics", "made_up_mot17", "made_up_mot20"),
)
FIELDS = {label: name for name, label in LABELS.items()}
BY_ALPHA = {**FIELDS, "HOTA_TP": "true_positives", "HOTA_FN": "false_negatives", "HOTA_FP": "false_positives"}
MOTMETRICS = {
    **{name: name for name in ("idf1", "idp", "idr", "recall", "precision", "mota", "motp")},
    "mostly_tracked": "mostly_tracked",
    "partially_tracked": "partly_tracked",
    "mostly_lost": "mostly_lost",
    "num_unique_objects": "truth_ids",
    "num_false_positives": "false_positives",
    "num_misses": "false_negatives",
    "num_switches": "id_switches",
    "num_fragmentations": "fragmentations",
    "num_objects": "truth_boxes",
    "num_predictions": "predicted_boxes",
    "num_detections": "true_positives",
    "num_frames": "frames",
    "idtp": "id_true_positives",
    "idfp": "id_false_positives",
    "idfn": "id_false_negatives",
}
TIES = ("tie_first", "tie_second")


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "multi_object" / "expected.json").read_text())["sets"]


def differences_from_trackeval(scores, figures):
    found = {}
    for label, value in figures.items():
        if isinstance(value, list):
            found[label] = getattr(scores.by_alpha, BY_ALPHA[label]).tolist()
            if label in FIELDS:
                assert getattr(scores, FIELDS[label]) == pytest.approx(sum(found[label]) / 19, abs=1e-12)
        else:
            found[label] = getattr(scores, FIELDS[label])
    return {
        label: value for label, value in found.items() if value != pytest.approx(figures[label], abs=1e-9, rel=1e-13)
    }


def differences_from_motmetrics(scores, figures):
    wanted = {name: None if isinstance(figures[key], str) else figures[key] for key, name in MOTMETRICS.items()}
    return {
        name: getattr(scores, name) for name in wanted if getattr(scores, name) != pytest.approx(wanted[name], abs=1e-9)
    }


def check(result, figures, differences):
    assert {sequence.name for sequence in result.sequences} == figures.keys() - {"COMBINED"}
    for sequence in result.sequences:
        answers = TIES if sequence.name in TIES else [sequence.name]
        assert min((differences(sequence, figures[name]) for name in answers), key=len) == {}, sequence.name
    assert differences(result, figures["COMBINED"]) == {}


def test_every_set_is_listed(expected):
    assert set(SETS) == expected.keys()


@pytest.mark.parametrize("name", SETS)
def test_a_set_has_the_toolkits_figures(embedded, data, expected, name):
    facts, path = expected[name], data / "multi_object" / f"{name}.zip"
    files = read_mot(path, path)
    rules = facts["rules"].lower()

    def score(protocol):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore" if name.startswith("made_up") else "error")
            return embedded.mot(trackers=files.trackers, truth=files.truth, protocol=protocol)

    if not name.startswith("made_up"):
        assert files.likely_protocol.startswith(rules)
    for kind, figures in facts["trackeval"].items():
        check(score(f"kitti-{kind}" if rules == "kitti" else rules), figures, differences_from_trackeval)
    if "motmetrics" in facts:
        check(score("motmetrics"), facts["motmetrics"], differences_from_motmetrics)
    if unprocessed := facts.get("trackeval_without_preprocessing"):
        assert differences_from_trackeval(score("mot15"), unprocessed["pedestrian"]["COMBINED"]) == {}
