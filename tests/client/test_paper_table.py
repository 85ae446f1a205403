"""The table of a paper, from results, files and runs."""

import csv
import io
import shutil
import statistics
import subprocess

import pytest
from pytest import approx

import scorewire
from scorewire import InputError, synthetic
from scorewire.tables import Table, tracking_table
from support.processes import refusal, run

TRUTH = [[0, 0, 10, 10]]


def tracked(client, height, **tags):
    """Its overlap is height / 10, and its centre error (10 - height) / 2."""
    return client.tracking(predicted=[[0, 0, 10, height]], truth=TRUTH, tags=tags)


def body(table, format="markdown"):
    return table.render(format).splitlines()[4:]


@pytest.fixture(scope="module")
def hashing(embedded):
    return [
        embedded.retrieval(
            **synthetic.retrieval(20, 300, bits, flipped=flipped + seed / 100),
            top_k=50,
            tags={"method": method, "seed": seed, "dataset": "toy & 100%"},
        )
        for method, flipped in (("ITQ_2", 0.3), ("ours", 0.1), ("CSQ", 0.2))
        for bits in (128, 16)
        for seed in (1, 2, 3)
        if (method, bits) != ("CSQ", 128)
    ]


def test_seeds_give_a_mean_and_a_deviation(hashing):
    table = scorewire.table(hashing, rows="method", columns=["dataset", "bits"])
    assert table.header == ["method", "toy & 100% 16 bits mAP@50", "toy & 100% 128 bits mAP@50"]
    ours = [result.map for result in hashing if (result.tags["method"], result.bits) == ("ours", 16)]
    assert [row[0] for row in table.rows] == ["ITQ_2", "ours", "CSQ"]
    assert f"| ours | **{statistics.mean(ours):.4f} ± {statistics.stdev(ours):.4f}** |" in table.render("markdown")
    assert body(table)[2].startswith("| CSQ | <u>") and body(table)[2].endswith("</u> | - |")
    row = list(csv.reader(io.StringIO(table.render("csv"))))[2]
    assert [float(cell) for cell in row[1:4]] == approx([statistics.mean(ours), statistics.stdev(ours), 3])
    assert table.to_pandas().iloc[1, 1] == approx(statistics.mean(ours))


def test_lower_is_better_and_only_fractions_are_per_cent(embedded):
    results = [tracked(embedded, height, method=name) for name, height in (("a", 5), ("b", 9), ("c", 7))]
    table = scorewire.table(results, figures=["mean_overlap", "mean_center_error"], percent=True, digits=1)
    assert body(table) == ["| a | 50.0 | 2.5 |", "| b | **90.0** | **0.5** |", "| c | <u>70.0</u> | <u>1.5</u> |"]


def test_figures_that_print_alike_share_their_place(embedded):
    results = {name: tracked(embedded, height) for name, height in (("a", 9.01), ("b", 9.02), ("c", 5))}
    assert body(scorewire.table(results, digits=2)) == ["| a | **0.90** |", "| b | **0.90** |", "| c | <u>0.50</u> |"]


def test_different_identities_never_share_a_column(embedded, hashing):
    with pytest.raises(InputError, match=r"their bits differs \(128 and 16\).*add bits to `columns`"):
        scorewire.table(hashing, columns="dataset")
    plain = tracked(embedded, 5, method="a")
    for options, message in (
        ({"truth": TRUTH, "protocol": "otb"}, "protocol differs"),
        ({"truth": [[0, 0, 10, 11]]}, "different labels or truth"),
    ):
        other = embedded.tracking(predicted=TRUTH, tags={"method": "b"}, **options)
        with pytest.raises(InputError, match=message):
            scorewire.table([plain, other])
    assert len(scorewire.table([plain, hashing[0]], columns="kind").header) == 3


def test_mistakes_are_named(hashing):
    for options, message in (
        ({"columns": "data"}, "has no tag 'data'; it has .*dataset"),
        ({"columns": "bits", "figures": "mapp"}, "the nearest is 'map'"),
        ({"colums": "bits"}, "the nearest is 'columns'"),
    ):
        with pytest.raises(InputError, match=message):
            scorewire.table(hashing, **options)


def test_files_runs_and_the_library_agree(tmp_path):
    with scorewire.connect(data_dir=tmp_path / "store") as client:
        results = []
        for dataset, size in (("small", 10), ("large", 20)):
            client.datasets.add_tracking(dataset, truth=[[0, 0, size, size]], protocol="plain")
            for method, seed, height in (("ours", 1, 9), ("ours", 2, 8), ("base", 1, 5)):
                call = {"dataset": dataset, "record": f"{method}-{seed}", "tags": {"method": method, "set": dataset}}
                client.tracking(predicted=[[0, 0, 1, 1]], step=1, **call)
                results.append(client.tracking(predicted=[[0, 0, 10, height]], step=2, **call))
                (tmp_path / f"{len(results)}.json").write_text(results[-1].to_json(), "utf-16")
    wanted = scorewire.table(results, columns="set", percent=True).render("csv")
    layout = ["--rows", "method", "--percent", "--format", "csv"]
    assert run("table", *sorted(tmp_path.glob("*.json")), "--columns", "set", *layout).stdout.strip() == wanted
    store = ["--data-dir", tmp_path / "store", "--runs", "ours-*", "--runs", "base-?", "--dataset", "small,large"]
    assert run("table", *store, "--columns", "dataset", *layout).stdout.strip() == wanted
    assert "add that tag to --columns" in refusal("table", *store)
    (tmp_path / "other.json").write_text("[1, 2]")
    assert "has no summaries" in refusal("table", tmp_path / "other.json")


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_the_latex_compiles(hashing, tmp_path):
    table = scorewire.table(hashing, columns=["dataset", "bits"], figures=["map", "precision_at_k"], percent=True)
    odd = Table("\\end{x}\n", ["[a]", "P@H<=2"], [["\\input{x} ~^_#$", 0.5], ["*b--c", None]])
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}\tiny"
    (tmp_path / "t.tex").write_text(
        "\n".join([preamble, table.render("latex"), "", odd.render("latex"), r"\end{document}"])
    )
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "t.pdf", "-"], text=True)
    assert all(part in text for part in ("toy & 100%", "128 bits", f"{table.rows[1][1].mean:.2f}", "input{x}"))


def test_columns_are_chosen_by_header_or_field():
    rows = [["a", 10, 0.5, 0.25, 7.0], ["a", 20, 0.75, 0.5, 8.0]]
    table = Table("T", ["method", "k", "mAP", "P@k", "rank"], rows, optional=["rank"], fields={"P@k": "precision_at_k"})
    assert "rank" not in table.render() and "rank" in table.select("all").render()
    assert table.select("RANK", "precision-at-k").rows == [["a", 10, 7.0, 0.25], ["a", 20, 8.0, 0.5]]
    with pytest.raises(InputError, match="the nearest is 'precision_at_k'"):
        table.select("precision")
    assert "<td>&lt;b&gt;</td>" in Table("T", ["name"], [["<b>"]])._repr_html_()


def test_a_rule_that_only_some_results_have_can_name_columns(embedded):
    labels = {"query_labels": [1], "gallery_labels": [1, 2]}
    codes = embedded.retrieval(query_codes=[[1, 0]], gallery_codes=[[1, 0], [0, 1]], **labels)
    mixed = {"floats": embedded.retrieval(scores=[[1, 2]], **labels), "codes": codes}
    with pytest.raises(InputError, match="add bits to `columns`"):
        scorewire.table(mixed)
    table = scorewire.table(mixed, columns="bits").flat()
    assert table.header == ["method", "2 bits mAP@all", "mAP@all"]
    assert table.rows == [("floats", None, 0.5), ("codes", 1, None)]


def test_listed_runs_and_rankings_of_different_figures(tmp_path):
    with scorewire.connect(data_dir=tmp_path) as client:
        client.datasets.add_tracking("toy", truth=TRUTH, protocol="plain")
        trackers = {"a": [[0, 0, 10, 5]], "b": [[0, 0, 10, 8]]}
        scored = client.tracking(trackers=trackers, dataset="toy", record="both")
        client.tracking(predicted=TRUTH, dataset="toy", protocol="otb", record="other")
        for runs in (client.runs.list()[:2], client.runs.leaderboard("toy").rankings[0].runs):
            assert [row[1:] for row in tracking_table(runs).rows] == [row[1:] for row in scored.table().rows]
        with pytest.raises(scorewire.ScorewireError, match="such as 'both/a'"):
            client.runs.get("both")
    printed = run("leaderboard", "toy", "--format", "csv", "--data-dir", tmp_path).stdout
    first, _, other = csv.DictReader(io.StringIO(printed))
    assert (first["run"], first["P@20"], other["P@20"], other["precision AUC"]) == ("both/b", "", "1.0", "")
    assert other["time"].endswith("Z") and "OTB toolkit" in other["definition"]


def test_a_dict_names_methods_whatever_their_tags_and_takes_lists(embedded):
    given = {"λ=1": [tracked(embedded, height, method="old") for height in (8, 6)], "Δ": tracked(embedded, 5)}
    table = scorewire.table(given, figures="mean_overlap", digits=2)
    assert body(table) == ["| λ=1 | **0.70 ± 0.14** |", "| Δ | <u>0.50</u> |"]
    with pytest.raises(InputError, match="a name must be text"):
        scorewire.table({16: given["Δ"]})
    assert r"$\lambda$=1 &" in table.render("latex") and table.render("latex").isascii()
