"""Challenges: what a member can and cannot get from a sealed data set, of every kind."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
import numpy as np
import pytest

import scorewire
from scorewire import AccessError, InputError, LimitError, synthetic
from scorewire.v1 import evaluation_pb2
from scorewire_server.service import kinds
from support.processes import ADMIN_TOKEN, Server, refusal, run, wait_until

BOXES = synthetic.truth(sequences=3, frames=40)
CODES = synthetic.retrieval(40, 300, 16)
OBJECTS = np.array([[frame, id, 30 * id, frame, 20, 20, 1, 1, 1] for frame in range(1, 12) for id in (1, 2, 3)], float)
MOVED = OBJECTS + np.outer(np.arange(len(OBJECTS)) % 7, [0, 0, 1.3, 0, 0, 0, 0, 0, 0])
TRUTHS = {
    "tracking": {"truth": BOXES, "protocol": "otb"},
    "retrieval": {name: CODES[name] for name in ("query_labels", "gallery_labels")},
    "mot": {"truth": {"a": OBJECTS, "b": OBJECTS}, "protocol": "mot17"},
}
ANSWERS = {
    "tracking": {"predicted": synthetic.tracker(BOXES, 0.1)},
    "retrieval": {name: CODES[name] for name in ("query_codes", "gallery_codes")},
    "mot": {"predicted": {"a": MOVED[:, :7], "b": OBJECTS[3:, :7]}},
}
REVEALING = {
    "tracking": [{"per_frame": True}, {"protocol": "plain"}, {"sequences": ["sequence-1"]}, {"allow_incomplete": True}],
    "retrieval": [{"per_query": True}, {"top_k": 1}, {"ranks": [1]}, {"ties": "best"}, {"show_top": 1}],
    "mot": [{"protocol": "mot15"}, {"sequences": ["a"]}],
}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with Server("--data-dir", tmp_path_factory.mktemp("sealed"), token=ADMIN_TOKEN) as running:
        yield running


class Challenge:
    def __init__(self, host, kind, **terms):
        self.kind, self.name, self.admin = kind, f"challenge-{next(_numbers)}", host.connect()
        getattr(self.admin.datasets, f"add_{kind}")(self.name, **TRUTHS[kind], sealed=True, **terms)
        self.token = self.admin.tokens.add(self.name)
        self.member = host.connect(token=self.token)

    def score(self, client=None, **options):
        return getattr(client or self.member, self.kind)(**{**ANSWERS[self.kind], "dataset": self.name, **options})


def leaves(value, path=""):
    """Every value that is set, with its path."""
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in leaves(item, f"{path}.{key}")]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, path)]
    return [(path, value)] if value else []


@pytest.mark.parametrize("kind", kinds.NAMES)
def test_a_member_sees_only_rounded_headline_figures(host, kind):
    challenge = Challenge(host, kind)
    given, member = challenge.score(record="mine"), challenge.member
    whole = challenge.admin.runs.get(f"{challenge.name}/mine")
    inline = getattr(challenge.admin, kind)(**ANSWERS[kind], **TRUTHS[kind])
    assert whole.result.summaries == inline.summaries
    headlines = {round(figure.value, 3) for figure in inline.summaries[0].figures if figure.headline}
    assert whole.step.score != round(whole.step.score, 3) == given.summaries[0].figures[whole.step.figure].value

    secrets = {inline.identity.truth, challenge.admin.datasets.get(challenge.name).digest}
    seen = [
        given,
        member.runs.get("mine"),
        member.runs.leaderboard(challenge.name),
        member.datasets.get(challenge.name),
    ]
    challenge.admin.datasets.remove(challenge.name)  # which must not unseal its runs
    for each in [*seen, member.runs.get("mine"), *member.runs.list(challenge.name)]:
        found = leaves(each.to_dict())
        assert {value for _, value in found if isinstance(value, float)} <= headlines
        assert not secrets & {value for _, value in found}
        counts = {path.rpartition(".")[2] for path, value in found if type(value) is int}
        public = {"queries", "gallery", "bits", "top_k", "step_count", "submissions_per_day"}
        assert counts <= public | ({"frames"} if each is seen[-1] else set())
    assert f"{whole.step.score:.3f}" in str(given.table()).split()
    assert all("sealed" in note or "submissions left" in note for note in given.notes)
    with pytest.raises(InputError, match="cannot be compared"):
        member.compare({"a": given, "b": member.runs.get("mine")})
    with pytest.raises(InputError, match="sealed data set has only headline figures"):
        member.plot(given, kinds={"tracking": "success", "retrieval": "pr_by_rank", "mot": "hota_by_alpha"}[kind])
    wait_until(lambda: any(event.get("caller") == event.get("dataset") == challenge.name for event in host.events()))


@pytest.mark.parametrize("kind", kinds.NAMES)
def test_a_member_scores_all_of_it_under_its_own_rules(host, kind):
    challenge = Challenge(host, kind, submissions_per_day=1)
    for options in (*REVEALING[kind], {"bootstrap": True}, {"record": "r", "replace": True}):
        with pytest.raises(AccessError, match="is sealed"):
            challenge.score(**options)
    if predicted := ANSWERS[kind].get("predicted"):
        with pytest.raises(InputError, match="one tracker"):
            challenge.score(predicted=None, trackers={"a": predicted, "b": predicted})
        with pytest.raises(InputError, match=r"no results? for"):
            challenge.score(predicted=dict([next(iter(predicted.items()))]))
    assert challenge.admin.runs.list(challenge.name) == []
    assert "submissions left today: 0" in challenge.score().notes


def test_two_teams_runs_of_one_name_are_not_averaged_as_seeds(host):
    challenge = Challenge(host, "retrieval")
    challenge.score()
    challenge.score(host.connect(token=challenge.admin.tokens.add("rival")))
    runs = challenge.member.runs.list(challenge.name)
    assert [row[0] for row in scorewire.table(runs).rows] == [f"{challenge.name}/submissions", "rival/submissions"]


def test_a_stream_gives_no_running_score(host):
    challenge = Challenge(host, "tracking")
    with challenge.member.tracking_stream(dataset=challenge.name) as stream:
        for name, boxes in ANSWERS["tracking"]["predicted"].items():
            stream.update(name, boxes)
            assert [path for path, _ in leaves(stream.current().to_dict())] == [".notes"]
        assert stream.finish().summaries == challenge.score().summaries


def test_nothing_beats_the_quota(host):
    challenge = Challenge(host, "tracking")

    def attempt(number):
        try:
            return bool(challenge.score(**({"record": f"r{number % 3}"} if number % 2 else {})))
        except LimitError as refused:
            assert "daily quota" in str(refused)
            return False

    with ThreadPoolExecutor(12) as pool:
        assert sum(pool.map(attempt, range(24))) == 5
    runs = challenge.admin.runs.list(challenge.name)
    assert sum(run.step_count for run in runs) == 5
    with pytest.raises(AccessError, match="only an administrator"):
        challenge.member.runs.remove(runs[0].name)
    for each in runs:
        challenge.admin.runs.remove(f"{each.author}/{each.name}")
    challenge.admin.tokens.revoke(challenge.name)
    token = challenge.admin.tokens.add(challenge.name)
    host.kill()
    host.start()
    with pytest.raises(LimitError, match="daily quota"):
        challenge.score(host.connect(token=token))
    assert challenge.score(challenge.admin).sequences
    assert challenge.score(host.connect(token=challenge.admin.tokens.add("another"))).success_auc


def test_a_repeat_counts_once_and_tells_nothing_new(host):
    challenge = Challenge(host, "tracking", submissions_per_day=1)

    def submit(shift):
        batches = [
            {"sequence": name, "predicted": {"rows": len(boxes), "values": (boxes + shift).ravel()}}
            for name, boxes in BOXES.items()
        ]
        options = {"dataset": challenge.name, "request_id": "once"}
        request = evaluation_pb2.EvaluateTrackingRequest(options=options, frames={"batches": batches})
        return host.stub().EvaluateTracking(request, metadata=[("authorization", f"Bearer {challenge.token}")])

    assert submit(1) == submit(1)
    for shift in (1 + 1e-13, 5):  # the first scores the same, and is refused alike
        with pytest.raises(grpc.RpcError, match="used before"):
            submit(shift)
    assert challenge.admin.runs.list(challenge.name)[0].step_count == 1


def test_the_order_of_a_leaderboard_tells_no_hidden_digit(host):
    admin = host.connect()
    admin.datasets.add_tracking("close", truth=[[0, 0, 100, 100]], protocol="plain", sealed=True)
    member = host.connect(token=admin.tokens.add("close"))
    for name, height in (("a", 50.001), ("b", 50.002), ("a", 50.004), ("a", 50.0)):
        member.tracking(predicted=[[0, 0, 100, height]], dataset="close", record=name)

    def order(client, best):
        return [(run.name, run.steps[0].step) for run in client.runs.leaderboard("close", best=best).rankings[0].runs]

    assert (order(admin, False), order(member, False)) == ([("b", 0), ("a", 2)], [("a", 2), ("b", 0)])
    assert (order(admin, True), order(member, True)) == ([("a", 1), ("b", 0)], [("a", 0), ("b", 0)])


def test_a_stream_cannot_outstay_the_closing_time(host):
    closes = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=3)
    challenge = Challenge(host, "tracking", closes=closes)
    with challenge.member.tracking_stream(dataset=challenge.name) as stream:
        for name, boxes in ANSWERS["tracking"]["predicted"].items():
            stream.update(name, boxes)
        wait_until(lambda: datetime.now(UTC) > closes)
        with pytest.raises(AccessError, match="closed at"):
            stream.finish()
    assert challenge.member.runs.leaderboard(challenge.name).rankings == []


def test_the_quota_renews_at_midnight(tmp_path, monkeypatch):
    with scorewire.connect(data_dir=tmp_path) as client:
        client.datasets.add_tracking("d", **TRUTHS["tracking"], sealed=True, submissions_per_day=1)
        transport = client._calls.transport
        transport._caller = transport._caller._replace(is_admin=False)
        outcomes = []
        for time in ("2030-01-01T00:00:00Z", "2030-01-01T23:59:59Z", "2030-01-02T00:00:00Z"):
            monkeypatch.setattr("scorewire_server.service.recording.now", lambda time=time: time)
            try:
                outcomes.append(client.tracking(**ANSWERS["tracking"], dataset="d").notes[-1])
            except LimitError:
                outcomes.append("refused")
    assert outcomes == ["submissions left today: 0", "refused", "submissions left today: 0"]


def test_the_command_line(host, tmp_path):
    np.savetxt(tmp_path / "ball.txt", BOXES["sequence-1"], "%d", ",")
    admin = {"SCOREWIRE_SERVER": host.address, "SCOREWIRE_TOKEN": ADMIN_TOKEN}
    add = ["dataset", "add", "cli", "--truth", tmp_path / "ball.txt", "--protocol", "otb"]
    assert "add --sealed" in refusal(*add, "--submissions-per-day", 2, **admin)
    assert "a date and time" in refusal(*add, "--sealed", "--closes", "2099-06-30", **admin)
    added = run(*add, "--sealed", "--submissions-per-day", 2, "--closes", "2099-06-30T23:59+02:00", **admin)
    assert "2 submissions a day, closes 2099-06-30T21:59:00Z" in added.stdout
    member = admin | {"SCOREWIRE_TOKEN": host.connect().tokens.add("cli")}
    score = ["tracking", "--dataset", "cli", "--results", tmp_path / "ball.txt"]
    assert "leave out --per-frame" in refusal(*score, "--per-frame", **member)
    assert "0.952" in run(*score, **member).stdout.split()
    assert json.loads(run(*score, "--json", **member).stdout)["trackers"][0]["success_auc"] == 0.952
    for command in (
        "leaderboard cli",
        "runs show submissions --columns score",
        "runs list --dataset cli",
        "table --runs cli/*",
    ):
        assert "0.952" in run(*command.split(), **member).stdout.split()
    assert "95.2" in run("table", "--runs", "cli/*", "--percent", **member).stdout.split()
