"""Solvers: anything that turns problems into decisions, behind one interface."""

import inspect
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from mec_rllib.compiled import threaded_map
from mec_rllib.errors import InputError, located, tell_once
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems import Decision, Problem, Result, Scenario, System, make_problems, system_of
from mec_rllib.systems.methods import Method, Request
from mec_rllib.systems.plans import read_plan
from mec_rllib.systems.result import Step
from mec_rllib.systems.streams import Dispatcher, Stream, StreamResult

# Given problems and a seed for each, a decision for each.
Decide = Callable[[Sequence[Problem], Sequence[int]], list[Decision]]
PlanFunction = Callable[[TaskGraph, Scenario], Iterable[Step]]
_GRAPHS_AT_ONCE = 128
_MOST_TASKS_TO_WARM_UP_ON = 30
_GENETIC = "genetic"  # every system has it
_OPTIMISERS = ("exact", "search")  # these take long enough to be worth a thread each
_FIRST_ROUND_STEPS, _MOST_GROWTH, _MOST_EFFORT = 100_000, 8, 10**15
_NO_EFFORT = Request(effort=0, budget=0)
_warm: set[tuple[str, str]] = set()


@dataclass(frozen=True)
class Solver:
    name: str
    decide: Decide
    rehearse: Decide | None = None  # the same code with the least effort, to leave start-up out of the timing
    additions: str | None = None  # a policy's additions to its paper
    dispatcher: Dispatcher | None = None  # how it runs a stream, if it can
    # For a solver that finds a whole latency-energy front at once: its plans for a problem and a seed.
    front: Callable[[Problem, int], list[Decision]] | None = None
    is_users: bool = False  # its first call may compile or import, and only a comparison leaves that out of its time

    def run(
        self, stream: Stream, keep_plans: bool = False, progress: Callable[[float], object] = float
    ) -> StreamResult:
        return stream.run(self.require_dispatcher(), self.name, keep_plans, progress)

    def require_dispatcher(self) -> Dispatcher:
        if self.dispatcher is None:
            raise InputError(
                f"{self.name} plans single applications, and does not run streams; there a function takes one ready "
                "task. To compare plans, pass --set arrivals_per_s=none"
            )
        return self.dispatcher

    def solve(self, problems: Sequence[Problem], seed: int = 0) -> Iterator[Result]:
        """`solve_s` is each problem's share of the time that its batch took."""
        for first in range(0, len(problems), _GRAPHS_AT_ONCE):
            batch = problems[first : first + _GRAPHS_AT_ONCE]
            self._warm_up(batch[0])
            started_s = time.perf_counter()
            decisions = self.decide(batch, [problem_seed(problem, seed) for problem in batch])
            solve_s = (time.perf_counter() - started_s) / len(batch)
            for problem, decision in zip(batch, decisions, strict=True):
                with located(f"{problem.graph.name}: the plan from {self.name} is illegal"):
                    result = problem.simulate(decision, self.name, solve_s)
                yield result

    def _warm_up(self, problem: Problem) -> None:
        """The first call loads compiled code, which is start-up and not solving."""
        key = (self.name, problem.scenario.system)
        if self.rehearse and key not in _warm:
            _warm.add(key)
            with suppress(InputError):
                if len(problem) > _MOST_TASKS_TO_WARM_UP_ON:
                    graph = system_of(problem.scenario).generator_class().draw(np.random.default_rng(0))
                    problem = make_problems([graph], problem.scenario)[0]
                self.rehearse([problem], [0])


def problem_seed(problem: Problem, seed: int) -> int:
    """From the problem itself, so that its plan does not depend on what else is being planned."""
    return zlib.crc32(problem.fingerprint(), zlib.crc32(str(seed).encode()))


def named_solver(
    name: str, effort: int | None = None, budget: int | None = None, time_limit_s: float | None = None
) -> Solver:
    """The solver of that name in whichever system a problem is for."""
    request = Request(effort=effort, budget=budget, time_limit_s=time_limit_s)
    decide, rehearse = partial(_decide, name, request, None), partial(_decide, name, _NO_EFFORT, None)
    front = partial(_genetic_front, request) if name == _GENETIC else None
    return Solver(name, decide, rehearse, dispatcher=Dispatcher(name, effort), front=front)


def solver_names(system: System) -> list[str]:
    return list(dict.fromkeys([*system.solvers, _GENETIC]))


def _genetic_front(request: Request, problem: Problem, seed: int) -> list[Decision]:
    from mec_rllib.systems.genetic import front_plans

    return front_plans(problem, request._replace(seed=problem_seed(problem, seed)), _first_generation(problem))


def _first_generation(problem: Problem) -> list[Decision]:
    """The system's quick baselines, as a genetic algorithm is usually seeded."""
    methods = system_of(problem.scenario).solvers
    return [methods[name](problem, Request()) for name in ("local", "edge", "greedy", "heft") if name in methods]


def refined(solver: Solver, effort: int | None = None, time_limit_s: float | None = None) -> Solver:
    """`search`, started from the solver's plans."""
    decide = partial(_decide, "search", Request(effort=effort, time_limit_s=time_limit_s), solver.decide)
    rehearse = partial(_decide, "search", _NO_EFFORT, solver.rehearse) if solver.rehearse else None
    return Solver(f"{solver.name} + refine", decide, rehearse, solver.additions)


def _decide(
    name: str, request: Request, begin: Decide | None, problems: Sequence[Problem], seeds: Sequence[int]
) -> list[Decision]:
    starts = begin(problems, seeds) if begin else [None] * len(problems)
    requests = [request._replace(seed=seed, start=start) for seed, start in zip(seeds, starts, strict=True)]
    jobs = list(zip(problems, requests, strict=True))
    if name in _OPTIMISERS:
        return threaded_map(lambda job: _decide_one(name, *job), jobs)
    return [_decide_one(name, *job) for job in jobs]


def _decide_one(name: str, problem: Problem, request: Request) -> Decision:
    scenario = problem.scenario
    methods = system_of(scenario).solvers
    if name == _GENETIC and name not in methods:
        from mec_rllib.systems.genetic import best_plan

        return best_plan(problem, request, _first_generation(problem))
    if name not in methods:
        names = ", ".join(solver_names(system_of(scenario)))
        raise InputError(f"{name} does not plan {scenario.system} scenarios; use {names}")
    if scenario.cost:
        tell_once(f"Compiled solvers plan for the built-in cost, and prove nothing; results are under {scenario.cost}.")
        problem = problem.under(scenario.changed(cost=None))
    if name == "search" and request.time_limit_s is not None:
        return _searched_for_a_time(methods[name], problem, request, request.time_limit_s)
    return methods[name](problem, request)


def _searched_for_a_time(search: Method, problem: Problem, request: Request, time_limit_s: float) -> Decision:
    """Kernels have no clock, so it searches in rounds, each sized by how long the last one took."""
    end_s, effort, plans = time.perf_counter() + time_limit_s, max(_FIRST_ROUND_STEPS // len(problem), 20), []
    start, rng = request.start, np.random.default_rng(request.seed)
    while effort < _MOST_EFFORT:
        began_s = time.perf_counter()
        plans.append(search(problem, Request(seed=int(rng.integers(2**32)), effort=effort, start=start)))
        best, now_s = problem.best_of(plans), time.perf_counter()
        growth = min(_MOST_GROWTH, 0.95 * (end_s - now_s) / (now_s - began_s))
        if best.proven == "global" or end_s - now_s < 0.05 * time_limit_s or effort * growth < 1:
            break
        # A longer round starts afresh, since it can leave the first rounds' valley. The last ones polish.
        plans, effort, start = [best], int(effort * growth), request.start if growth >= 1 else best
    return best


def function_solver(name: str, function: Callable) -> Solver:
    """A user's `(graph, scenario) -> plan`, whose scenario holds this draw's rates, or `ready task -> node`."""
    dispatcher = Dispatcher(function) if _takes(function, 1) else None

    def decide_one(problem: Problem) -> Decision:
        if dispatcher and not _takes(function, 2):
            return system_of(problem.scenario).dispatched(problem, dispatcher, name)
        plan = function(problem.graph, problem.scenario_as_drawn())
        with located(f"{problem.graph.name}: the plan from {name} is illegal"):
            planned, decision = read_plan(problem, list(plan) if isinstance(plan, Iterator) else plan)
            if not planned.has_rates_of(problem):
                raise InputError("it changes the rates")
        return decision

    return Solver(name, lambda problems, seeds: list(map(decide_one, problems)), dispatcher=dispatcher, is_users=True)


def _takes(function: Callable, argument_count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * argument_count)
    except TypeError, ValueError:
        return False
    return True
