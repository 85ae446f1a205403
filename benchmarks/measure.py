"""Timing, and the tables that report it."""

import os
import subprocess
import sys
import time
from pathlib import Path

SCOREWIRE = Path(sys.executable).with_name("scorewire")


def best(work, repeats=5, budget=3.0):
    """The shortest time and the last value of up to `repeats` runs, which stop after `budget` seconds in all."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        started = time.perf_counter()
        value = work()
        times.append(time.perf_counter() - started)
    return min(times), value


def in_turns(*works, rounds=8, budget=20.0):
    """`best` for each of several. They take turns, so that a slow spell of the machine falls on all of them."""
    runs, started = [], time.perf_counter()
    while len(runs) < rounds and time.perf_counter() - started < budget:
        runs.append([best(work, 3, budget / rounds / len(works)) for work in works])
    return [min(own, key=lambda run: run[0]) for own in zip(*runs, strict=True)]


def output_of(*command, **settings):
    environment = {**os.environ, **{name: str(value) for name, value in settings.items()}}
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def process(*command, repeats=5, budget=6.0, **settings):
    """`best` for a whole process, with its standard output."""
    return best(lambda: output_of(*command, **settings), repeats, budget)


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:  # what would round to 1e+03 of the next unit
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def ratio(numerator, denominator):
    return f"{numerator / denominator:.1f}x"


def header(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def real_data():
    """The folder of real test data, or None."""
    folder = os.environ.get("SCOREWIRE_TEST_DATA")
    return Path(folder) if folder else None
