"""The UAV model: one device's step, written once, and whole plans through it."""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.problem import put_scores

TASK_COLUMNS = 7
# The columns of `tasks`. WEIGHT is the task's claim on the edge CPU under the scenario's allocation.
LOCAL_S, SEND_S, CYCLES, IDLE_W, WEIGHT, MAY_RUN_LOCALLY, MAY_OFFLOAD = range(TASK_COLUMNS)
# The entries of `rules`, which are the scenario's settings of these names.
RULES = (
    "alpha",
    "edge_hz",
    "transmit_w",
    "compute_w",
    "delay_limit_s",
    "energy_limit_j",
    "delay_penalty",
    "energy_penalty",
)
ALPHA, EDGE_HZ, TRANSMIT_W, COMPUTE_W, DELAY_LIMIT_S, ENERGY_LIMIT_J, DELAY_PENALTY, ENERGY_PENALTY = range(8)


class Packed(NamedTuple):
    """A problem as the kernels see it, with parents before their children."""

    tasks: np.ndarray
    parents: Neighbours
    rules: np.ndarray


class Totals(NamedTuple):
    cost: float
    latency_s: float
    energy_j: float
    failures: int


@inlined
def serve(packed: Packed, at: int, offload: bool, share_hz: float) -> tuple[float, float]:
    """One task's delay and energy."""
    tasks, rules = packed.tasks, packed.rules
    if not offload:
        return tasks[at, LOCAL_S], rules[COMPUTE_W] * tasks[at, LOCAL_S]
    wait_s = tasks[at, CYCLES] / share_hz if tasks[at, CYCLES] > 0 else 0.0
    return tasks[at, SEND_S] + wait_s, rules[TRANSMIT_W] * tasks[at, SEND_S] + tasks[at, IDLE_W] * wait_s


@inlined
def latest_parent(parents: Neighbours, at: int, times_s: np.ndarray) -> float:
    latest_s = 0.0
    for edge in range(parents.start[at], parents.start[at + 1]):
        latest_s = max(latest_s, times_s[parents.tasks[edge]])
    return latest_s


@inlined
def weighted(rules: np.ndarray, delay_s: float, energy_j: float) -> float:
    return rules[ALPHA] * delay_s + (1 - rules[ALPHA]) * energy_j


@inlined
def penalties(rules: np.ndarray, delay_s: float, energy_j: float) -> tuple[int, float]:
    late, drained = delay_s > rules[DELAY_LIMIT_S], energy_j > rules[ENERGY_LIMIT_J]
    return int(late) + int(drained), rules[DELAY_PENALTY] * late + rules[ENERGY_PENALTY] * drained


@inlined
def share_of(packed: Packed, at: int, total_weight: float) -> float:
    weight = packed.tasks[at, WEIGHT]
    return packed.rules[EDGE_HZ] * weight / total_weight if weight > 0 else 0.0


@kernel
def allocate(packed: Packed, offload: np.ndarray, shares_hz: np.ndarray) -> None:
    total_weight = 0.0
    for at in range(len(packed.tasks)):
        total_weight += packed.tasks[at, WEIGHT] * offload[at]
    for at in range(len(packed.tasks)):
        shares_hz[at] = share_of(packed, at, total_weight) if offload[at] else 0.0


@kernel
def run_plan(packed: Packed, offload: np.ndarray, shares_hz: np.ndarray, times_s: np.ndarray) -> Totals:
    """Fills the two rows of `times_s` with starts and finishes."""
    latency_s = energy_j = 0.0
    finish_s = times_s[1]
    for at in range(len(packed.tasks)):
        delay_s, used_j = serve(packed, at, offload[at] > 0, shares_hz[at])
        times_s[0, at] = latest_parent(packed.parents, at, finish_s)
        finish_s[at] = times_s[0, at] + delay_s
        latency_s, energy_j = max(latency_s, finish_s[at]), energy_j + used_j
    failures, penalty = penalties(packed.rules, latency_s, energy_j)
    return Totals(weighted(packed.rules, latency_s, energy_j) + penalty, latency_s, energy_j, failures)


@inlined
def totals_of(packed: Packed, offload: np.ndarray, scratch: np.ndarray) -> Totals:
    """Under the scenario's allocation. `scratch` has three rows."""
    allocate(packed, offload, scratch[2])
    return run_plan(packed, offload, scratch[2], scratch)


@inlined
def merit_of(packed: Packed, offload: np.ndarray, scratch: np.ndarray) -> tuple[int, float]:
    totals = totals_of(packed, offload, scratch)
    return totals.failures, totals.cost


@kernel
def score_plans(packed: Packed, offload: np.ndarray, scores: np.ndarray) -> None:
    scratch = np.empty((3, len(packed.tasks)))
    for plan in range(len(offload)):
        cost, latency_s, energy_j, failures = totals_of(packed, offload[plan], scratch)
        put_scores(scores, plan, cost, latency_s, energy_j, failures)


@kernel
def own_costs(packed: Packed) -> np.ndarray:
    """(tasks, place): each task's weighted delay and energy, alone and with the whole edge CPU."""
    costs = np.empty((len(packed.tasks), 2))
    for at in range(len(packed.tasks)):
        for place in range(2):
            delay_s, energy_j = serve(packed, at, place == 1, packed.rules[EDGE_HZ])
            costs[at, place] = weighted(packed.rules, delay_s, energy_j)
    return costs
