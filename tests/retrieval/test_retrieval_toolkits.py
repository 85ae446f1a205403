"""Each protocol gives its toolkit's own figures on real inputs, through the library and the command line."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from scorewire.cli.main import cli
from scorewire.readers import read_retrieval
from scorewire_server.kinds.retrieval import limits, protocols

INPUTS = {
    **{side: f"{side}_embeddings" for side in ("query", "gallery")},
    **{f"{side}_cams": f"{side}_cameras" for side in ("query", "gallery")},
    "gnd": "qrels",
}
TOOLKITS = {
    "torchreid": "torchreid",
    "fast-reid": "fast-reid",
    "Market-1501": "market-matlab",
    "layumi": "market-matlab",
    "pytorch-metric-learning": "metric-learning",
    "msight-tech": "metric-learning",
    "revisitop": "revisitop",
    "clip_benchmark": "image-text",
    "ArrowLuo": "image-text",
    "fartashf": "image-text",
    "pytrec_eval": "trec",
    "mteb": "trec",
    "beir": "beir",
}
OWN_SIMILARITY = {"torchreid": "l2", "metric-learning": "l2", "market-matlab": "dot", "revisitop": "dot"}
FIELDS = {
    "ap": "map",
    "ap_trapezoid": "map",
    "ap@R": "map_at_r",
    "inp": "minp",
    "rr": "mrr",
    "hit": "hit_rate",
    "p": "precision_at_k",
    "p_clipped": "precision_at_k",
    "recall": "recall_at_k",
    "rank_mean": "mean_rank",
    "rank_median": "median_rank",
    "rank_median_floor": "median_rank",
    "queries": "counted_queries",
}
CASES = [
    *("reid_market_sample", "reid_sketch", "reid_omniglot", "metric_omniglot", "metric_digits", "roxford5k"),
    *("clip_coco", "five_omniglot", "cranfield", "cranfield_tied"),
]
CUTOFFS = [-1, 1, 2, 4, 5, 8, 10, 20, 100]


def jobs(data, name):
    """Files, options and the toolkits' results for each call. Only a departure from a protocol is an option."""
    folder = data / "embeddings"
    case = json.loads((folder / "expected.json").read_text())["cases"][name]
    files = {INPUTS.get(key, key): str(folder / spec) for key, spec in case["inputs"].items()}
    if case["protocol"] == "metric learning":
        files = {key: spec for key, spec in files.items() if key.startswith("query")}
    by_options = {}
    for result in case["results"]:
        settings = result["settings"]
        if "top-relevant" in settings["remove"]:  # MS-loss's own rule, which is not offered
            continue
        protocol = next(protocol for start, protocol in TOOLKITS.items() if result["toolkit"].startswith(start))
        options = {"protocol": protocol}
        if settings["score"] not in ("scores", OWN_SIMILARITY.get(protocol, "cosine")):
            options["similarity"] = settings["score"]
        if protocol == "revisitop":
            options["protocol"] += "-" + result["call"].partition(":")[0]
        if settings["ties"] == "best" or (protocol, settings["ties"]) == ("beir", "index"):
            options["ties"] = settings["ties"]
        options |= {key: settings[key] for key in ("average", "min_grade") if settings.get(key, 1) != 1}
        options |= {"both_directions": True} if "swap" in settings else {}
        by_options.setdefault(tuple(options.items()), []).append(result)
    assert by_options
    return [(files, dict(options), results) for options, results in by_options.items()]


def check(scored, results):
    for result in results:
        ours = scored["reverse"] if result["settings"].get("swap") else scored
        for name, value in result["figures"].items():
            figure, _, k = (name, "", "") if name == "ap@R" else name.partition("@")
            if figure == "recall_capped":
                continue
            source = ours["cutoffs"][CUTOFFS.index(int(k))] if k else ours["cutoffs"][0] if name == "ndcg" else ours
            found = source[FIELDS.get(figure, figure)]
            assert found == approx(value, abs=1e-5), (result["toolkit"], result["call"], name)


def test_the_list_of_protocols_is_whole():
    assert tuple(protocols.ALL) == limits.PROTOCOL_NAMES


@pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")
@pytest.mark.parametrize("name", CASES)
def test_the_library(data, client, name):
    for files, options, results in jobs(data, name):
        check(client.retrieval(**read_retrieval(**files).arrays, **options, top_k=CUTOFFS).to_dict(), results)


@pytest.mark.parametrize("name", CASES)
def test_the_command_line(data, name):
    for files, options, results in jobs(data, name):
        arguments = ["retrieval", "--json", "--no-curves", "--top-k", ",".join(map(str, CUTOFFS))]
        for key, value in (files | options).items():
            arguments += ["--" + key.replace("_", "-"), *([] if value is True else [str(value)])]
        done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        check(json.loads(done.stdout), results)


def test_google_landmarks_figures_follow_from_the_options(data, embedded):
    folder = data / "embeddings"
    arrays = dict(np.load(folder / "gld_digits.npz"))
    lines = [line.split(",") for line in (folder / "gld_digits_solution.csv").read_text().splitlines()[1:]]
    for result in json.loads((folder / "expected.json").read_text())["cases"]["gld_digits"]["results"]:
        qrels = {query: items.split() for query, items, usage in lines if usage == result["settings"]["usage"]}
        job = {INPUTS.get(key, key): value for key, value in arrays.items()}
        ours = embedded.retrieval(**job, qrels=qrels, top_k=[100, 5], ap_divisor="capped")
        wanted = [result["figures"][name] for name in ("ap_capped@100", "p@5", "queries")]
        assert [ours.map, ours.cutoffs[1].precision_at_k, ours.counted_queries] == approx(wanted, abs=1e-5)
