"""The kernels against plain implementations, on seeded input."""

import time

import numpy as np
import pytest
from mot_support import scene, slow_figures
from scipy.optimize import linear_sum_assignment

import scorewire
from scorewire_server.kinds.mot import runs
from scorewire_server.kinds.mot.limits import PROTOCOL_NAMES
from scorewire_server.metrics.mot import sequence
from scorewire_server.metrics.mot.protocols import PROTOCOLS

pytestmark = pytest.mark.filterwarnings("ignore::scorewire.ScorewireWarning")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_random_scenes_score_as_the_slow_rules_do(embedded, protocol):
    scenes = {f"scene {seed}": scene(seed, protocol.startswith("kitti")) for seed in range(50)}
    truth, predicted = ({name: pair[side] for name, pair in scenes.items()} for side in (0, 1))
    result = embedded.mot(predicted=predicted, truth=truth, protocol=protocol)
    assert result.id_switches > 20 and result.fragmentations > 20
    for name, pair in scenes.items():
        expected = slow_figures(*pair, protocol)
        found = {figure: getattr(result.sequences[name], figure) for figure in expected}
        assert found == pytest.approx(expected, abs=1e-10), name


@pytest.mark.parametrize("levels", [2, 5, None], ids=["all ties", "many ties", "no ties"])
def test_the_solver_reaches_scipys_total(levels):
    random = np.random.default_rng(levels or 0)
    for _ in range(500):
        shape = random.integers(0, random.choice([4, 12, 60]), 2)
        weights = random.integers(levels, size=shape).astype(float) if levels else random.random(shape)
        weights += random.choice([0, 1000]) * (random.random(shape) < 0.1)
        is_edge = random.random(shape) < random.choice([0.1, 0.4, 1])
        rows, columns = np.nonzero(is_edge)
        starts = np.searchsorted(rows, np.arange(shape[0] + 1)).astype(np.int32)
        edges = sequence.best_edges(starts, columns.astype(np.int32), weights[is_edge], int(shape[1]), lambda: None)
        assert len(set(rows[edges])) == len(set(columns[edges])) == len(edges)
        best = (weights * is_edge)[linear_sum_assignment(weights * is_edge, maximize=True)].sum()
        assert weights[is_edge][edges].sum() == pytest.approx(best, abs=1e-8)


def test_a_pile_of_boxes_gets_more_room_and_steps_change_nothing(embedded, monkeypatch):
    random = np.random.default_rng(1)
    truth, predicted = (
        [[frame, id, *random.uniform(0, 9, 2), 30, 30, 1, 1] for frame in range(1, 5) for id in range(40)] for _ in "tp"
    )
    monkeypatch.setattr(sequence, "_CELLS_AT_ONCE", 2000)
    result = embedded.mot(predicted=predicted, truth=truth, protocol="mot17")
    expected = slow_figures(truth, predicted, "mot17")
    assert {figure: getattr(result, figure) for figure in expected} == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_neither_the_solvers_pauses_nor_a_restart_change_a_result(embedded, monkeypatch, protocol):
    scenes = {f"scene {seed}": scene(seed, protocol.startswith("kitti")) for seed in range(10)}
    truth, predicted = ({name: pair[side] for name, pair in scenes.items()} for side in (0, 1))
    job = {"predicted": predicted, "truth": truth, "protocol": protocol, "timeline": True}
    at_once = embedded.mot(**job)
    monkeypatch.setattr(sequence, "_STEPS_AT_ONCE", 1)
    monkeypatch.setattr(runs, "_SHORT_SECONDS", -1)
    assert embedded.mot(**job) == at_once


def test_one_frame_that_takes_the_solver_minutes_stops_at_its_deadline(embedded):
    """Nested boxes, of which every newcomer pushes all the others along."""
    truth, predicted = ([[1, id, 0, 0, width + id / 100, 100] for id in range(3000)] for width in (100, 150))
    embedded.mot(predicted=predicted[:2], truth=truth[:2], protocol="mot17")  # loads the kernels
    started = time.process_time()
    with pytest.raises(scorewire.DeadlineError):
        embedded.mot(predicted=predicted, truth=truth, protocol="mot17", timeout=1)
    assert time.process_time() - started < 5


def test_every_list_of_protocols_is_the_same():
    from typing import get_args

    from scorewire.mot import command, options

    assert tuple(PROTOCOLS) == PROTOCOL_NAMES == command.PROTOCOLS == get_args(options.MotProtocol)
