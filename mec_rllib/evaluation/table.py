"""The best plan for each range of one setting, such as a link's rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.solvers import Solver
from mec_rllib.systems import Problem, Result, Scenario, make_problems
from mec_rllib.systems.plans import without_outcomes

_FIRST_VALUES, _MOST_ROUNDS, _CHECKED_VALUES, _HALVINGS = 13, 3, 97, 24
_NEAR = 0.01
_WORTH_A_CHANGE = 1e-6  # a plan gives way only to one that costs this share less


class Range(NamedTuple):
    low: float
    high: float
    at_low: Result
    at_high: Result


@dataclass(frozen=True)
class PlanTable:
    keys: tuple[str, ...]  # they take each value together
    ranges: list[Range]
    values: list[float]  # where every plan was scored
    costs: np.ndarray  # (ranges, values): each range's plan, at all the values

    @property
    def is_logarithmic(self) -> bool:
        return self.values[0] > 0

    def to_dict(self) -> dict[str, Any]:
        problem = self.ranges[0].at_low.problem
        ranges = [
            {
                "low": one.low,
                "high": one.high,
                "cost_at_low": one.at_low.cost,
                "cost_at_high": one.at_high.cost,
                "offloaded": one.at_high.offloaded,
                "plan": without_outcomes(one.at_high.plan),
            }
            for one in self.ranges
        ]
        return {
            "graph": problem.graph.name,
            "scenario": problem.scenario.name,
            "key": ",".join(self.keys),
            "ranges": ranges,
        }


def plan_table(
    graph: TaskGraph,
    scenario: Scenario,
    solver: Solver,
    keys: Sequence[str],
    low: float | str,
    high: float | str,
    seed: int = 0,
) -> PlanTable:
    """It solves at values across the range, and again wherever the best of the plans so far changes."""
    first, last = (scenario.changed(**dict.fromkeys(keys, end)).value_of(keys[0]) for end in (low, high))
    if not (isinstance(first, float) and isinstance(last, float) and first < last):
        raise InputError(f"a table needs a setting that can take any value in a range, low..high; not {low}..{high}")
    if scenario.trace_file:
        raise InputError("a table sets the rates itself, so it takes no trace")
    candidates = _Candidates(graph, scenario, keys, seed)
    spaced = np.geomspace if first > 0 else np.linspace
    values = spaced(first, last, _CHECKED_VALUES).tolist()
    to_solve = spaced(first, last, _FIRST_VALUES).tolist()
    for _ in range(_MOST_ROUNDS):
        known = len(candidates.plans)
        for result in solver.solve([candidates.problem_at(value) for value in to_solve], seed):
            candidates.add(result)
        changes = candidates.changes(sorted({*values, *candidates.solved_at}))
        to_solve = [value for value, _ in changes[1:] if not candidates.was_solved_near(value)]
        if len(candidates.plans) == known or not to_solve:
            break
    bounds = pairwise([*(value for value, _ in changes), last])
    ranges = [
        Range(start, end, candidates.result(plan, start), candidates.result(plan, end))
        for (_, plan), (start, end) in zip(changes, bounds, strict=True)
    ]
    costs = np.array([[candidates.result(plan, value).cost for value in values] for _, plan in changes])
    return PlanTable(tuple(keys), ranges, values, costs)


class _Candidates:
    """The distinct plans found so far, which go by their numbers."""

    def __init__(self, graph: TaskGraph, scenario: Scenario, keys: Sequence[str], seed: int) -> None:
        self.graph, self.scenario, self.keys, self.seed = graph, scenario, keys, seed
        self.plans: list[Result] = []
        self.solved_at: list[float] = []
        self.problem_at = lru_cache(_CHECKED_VALUES)(self._problem_at)
        self.merit = cache(lambda plan, value: self.result(plan, value).merit)

    def _problem_at(self, value: float) -> Problem:
        return make_problems([self.graph], self.scenario.changed(**dict.fromkeys(self.keys, value)), self.seed, 1)[0]

    def add(self, result: Result) -> None:
        """Unless a known plan is as good there."""
        value = result.problem.scenario.value_of(self.keys[0])
        self.solved_at.append(value)
        if all(_is_better(result.merit, self.merit(plan, value)) for plan in range(len(self.plans))):
            self.plans.append(result)

    def was_solved_near(self, value: float) -> bool:
        return any(math.isclose(value, solved, rel_tol=_NEAR) for solved in self.solved_at)

    def result(self, plan: int, value: float) -> Result:
        found, problem = self.plans[plan], self.problem_at(value)
        return problem.simulate(problem.adopted(found.decision, found.problem))

    def changes(self, values: list[float]) -> list[tuple[float, int]]:
        """Each value from which another plan is the best, with that plan."""
        changes = [(values[0], self._best(values[0]))]
        for low, high in pairwise(values):
            while self._beats(self._best(high), changes[-1][1], high):
                low = self._crossing(changes[-1][1], low, high)
                changes.append((low, self._best(low)))
        return [change for change, following in pairwise([*changes, (math.inf, 0)]) if change[0] < following[0]]

    def _best(self, value: float) -> int:
        return min(range(len(self.plans)), key=lambda plan: self.merit(plan, value))

    def _beats(self, one: int, other: int, value: float) -> bool:
        return _is_better(self.merit(one, value), self.merit(other, value))

    def _crossing(self, plan: int, low: float, high: float) -> float:
        """The first value at which it is beaten, by one of the few plans that beat it at `high`."""
        rivals = [other for other in range(len(self.plans)) if self._beats(other, plan, high)]
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_beaten = any(self._beats(rival, plan, middle) for rival in rivals)
            low, high = (low, middle) if is_beaten else (middle, high)
        return high


def _is_better(merit: tuple[int, float], other: tuple[int, float]) -> bool:
    failures, cost = other
    return merit < (failures, cost - _WORTH_A_CHANGE * abs(cost))
