"""Solvers for the UAV system. All but `search` keep the scenario's allocation of the edge CPU."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mec_rllib.compiled import kernel
from mec_rllib.systems.limits import search_within_limits
from mec_rllib.systems.methods import Request
from mec_rllib.systems.uav.decision import EDGE, LOCAL, UavDecision
from mec_rllib.systems.uav.physics import (
    ALPHA,
    MAY_OFFLOAD,
    MAY_RUN_LOCALLY,
    WEIGHT,
    Packed,
    latest_parent,
    merit_of,
    own_costs,
    penalties,
    serve,
    share_of,
)
from mec_rllib.systems.uav.problem import UavProblem
from mec_rllib.systems.uav.shares import descend_with_shares

_SEARCH_STEPS = 30_000_000  # moves x tasks, by default
_EXACT_STEPS = 30_000_000  # nodes x tasks
_MOST_TASKS_FOR_EXACT_START, _EXACT_START_STEPS = 40, 3_000_000


def greedy(problem: UavProblem) -> UavDecision:
    """Each task by its own weighted cost, with the whole edge CPU."""
    costs = own_costs(problem.packed)
    return problem.decision(costs[:, EDGE] <= costs[:, LOCAL])


def search(problem: UavProblem, request: Request) -> UavDecision:
    """Local search over the places and the shares, never worse than where it starts."""
    moves = _SEARCH_STEPS // len(problem) if request.effort is None else request.effort

    def first_plans(posed: UavProblem) -> list[UavDecision]:
        if request.start is not None:
            return [replace(request.start, proven=None)]
        if len(posed) > _MOST_TASKS_FOR_EXACT_START:
            return _simple_plans(posed)
        return [replace(exact(posed, _EXACT_START_STEPS // len(posed)), proven=None)]

    def improve(posed: UavProblem, starts: Sequence[UavDecision]) -> UavDecision:
        best = _best_places(posed, starts, moves)
        offload = best.places.copy()
        shares_hz = descend_with_shares(posed.packed, offload, moves)
        return posed.best_of([best, UavDecision(offload, edge_hz=shares_hz)])

    return search_within_limits(problem, first_plans, improve, _fewest_failures)


def _fewest_failures(problem: UavProblem) -> int:
    """With nothing placed, the bound gives each task the whole edge CPU, so it holds for any shares."""
    return _lower_bound(problem.packed, greedy(problem).places, 0, np.empty((3, len(problem))))[0]


def exact(problem: UavProblem, budget_nodes: int | None = None) -> UavDecision:
    offload = _best_places(problem, _simple_plans(problem), _SEARCH_STEPS // len(problem)).places.copy()
    budget = _EXACT_STEPS // len(problem) if budget_nodes is None else budget_nodes
    covered = _branch_and_bound(problem.packed, offload, budget)
    return UavDecision(offload, proven="allocation" if covered else None)


def _simple_plans(problem: UavProblem) -> list[UavDecision]:
    return [greedy(problem), problem.decision(LOCAL), problem.decision(EDGE)]


def _best_places(problem: UavProblem, starts: Sequence[UavDecision], moves: int) -> UavDecision:
    """One- and two-bit moves under the scenario's allocation. A start's own shares may still beat them."""
    found = [UavDecision(descend(problem.packed, one.places.copy(), moves // len(starts))) for one in starts]
    return problem.best_of([*starts, *found])


@kernel
def descend(packed: Packed, offload: np.ndarray, moves: int) -> np.ndarray:
    """Flip one or two of `offload`'s places while that helps."""
    scratch = np.empty((3, len(offload)))
    free = np.flatnonzero(packed.tasks[:, MAY_RUN_LOCALLY] * packed.tasks[:, MAY_OFFLOAD])
    best = merit_of(packed, offload, scratch)
    distance = 0  # between the two bits flipped, in `free`; 0 flips one
    while distance < len(free):
        improved = False
        for index in range(len(free) - distance):
            moves -= 1
            if moves < 0:
                return offload
            first, second = free[index], free[index + distance]
            before = offload[first], offload[second]
            offload[first], offload[second] = 1 - before[0], 1 - before[1]
            merit = merit_of(packed, offload, scratch)
            if merit < best:
                best, improved = merit, True
            else:
                offload[first], offload[second] = before
        distance = 0 if improved else distance + 1
    return offload


@kernel
def _lower_bound(packed: Packed, offload: np.ndarray, placed: int, scratch: np.ndarray) -> tuple[int, float]:
    """(failures, cost) that no completion of the first `placed` places beats.

    Shares only shrink as more tasks are offloaded. Every task pays its least energy, and those on the
    dearest path also pay the least of their delay plus their energy beyond that.
    """
    alpha, path, finish_s = packed.rules[ALPHA], scratch[0], scratch[1]
    weight = least_j = dearest = latest_s = 0.0
    for at in range(placed):
        weight += packed.tasks[at, WEIGHT] * offload[at]
    for at in range(len(offload)):
        share_hz = share_of(packed, at, weight + packed.tasks[at, WEIGHT] * (at >= placed))
        fastest_s = frugal_j = cheapest = np.inf
        for place in range(2):
            if offload[at] == place if at < placed else packed.tasks[at, MAY_RUN_LOCALLY + place] > 0:
                delay_s, energy_j = serve(packed, at, place == 1, share_hz)
                fastest_s, frugal_j = min(fastest_s, delay_s), min(frugal_j, energy_j)
                cheapest = min(cheapest, alpha * delay_s + (1 - alpha) * energy_j)
        path[at] = latest_parent(packed.parents, at, path) + max(cheapest - (1 - alpha) * frugal_j, 0.0)
        finish_s[at] = latest_parent(packed.parents, at, finish_s) + fastest_s
        least_j, dearest, latest_s = least_j + frugal_j, max(dearest, path[at]), max(latest_s, finish_s[at])
    failures, penalty = penalties(packed.rules, latest_s, least_j)
    return failures, dearest + (1 - alpha) * least_j + penalty


@kernel
def _branch_and_bound(packed: Packed, best: np.ndarray, budget: int) -> bool:
    count = len(best)
    scratch, offload, tried = np.empty((3, count)), best.copy(), np.zeros(count, np.int8)
    best_merit = merit_of(packed, best, scratch)
    at = 0
    while at >= 0 and budget > 0:
        if tried[at] == 2:
            tried[at], at = 0, at - 1
            continue
        budget -= 1
        offload[at], tried[at] = tried[at], tried[at] + 1
        if not packed.tasks[at, MAY_RUN_LOCALLY + offload[at]]:
            continue
        if _lower_bound(packed, offload, at + 1, scratch) >= best_merit:
            continue
        if at + 1 < count:
            at += 1
            continue
        merit = merit_of(packed, offload, scratch)
        if merit < best_merit:
            best_merit = merit
            for position in range(count):
                best[position] = offload[position]
    return at < 0
