"""pymoo's genetic algorithm, and its NSGA-II, over each task's place. They need only a problem's `scores`."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.config import Config
from pymoo.core.duplicate import DuplicateElimination
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem as PymooProblem
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.pntx import TwoPointCrossover

from mec_rllib.systems.methods import Request
from mec_rllib.systems.problem import Problem
from mec_rllib.systems.result import Decision

Config.warnings["not_compiled"] = False  # it would print to standard output
USUAL_PLANS = 10_000  # that are scored
_POPULATION, _MUTATED_TASKS = 200, 1.5  # the mean number in a plan


class _Placing(PymooProblem):
    """Plans with fewer failures come first, as for every solver here."""

    def __init__(self, problem: Problem, objectives: tuple[str, ...]) -> None:
        super().__init__(
            len(problem), len(objectives), n_ieq_constr=1, xl=0, xu=problem.allowed.shape[1] - 1, vtype=int
        )
        self.problem, self.objectives = problem, objectives
        self.choice_counts = problem.allowed.sum(1)
        self.first_choices, self.choices = (
            self.choice_counts.cumsum() - self.choice_counts,
            problem.allowed.nonzero()[1],
        )

    def drawn_places(self, tasks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each of these tasks, one where it may run."""
        return self.choices[self.first_choices[tasks] + rng.integers(self.choice_counts[tasks])]

    def _evaluate(self, places: np.ndarray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        scores = self.problem.scores(np.ascontiguousarray(places, self.problem.place_type))
        out["F"], out["G"] = np.column_stack([getattr(scores, name) for name in self.objectives]), scores.failures


class _Replacing(Mutation):
    def _do(
        self, problem: _Placing, places: np.ndarray, random_state: np.random.Generator, **kwargs: Any
    ) -> np.ndarray:
        plans, tasks = (random_state.random(places.shape) < _MUTATED_TASKS / places.shape[1]).nonzero()
        mutated = places.copy()
        mutated[plans, tasks] = problem.drawn_places(tasks, random_state)
        return mutated


class _Repeats(DuplicateElimination):
    """pymoo's own measures the distance between every two plans."""

    def _do(self, population: Any, others: Any, is_duplicate: np.ndarray) -> np.ndarray:
        seen = set() if others is None else {one.X.tobytes() for one in others}
        for index, one in enumerate(population):
            is_duplicate[index] = (key := one.X.tobytes()) in seen
            if others is None:
                seen.add(key)
        return is_duplicate


def best_plan(problem: Problem, request: Request, starts: Sequence[Decision]) -> Decision:
    return problem.best_of(_evolved(GA, ("cost",), problem, request, starts))


def front_plans(problem: Problem, request: Request, starts: Sequence[Decision]) -> list[Decision]:
    return _evolved(NSGA2, ("latency_s", "energy_j"), problem, request, starts)


def _evolved(
    kind: Any, objectives: tuple[str, ...], problem: Problem, request: Request, starts: Sequence[Decision]
) -> list[Decision]:
    """The first generation has the places of `starts`, and random ones."""
    end_s = time.perf_counter() + (np.inf if request.time_limit_s is None else request.time_limit_s)
    most_plans = (
        np.inf if request.time_limit_s is not None else USUAL_PLANS if request.effort is None else request.effort
    )
    placing, rng = _Placing(problem, objectives), np.random.default_rng(request.seed)
    drawn = placing.drawn_places(np.tile(np.arange(len(problem)), (_POPULATION, 1)), rng)
    first = np.vstack([*(start.places for start in starts), drawn])[: max(_POPULATION, len(starts))]
    algorithm = kind(
        pop_size=_POPULATION,
        sampling=first,
        crossover=TwoPointCrossover(),
        mutation=_Replacing(),
        eliminate_duplicates=_Repeats(),
    )
    algorithm.mating.n_max_iterations = 3  # or a small graph, whose plans run out, takes a hundred tries each time
    algorithm.setup(placing, termination=NoTermination(), seed=request.seed)
    algorithm.next()
    while algorithm.evaluator.n_eval < most_plans and time.perf_counter() < end_s and algorithm.has_next():
        algorithm.next()
    return [problem.decision(places) for places in algorithm.opt.get("X")]
