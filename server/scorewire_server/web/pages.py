"""The pages: data sets, leaderboards, runs and comparisons."""

from collections.abc import Callable
from dataclasses import replace

from scorewire.tabular.comparison import comparison_table, ranking_label
from scorewire.tabular.runs import figures_table, ranking_table, runs_table, steps_table
from scorewire.v1 import evaluation_pb2
from scorewire.v1 import store_pb2 as pb
from scorewire.views import view
from scorewire_server.errors import InvalidInput
from scorewire_server.web import listing, picks, pictures
from scorewire_server.web.visit import Reply, Visit

_RANKINGS_SHOWN = 20


def datasets(visit: Visit) -> Reply:
    has_store = visit.call("GetInfo", evaluation_pb2.GetInfoRequest()).has_store
    found = visit.call("ListDatasets", pb.ListDatasetsRequest()).datasets if has_store else []
    return visit.page("datasets", datasets=found, has_store=has_store)


def leaderboard(visit: Visit) -> Reply:
    name, best = visit.text("dataset") or "", visit.text("by") == "best"
    dataset = visit.call("GetDataset", pb.GetDatasetRequest(name=name)).dataset
    rankings = visit.call("GetLeaderboard", pb.GetLeaderboardRequest(dataset=name, best=best)).rankings
    first = visit.number("from") or 0
    shown = {f"ranking-{at + 1}": rankings[at] for at in range(first, min(first + _RANKINGS_SHOWN, len(rankings)))}
    tables = {key: ranking_table(ranking) for key, ranking in shown.items()}
    boards = [
        (ranking, listing.arrange(visit, key, tables[key], [listing.Row(run, run.steps[0]) for run in ranking.runs]))
        for key, ranking in shown.items()
    ]
    more = first + _RANKINGS_SHOWN if first + _RANKINGS_SHOWN < len(rankings) else None
    return visit.download(tables) or visit.page("leaderboard", dataset=dataset, best=best, boards=boards, more=more)


def runs(visit: Visit) -> Reply:
    found = visit.call("ListRuns", pb.ListRunsRequest()).runs
    table, rows = runs_table(found), [listing.Row(run, step) for run in found for step in run.steps]
    return visit.download({"runs": table}) or visit.page(
        "runs", has_runs=bool(found), listing=listing.arrange(visit, "runs", table, rows)
    )


def run(visit: Visit) -> Reply:
    details = picks.fetch(visit)[0]
    result = picks.result_of(details)
    tables = {"result": view(result).table(), "steps": steps_table(details.run)}
    rows = [listing.Row(details.run, step) for step in details.run.steps]
    return visit.download(tables) or visit.page(
        "run",
        run=details.run,
        step=details.step,
        result=result,
        table=tables["result"].shown(),
        steps=listing.arrange(visit, "steps", replace(tables["steps"], rows=tables["steps"].rows[::-1]), rows[::-1]),
        pictures=pictures.offered(visit, [details]),
    )


def compare(visit: Visit) -> Reply:
    if len(visit.all("pick")) < 2:
        raise InvalidInput("tick at least two runs in a leaderboard or in the list of runs, and then compare them")
    found = picks.fetch(visit)
    tables, refusal = {"figures": figures_table({picks.label(each, found): each.step for each in found})}, ""
    try:
        request = picks.with_results(evaluation_pb2.CompareRequest(), found)
        tables["comparison"] = comparison_table(
            view(visit.call("Compare", request).comparison), ranking_label(found[0].step.summary)
        )
    except InvalidInput as cause:
        refusal = str(cause)
    rows = [listing.Row(each.run, each.step) for each in found]
    return visit.download(tables) or visit.page(
        "compare", tables=tables, refusal=refusal, rows=rows, pictures=pictures.offered(visit, found)
    )


BY_PATH: dict[str, Callable[[Visit], Reply]] = {
    "/": datasets,
    "/leaderboard": leaderboard,
    "/runs": runs,
    "/run": run,
    "/compare": compare,
    "/plot": pictures.draw,
}
