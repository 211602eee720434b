"""`exact` and `search`."""

from dataclasses import replace

import numpy as np

from mec_rllib.compiled import kernel
from mec_rllib.solvers.device_edge.annealing import EXTRA, ORDER, PLACE, Schedule, anneal
from mec_rllib.solvers.device_edge.branch_and_bound import branch_and_bound
from mec_rllib.solvers.device_edge.heuristics import best_heuristic
from mec_rllib.systems.base import Decision
from mec_rllib.systems.device_edge.bound import lower_bound
from mec_rllib.systems.device_edge.features import typical_task
from mec_rllib.systems.device_edge.kernels import Packed
from mec_rllib.systems.device_edge.physics import (
    CHARGE_STEP_S,
    State,
    charge_steps,
    initial_state,
    rules_of,
    step,
    task_at,
)
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem

EXACT_BUDGET_NODES = 50_000_000
_MOST_TASKS_FOR_EXACT_START = 40
_EXACT_START_NODES = 5_000_000
_MOST_TASKS_AT_ONCE, _WINDOW_TURNS = 400, 128


def _window(problem: DeviceEdgeProblem) -> int:
    """Windows keep a large graph linear, but a deadline ties every part of a plan to every other."""
    is_large = len(problem) > _MOST_TASKS_AT_ONCE and problem.scenario.deadline_s is None
    return _WINDOW_TURNS if is_large else len(problem)


def default_effort(problem: DeviceEdgeProblem) -> int:
    """A move takes time in proportion to its window."""
    count = len(problem)
    if _window(problem) < count:
        return min(800 * count, 16_000_000)
    return min(5000 * count, 250_000, 500_000_000 // count)


def exact(problem: DeviceEdgeProblem, budget_nodes: int | None = None) -> Decision:
    """The best places in rank order."""
    start = _annealed(problem, best_heuristic(problem), min(10 * len(problem) ** 2, 10_000) // 4, 0, False, False)
    offload, first = start.offload.copy(), problem.simulate(start)
    budget = EXACT_BUDGET_NODES if budget_nodes is None else budget_nodes
    covered = branch_and_bound(problem.packed, offload, float(first.failures), first.cost, budget)
    return Decision(offload, proven="rank-order" if covered and not problem.charging_matters else None)


def search(
    problem: DeviceEdgeProblem,
    seed: int,
    effort: int | None = None,
    start: Decision | None = None,
    reorder: bool = True,
) -> Decision:
    """Local search over place, order and charging, never worse than where it starts."""
    if start is None:
        small = len(problem) <= _MOST_TASKS_FOR_EXACT_START
        start = exact(problem, _EXACT_START_NODES) if small else best_heuristic(problem)
    moves = default_effort(problem) if effort is None else effort
    found = _annealed(problem, start, moves, seed, reorder, problem.charging_matters)
    after = problem.simulate(found)
    bound = min(_bound_on_all_plans(problem.packed), after.cost)
    is_best = not after.failures and after.cost <= bound * (1 + 1e-12)
    return replace(found, lower_bound=bound, proven="global" if is_best else found.proven)


def _annealed(
    problem: DeviceEdgeProblem, start: Decision, moves: int, seed: int, reorder: bool, recharge: bool
) -> Decision:
    """A better plan than `start`, or else `start`."""
    plan = np.array([problem.served(start), start.offload, np.zeros(len(problem))], np.int64)
    if start.charge_steps is not None:
        given = np.empty(len(problem))
        given[plan[ORDER]] = problem.timeline(start)["charge_s"] / CHARGE_STEP_S
        _charging(problem.packed, plan, np.round(given).astype(np.int64), True)
    unit_cost = typical_task(problem.packed)[2]
    # With few moves for each task there is no time to cool down again.
    hot = unit_cost * 0.2 * min(0.75, moves / len(problem) / 1000) + 1e-300
    anneal(
        problem.packed, plan, Schedule(moves, hot, hot / 40, 2 * unit_cost, reorder, recharge, _window(problem)), seed
    )
    steps = _charging(problem.packed, plan, np.empty(len(problem), np.int64), False)
    found, before = Decision(plan[PLACE].astype(np.int8), plan[ORDER], steps), problem.simulate(start)
    return found if problem.simulate(found).merit < (before.failures, before.cost * (1 - 1e-12)) else start


@kernel
def _charging(packed: Packed, plan: np.ndarray, steps: np.ndarray, steps_are_given: bool) -> np.ndarray:
    """Fill in the plan's extra charging from the whole `steps`, or the other way round."""
    rules = rules_of(packed.rules)
    state = initial_state(rules)
    for at in plan[ORDER]:
        task, remote = task_at(packed.tasks, at), plan[PLACE, at] > 0
        if steps_are_given:
            plan[EXTRA, at] = steps[at] - charge_steps(state, task, remote, 0.0, rules)
        steps[at] = charge_steps(state, task, remote, float(plan[EXTRA, at]), rules)
        state = step(state, task, remote, float(steps[at]), 0.0, 0.0, rules)[0]  # only the battery counts
    return steps


@kernel
def _bound_on_all_plans(packed: Packed) -> float:
    """In any order. A plan either does the charging that it owes, or pays for a failure."""
    rules = rules_of(packed.rules)
    never_short = State(0.0, 0.0, 0.0, 0.0, 0.0, np.inf, 0.0, 0.0, 0.0)
    charged = lower_bound(initial_state(rules), 0.0, packed.outlook, 0, rules)
    return min(charged, lower_bound(never_short, 0.0, packed.outlook, 0, rules) + rules.omega)
