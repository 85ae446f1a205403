"""The library as an editor and a type checker see it."""

import doctest
import importlib
import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import scorewire
from scorewire import InputError, aio, kinds, views
from scorewire.codec.services import METHODS
from support.samples import WORKED

ROOT = Path(__file__).parents[2]
REFERENCE = runpy.run_path(str(ROOT / "scripts/api_reference.py"))
PUBLIC = REFERENCE["public_objects"]()


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs/api.md").read_text() == REFERENCE["page"](), "run `make docs`"


def test_every_public_name_has_a_docstring():
    members = [member for each in PUBLIC if inspect.isclass(each) for member in REFERENCE["methods"](each).values()]
    assert len(members) > 40 and [each for each in (*PUBLIC, *members) if not each.__doc__] == []


def test_signatures_can_be_read_as_a_notebook_or_a_mock_reads_them():
    members = [member for each in PUBLIC if inspect.isclass(each) for member in REFERENCE["methods"](each).values()]
    signatures = [inspect.signature(each) for each in (*PUBLIC, *members) if inspect.isfunction(each)]
    assert len(signatures) > 40 and all(each.return_annotation is not each.empty for each in signatures)


def test_the_docstrings_examples_give_what_they_print(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    owners = [base for each in PUBLIC for base in getattr(each, "__mro__", [each])]
    modules = {each.__module__ for each in owners if each.__module__.startswith("scorewire")}
    outcomes = [doctest.testmod(sys.modules[name], optionflags=doctest.ELLIPSIS) for name in sorted(modules)]
    assert sum(each.failed for each in outcomes) == 0 and sum(each.attempted for each in outcomes) > 50


def test_result_classes_declare_exactly_their_messages_fields():
    for kind in kinds.NAMES:
        kinds.module(kind, "result")
    importlib.import_module("scorewire.client")
    answers = [METHODS[name].response.DESCRIPTOR for name in ("GetRun", "GetLeaderboard", "GetInfo")]
    waiting = answers + [
        METHODS[name].response.DESCRIPTOR.fields[0].message_type
        for name in ("GetDataset", "Plot", "Compare", "ListTokens")
    ]
    for message in waiting:  # it grows
        bases = views._CLASSES[message.name].__mro__
        declared = {name for base in bases for name in inspect.get_annotations(base) if name[0] != "_"}
        fields = set(message.fields_by_name) - set(kinds.NAMES if message.name == "GetRunResponse" else ())
        # A result of one tracker has that tracker's fields too.
        lent = set(message.fields_by_name["trackers"].message_type.fields_by_name) if "trackers" in fields else set()
        assert fields <= declared <= fields | lent, message.name
        inner = (field.message_type for field in message.fields)
        waiting += [each for each in inner if each and not each.GetOptions().map_entry and each not in waiting]
    assert len(waiting) > 30


def test_the_async_client_has_every_method():
    client = scorewire.connect()
    wrapper = aio.AsyncClient(client)
    for plain, wrapped in [
        (client, wrapper),
        *((getattr(client, n), getattr(wrapper, n)) for n in ("datasets", "runs", "tokens")),
    ]:
        assert {name for name in dir(plain) if name[0] != "_"} == {name for name in dir(wrapped) if name[0] != "_"}


def test_a_misspelt_option_names_the_nearest(embedded):
    for call, message in (
        (lambda: embedded.retrieval(**WORKED, topk=5), "retrieval has no option 'topk'; the nearest is 'top_k'"),
        (lambda: embedded.tracking(predictions=[]), "the nearest is 'predicted'"),
        (lambda: embedded.mot_stream(protocl="mot17"), "the nearest is 'protocol'"),
        (lambda: embedded.plot([], DPI=3), "the nearest is 'dpi'"),
        (lambda: scorewire.connect(datadir="store"), "the nearest is 'data_dir'"),
    ):
        with pytest.raises(InputError, match=message):
            call()


USE = """
import scorewire

client = scorewire.connect()
result = client.retrieval(query_codes=[], top_k=[5], ties="best", tags={"seed": 1})
scores: list[float | None] = [result.map, result.cutoffs[0].hit_rate, client.mot(predicted={}, truth={}).hota]
scores.append(client.tracking(predicted=[], truth=[]).trackers["a"].success_auc)
client.retrieval(query_codes=[], topk=5)  # wrong
client.retrieval(query_codes=[], ties="bset")  # wrong
result.mAP  # wrong
text: str = client.tracking(predicted=[], truth=[]).success_auc  # wrong
client.plot(result, format="jpg")  # wrong
client.runs.get("a").step.scoer  # wrong
scorewire.conect()  # wrong


async def use() -> float | None:
    async with scorewire.connect_async(timeout=3) as remote:
        await remote.retrieval(query_codes=[], topk=5)  # wrong
        (await remote.retrieval(query_codes=[])).mAP  # wrong
        await remote.runs.leaderboard("d", bets=True)  # wrong
        async with remote.tracking_stream(protocol="otb") as stream:
            await stream.update("a", [], [], second=1)  # wrong
            return (await stream.finish()).success_auc
"""


def test_a_type_checker_finds_the_usual_mistakes(tmp_path):
    (tmp_path / "use.py").write_text(USE)
    # The server is left out: what a caller sees is all in the client.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {ROOT / 'client'}\nfollow_imports = silent\n"
        "[mypy-scorewire_server.*,pandas.*,torch.*]\nfollow_imports = skip\n"
    )
    report = subprocess.run(
        [sys.executable, "-m", "mypy", "use.py"], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    refused = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert refused == {number for number, line in enumerate(USE.splitlines(), 1) if "# wrong" in line}, report
