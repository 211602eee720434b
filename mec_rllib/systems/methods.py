"""What a system's named solver is, and those that any system can use."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mec_rllib.systems.problem import Problem
from mec_rllib.systems.result import Decision

_PLAIN_SEARCH_STEPS = 2_000_000  # moves x tasks, by default


class Request(NamedTuple):
    """What a solver is asked, beside its problem. None leaves a choice to the solver."""

    seed: int = 0
    effort: int | None = None  # search's moves, or the plans that genetic scores
    budget: int | None = None  # exact's, in nodes
    time_limit_s: float | None = None  # in place of an effort; only genetic reads it itself
    start: Any = None  # a decision to search on from


Method = Callable[[Any, Request], Decision]


def everywhere(place: str) -> Method:
    return lambda problem, request: problem.decision(problem.scenario.places.index(place))


def at_random(problem: Problem, request: Request) -> Decision:
    return problem.decision(np.random.default_rng(request.seed).integers(problem.allowed.shape[1], size=len(problem)))


def plain_search(problem: Problem, request: Request) -> Decision:
    """Change one task's place at a time until none helps. It needs only `run`, and takes one for each move."""
    uniform = [problem.decision(place) for place in range(problem.allowed.shape[1])]
    best = problem.simulate(request.start or problem.best_of(uniform))
    moves_left = _PLAIN_SEARCH_STEPS // len(problem) if request.effort is None else request.effort
    moves, rng = np.argwhere(problem.allowed), np.random.default_rng(request.seed)
    while moves_left > 0:
        before = best
        for at, place in islice(rng.permutation(moves), moves_left):
            places = best.decision.places.copy()
            places[at] = place
            trial = problem.simulate(replace(best.decision, places=places))
            if trial.merit < best.merit:
                best = trial
        moves_left = 0 if best is before else moves_left - len(moves)
    return best.decision
