"""Reading a plan that a user wrote."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mec_rllib.errors import InputError, listing, unknown
from mec_rllib.graphs.amounts import amount
from mec_rllib.graphs.draft import record, records, task_name
from mec_rllib.systems.problem import Problem
from mec_rllib.systems.result import Decision, Result, Step

PlanLike = Iterable[Step] | dict[str, Any] | Result
_OUTCOME_KEYS = ("start_s", "finish_s", "failed", "rate_bps")


def read_plan[OwnProblem: Problem](problem: OwnProblem, plan: PlanLike) -> tuple[OwnProblem, Decision]:
    """The checked decision, and the problem that it is for, since a plan may bring its own rates."""
    problem, decision = unchecked_decision(problem, steps_of(plan))
    problem.require_legal(decision)
    return problem, decision


def unchecked_decision[OwnProblem: Problem](problem: OwnProblem, plan: list[Step]) -> tuple[OwnProblem, Decision]:
    """Its steps are well formed and in order, but may break a pin, or use a link that is down."""
    position_of = {name: position for position, name in enumerate(problem.ids)}
    place_of = {name.lower(): index for index, name in enumerate(problem.scenario.places)}
    keys = {"id", "place", *problem.step_keys}
    starts, parents = problem.parents.start.tolist(), problem.parents.tasks.tolist()
    steps: dict[int, Step] = {}
    places = [0] * len(problem)
    for step in plan:
        try:  # `located` would take longer than the checks
            if not keys.issuperset(step):
                raise unknown("key", min(step.keys() - keys), sorted(keys))
            name, place = task_name(step.get("id")), str(step.get("place")).strip().lower()
            if name not in position_of:
                raise unknown("task", name, problem.ids[:2000])
            position = position_of[name]
            if position in steps:
                raise InputError(f"task {name!r} is listed twice")
            for parent in parents[starts[position] : starts[position + 1]]:
                if parent not in steps:
                    raise InputError(f"task {name!r} comes before its parent {problem.ids[parent]!r}")
            if place not in place_of:
                raise unknown("place", step.get("place"), problem.scenario.places)
        except InputError as error:
            raise InputError(f"step {len(steps) + 1}: {error}") from None
        places[position], steps[position] = place_of[place], step
    if len(steps) < len(problem):
        raise InputError(f"the plan leaves out {listing(name for name, at in position_of.items() if at not in steps)}")
    by_position = [steps[position] for position in range(len(problem))]
    return problem.read_steps(by_position, np.array(places, problem.place_type), np.array(list(steps)))


def steps_of(plan: object) -> list[Step]:
    steps = record(plan, "the plan").get("plan") if isinstance(plan, dict) else getattr(plan, "plan", plan)
    if isinstance(steps, str) or not isinstance(steps, Sequence):
        raise InputError('expected a `plan` list of steps such as {"id": ..., "place": "edge"}')
    return records(list(steps), "the plan")


def step_numbers(steps: list[Step], key: str, unit: str) -> np.ndarray:
    """NaN where a step does not give it."""
    numbers = np.empty(len(steps))
    for position, step in enumerate(steps):
        try:
            numbers[position] = amount(step.get(key), False, unit)
        except InputError as error:
            raise InputError(f"task {task_name(step['id'])!r}: {key}: {str(error).split(';')[0]}") from None
    return numbers


def without_outcomes(plan: list[Step]) -> list[Step]:
    """Only what was decided, so that the plan can be used at other rates."""
    return [{key: value for key, value in step.items() if key not in _OUTCOME_KEYS} for step in plan]
