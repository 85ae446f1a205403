"""The command line on real benchmark folders, and the library on edge cases, against the toolkits' own figures."""

import json

import numpy as np
import pytest
import scipy.io
from pytest import approx

from scorewire import InputError
from scorewire.tracking.sequences import sequence_key
from support import slow_tracking
from support.processes import refusal, run, run_json


@pytest.fixture(scope="module")
def folder(data):
    return data / "tracking"


def load(path):
    return json.loads(path.read_text())


def figure(scores, name):
    return scores[name]["value"] if name.endswith("curve") else scores[name]


def assert_matches(tracker, expected, sequences):
    def close(value):
        return approx(value, abs=expected.get("tolerance", 1e-9), rel=0)

    for name, value in expected["overall"].items():
        assert figure(tracker, name) == close(value), name
    found = {sequence_key(each["name"]): each for each in tracker["sequences"]}
    assert len(found) == len(sequences)
    for name, values in expected["per_sequence"].items():
        assert [found[sequence_key(sequence)][name] for sequence in sequences] == close(values), name
    attributes = {each["name"]: {**each, "sequences": each["sequence_count"]} for each in tracker["attributes"]}
    for attribute, figures in expected.get("attributes", {}).items():
        assert {name: attributes[attribute][name] for name in figures} == close(figures), attribute


@pytest.mark.parametrize(
    ("benchmark", "truth", "results", "tracker"),
    [
        *(("otb100", "anno", "results_mat", tracker) for tracker in ("ECO", "KCF", "MDNet", "TLD", "IVT")),
        *(("otb100", "anno", "results_txt", tracker) for tracker in ("ATOM", "SiamRPN++")),
        ("lasot", "annos", "results", "ATOM"),
        ("uav123", "anno", "results", "SiamRPN"),
    ],
)
def test_every_protocol(folder, where, benchmark, truth, results, tracker):
    expected = load(folder / benchmark / "expected.json")
    files = [
        "tracking",
        "--truth",
        folder / benchmark / truth,
        "--results",
        folder / benchmark / results,
        "--trackers",
        tracker,
    ]
    result = run_json(*files, "--protocol", "all", *where)
    by_protocol = {part["protocol"]: part["trackers"][0] for part in result["protocols"]}
    for protocol, figures in expected["trackers"][tracker].items():
        if protocol == "published_success_auc":
            continue
        if figures.get("refused"):
            assert any(note.startswith(f"{protocol} does not apply") for note in result["notes"])
            assert "NaN or a negative size" in refusal(*files, "--protocol", protocol, *where)
        else:
            assert_matches(by_protocol[protocol], figures, expected["sequences"])


def test_many_trackers_in_one_command(folder, tmp_path):
    otb = folder / "otb100"
    files = ["tracking", "--truth", otb / "anno", "--results", otb / "results_mat", "--results", otb / "results_txt"]
    message = refusal(*files)
    assert "--protocol otb" in message and "--protocol plain" in message
    expected = load(otb / "expected.json")
    result = run_json(*files, "--protocol", "otb", "--plot", tmp_path, "--dpi", 40)
    assert len(result["trackers"]) == 7 and len(list(tmp_path.iterdir())) >= 2 + 2 * 11
    for tracker in result["trackers"]:
        assert_matches(tracker, expected["trackers"][tracker["name"]]["otb"], expected["sequences"])
    subset = run_json(*files, "--protocol", "otb", "--sequences", otb / "lists/OTB2013_SEQUENCES", "--trackers", "KCF")
    assert subset["trackers"][0]["sequence_count"] == 51


@pytest.mark.parametrize(
    ("truth", "results", "expected", "name", "options"),
    [
        ("otb100/anno", "otb100/results_tre", "otb100/expected_tre.json", "SiamFC-3s TRE", []),
        ("otb100/anno", "otb100/results_tre", "otb100/expected_tre.json", "SiamFC-3s OPE", ["--first-run"]),
        ("maritime/anno", "maritime/results_tre", "maritime/expected.json", "KCF TRE", []),
        ("maritime/anno", "maritime/results_sre", "maritime/expected.json", "KCF SRE", []),
    ],
)
def test_robustness_runs(folder, truth, results, expected, name, options):
    expected = load(folder / expected)
    files = [
        "tracking",
        "--truth",
        folder / truth,
        "--results",
        folder / results,
        "--sequences",
        ",".join(expected["sequences"]),
    ]
    (tracker,) = run_json(*files, "--protocol", "otb", *options)["trackers"]
    assert_matches(tracker, expected["trackers"][name]["otb"], expected["sequences"])
    assert tracker["evaluation"] == name.split()[-1]
    if "SRE" in name:
        assert "is an SRE result" in refusal(*files, "--protocol", "pysot")
    elif options:
        assert run_json(*files, "--protocol", "lasot")["trackers"][0]["success_auc"] == tracker["success_auc"]


def test_nothing_is_averaged_over_a_silent_subset(folder):
    otb = folder / "otb100"
    assert "siamfc3s has no result for basketball" in refusal(
        "tracking", "--truth", otb / "anno", "--results", otb / "results_tre", "--protocol", "otb"
    )
    short = refusal("tracking", "--truth", otb / "anno/shaking.txt", "--results", otb / "odd_mat/shaking_CFWLB.mat")
    assert "CFWLB on shaking has 361 boxes, but the truth has 365" in short


def test_trackingnet(folder):
    expected = load(folder / "trackingnet/expected.json")
    zips = ["--truth", folder / "trackingnet/dummy_GT.zip", "--results", folder / "trackingnet/dummy_subm.zip"]
    shaking = [
        "--truth",
        folder / "otb100/anno/shaking.txt",
        "--results",
        folder / "otb100/results_txt/SiamRPN++/Shaking.txt",
    ]
    assert "has 432 boxes, but the truth has 480" in refusal("tracking", *zips, "--protocol", "trackingnet")
    for name, files in (("dummy zips", [*zips, "--allow-incomplete"]), ("otb100 Shaking, SiamRPN++", shaking)):
        (tracker,) = run_json("tracking", *files, "--protocol", "trackingnet")["trackers"]
        assert {key: tracker[key] for key in expected[name]} == approx(expected[name], abs=1e-9)


@pytest.mark.filterwarnings("ignore:the lasot protocol uses absent flags")
def test_edge_cases(folder, client):
    for name, case in load(folder / "made_up/edge_cases.json")["cases"].items():
        boxes = {key: np.array(case[key], float) for key in ("predicted", "truth")}
        for protocol, expected in case["expected"].items():
            if expected == "refused":
                with pytest.raises(InputError, match="tracker on sequence"):
                    client.tracking(**boxes, protocol=protocol)
            else:
                result = client.tracking(**boxes, protocol=protocol)
                assert {key: getattr(result, key) for key in expected} == approx(expected, abs=1e-6), (name, protocol)


def test_got10k(folder, tmp_path):
    case = load(folder / "made_up/got10k_val.json")
    for name, sequence in case["sequences"].items():
        truth, results = tmp_path / "val" / name, tmp_path / "Mine" / name
        truth.mkdir(parents=True)
        results.mkdir(parents=True)
        np.savetxt(truth / "groundtruth.txt", sequence["truth"], delimiter=",")
        np.savetxt(truth / "cover.label", sequence["cover"], fmt="%d")
        (truth / "meta_info.ini").write_text(f"[METAINFO]\nresolution: {tuple(sequence['resolution'])}\n")
        np.savetxt(results / f"{name}_time.txt", sequence["times"], delimiter=",")
        for number, boxes in enumerate(sequence["repetitions"], 1):
            np.savetxt(results / f"{name}_{number:03}.txt", boxes, delimiter=",")
    (tracker,) = run_json(
        "tracking", "--truth", tmp_path / "val", "--results", tmp_path / "Mine", "--protocol", "got10k"
    )["trackers"]
    expected = [case["result"]["overall"], *case["result"]["seq_wise"].values()]
    for scores, wanted in zip([tracker, *tracker["sequences"]], expected, strict=True):
        found = scores["mean_overlap"], scores["success_rate_50"], scores["fps"]
        assert found == approx((wanted["ao"], wanted["sr"], wanted["speed_fps"]), abs=1e-9)
    assert tracker["success_curve"]["value"] == approx(expected[0]["succ_curve"]) and "precision_at_20" not in tracker


def test_other_box_types(folder, tmp_path):
    types = load(folder / "made_up/non_rect_types.json")["types"]
    for number, (kind, case) in enumerate(types.items()):
        np.savetxt(tmp_path / "walk.txt", [case["truth_every_frame"]] * 4)
        cell = np.array([[{"res": case["res"], "type": kind, "len": 4, "tmplsize": case["tmplsize"]}]], object)
        scipy.io.savemat(tmp_path / f"walk_T{number}.mat", {"results": cell})
    results = [part for number in range(len(types)) for part in ("--results", tmp_path / f"walk_T{number}.mat")]
    result = run_json("tracking", "--truth", tmp_path / "walk.txt", *results, "--protocol", "otb", "--per-frame")
    for tracker, case in zip(result["trackers"], types.values(), strict=True):
        (frames,) = tracker["sequences"][0]["per_frame"]
        assert (frames["overlap"], frames["center_error"]) == (approx(case["overlap"]), approx(case["centre_error"]))


def test_one_sequence_gives_the_table_and_four_plots(folder, where, tmp_path):
    otb = folder / "otb100"
    truth, kcf, atom = (
        otb / "anno/shaking.txt",
        otb / "results_mat/Shaking_KCF.mat",
        otb / "results_txt/ATOM/shaking.txt",
    )
    command = ["tracking", "--truth", truth, "--results", kcf, "--results", atom, *where]
    boxes = {"KCF": scipy.io.loadmat(kcf)["results"][0, 0]["res"][0, 0], "ATOM": np.loadtxt(atom, delimiter=",")}
    expected = {name: slow_tracking.plain(each, np.loadtxt(truth, delimiter=",")) for name, each in boxes.items()}
    trackers = run_json(*command)["trackers"]
    assert [tracker["name"] for tracker in trackers] == ["KCF", "ATOM"]
    for tracker in trackers:
        for name, value in expected[tracker["name"]].items():
            assert figure(tracker, name) == approx(value, abs=1e-12), name
    rows = [line.split() for line in run(*command, "--plot", tmp_path, "--plot-format", "svg").stdout.splitlines()]
    assert ["shaking", "365", *(f"{expected[name]['success_auc']:.4f}" for name in ("ATOM", "KCF"))] in rows
    assert sorted(path.stem for path in tmp_path.iterdir()) == [
        "error_by_frame",
        "overlap_by_frame",
        "precision",
        "success",
    ]
    assert f"ATOM [{expected['ATOM']['success_auc']:.3f}]" in (tmp_path / "success.svg").read_text()
