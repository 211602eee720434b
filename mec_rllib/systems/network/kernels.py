"""Whole plans through the step function."""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import kernel, lean
from mec_rllib.systems.network.physics import ENERGY_J, LATENCY_S, Packed, State, merit, new_state, rewind, step
from mec_rllib.systems.problem import put_scores


class Served(NamedTuple):
    """The arrays are in the order served."""

    state: State
    cost: float
    energy_j: float
    start_s: np.ndarray
    finish_s: np.ndarray
    failed: np.ndarray


@kernel
def run_plan(packed: Packed, order: np.ndarray, places: np.ndarray) -> Served:
    state, count = new_state(packed), len(order)
    start_s, finish_s, failed = np.empty(count), np.empty(count), np.empty(count, np.bool_)
    for turn, task in enumerate(order):
        start_s[turn], finish_s[turn], _, failed[turn] = step(packed, state, turn, task, places[task])
    _, cost = merit(packed.rules, state, count)
    return Served(state, cost, _energy_j(packed, state), start_s, finish_s, failed)


@kernel
def score_plans(packed: Packed, places: np.ndarray, start: int, end: int, scores: np.ndarray) -> None:
    """The rows of places from `start` up to `end`, each in the problem's own order."""
    state, count = new_state(packed), places.shape[1]
    for plan in range(start, end):
        rewind(state, 0)
        for task in range(count):
            step(packed, state, task, task, places[plan, task])
        failures, cost = merit(packed.rules, state, count)
        put_scores(scores, plan, cost, state.totals[count, LATENCY_S], _energy_j(packed, state), failures)


@lean
def _energy_j(packed: Packed, state: State) -> float:
    """Of a whole plan."""
    return state.totals[-1, ENERGY_J] + packed.rules.idle_w * state.totals[-1, LATENCY_S]
