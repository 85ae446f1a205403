"""The rules that share out memory and places, in orders of events that real clients would meet only by chance."""

import asyncio
import random
import time

import pytest

from scorewire_server import machine
from scorewire_server.errors import GaveWay, LimitExceeded
from scorewire_server.serving.account import Account
from scorewire_server.serving.budget import MemoryBudget
from scorewire_server.serving.places import Places, StreamPlaces

MIB = 1 << 20
INBOX = object()


def account(party):
    errors = []
    made = Account(party, is_admin=False, has_deadline=False, interrupt=errors.append)
    made.errors = errors
    return made


def test_jobs_that_each_fit_all_finish_within_the_budget():
    for seed in range(300):
        run_jobs_in_a_random_order(seed)


def run_jobs_in_a_random_order(seed):
    chance, budget = random.Random(seed), MemoryBudget(256 * MIB)
    jobs = {}
    for _ in range(12):
        claims = [chance.randint(1, chance.choice([1, 10, 50])) * MIB for _ in range(5)]
        if chance.random() < 0.5:  # a stream, which needs its inbox before each part
            claims = [claim for size in claims[:4] for claim in (INBOX, size)]
        jobs[account(chance.choice("abcd"))] = {"claims": claims, "next": 0, "waiting": None}
    for _ in range(20_000):
        holder, job = chance.choice(list(jobs.items()))
        if job["waiting"] and not job["waiting"].done():
            continue
        if job["waiting"] and isinstance(job["waiting"].exception(), GaveWay):
            budget.close(holder)
            job["next"] = 0
        if job["next"] == len(job["claims"]):
            budget.close(holder)
            del jobs[holder]
            if not jobs:
                break
            continue
        if (size := job["claims"][job["next"]]) is INBOX:
            job["waiting"] = budget.claim(holder, 16 * MIB - holder.inbox, True) if holder.inbox < 16 * MIB else None
        else:
            holder.unparsed = min(size, holder.inbox)
            job["waiting"] = budget.claim(holder, size)
        job["next"] += 1
        assert budget.used <= 256 * MIB * 17 / 16
    assert not jobs and budget.used == 0, seed


def test_a_call_with_no_deadline_does_not_wait_for_ever_for_its_own_idle_streams():
    budget, stream, job = MemoryBudget(256 * MIB), account("a"), account("a")
    assert budget.claim(stream, 200 * MIB) is None
    waiting = budget.claim(job, 100 * MIB)
    budget.patrol()
    assert not waiting.done()
    stream.grown = stream.resting_since = budget._claims[job].since = time.monotonic() - 60
    budget.patrol()
    assert "idle streams hold 200" in str(waiting.exception(0)) and not stream.errors

    async def wait_for_a_place():
        places = Places(2)
        await places.take(stream)
        task = asyncio.create_task(places.take(job))
        await asyncio.sleep(0)
        places.patrol()
        task.cancel()

    asyncio.run(wait_for_a_place())
    assert [type(error) for error in job.errors] == [LimitExceeded]


def live_stream(budget, party, mib):
    """It has held this much for a minute, and its client sent something just now."""
    stream = account(party)
    assert budget.claim(stream, mib * MIB) is None
    stream.grown, stream.resting_since = time.monotonic() - 60, time.monotonic()
    return stream


def test_a_job_that_cannot_fit_beside_live_streams_holds_nobody_up():
    budget, large = MemoryBudget(256 * MIB), account("b")
    live_stream(budget, "a", 80)
    assert budget.claim(large, 60 * MIB) is None
    assert not budget.claim(large, 130 * MIB).done()
    assert budget.claim(account("c"), 16 * MIB, is_inbox=True) is None


def test_a_tokens_live_stream_does_not_keep_its_job_to_half_a_share():
    budget = MemoryBudget(256 * MIB)
    for party, mib in zip("abcd", (60, 20, 20, 20), strict=True):
        live_stream(budget, party, mib)
    assert budget.claim(account("a"), 50 * MIB) is None


def test_streams_of_many_tokens_stay_within_the_limit_unless_one_has_borrowed():
    async def opened(parties):
        places = StreamPlaces(4)
        for party in parties:
            waiting = asyncio.ensure_future(places.take(account(party)))
            await asyncio.sleep(0)
            waiting.cancel()
        return places.count

    assert [asyncio.run(opened(parties)) for parties in ("aaaaaa", "abcdef", "aaaabbb")] == [4, 4, 6]


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step\n", {"job/memory.max": 1 << 28, "job/step/memory.max": "max", "job/cpu.max": "50000 100000"}),
        (
            "9:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/other\n0::/\n",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/slurm/job_7/memory.limit_in_bytes": 1 << 28,
                "memory/other/memory.limit_in_bytes": 1 << 20,
                "cpu,cpuacct/cpu.cfs_quota_us": -1,
                "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": 100_000,
                "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": 100_000,
            },
        ),
        (  # a container sees its own group as the root
            "9:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n",
            {"memory/memory.limit_in_bytes": 1 << 28, "cpu/cpu.cfs_quota_us": 1000, "cpu/cpu.cfs_period_us": 1000},
        ),
    ],
)
def test_limits_of_nested_cgroups(tmp_path, monkeypatch, membership, files):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text))
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    assert (machine.cores(), machine.memory_bytes()) == (1, 1 << 28)
