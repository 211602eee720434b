"""The latency-energy front of one application."""

from collections.abc import Sequence
from itertools import pairwise

from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.solvers import Solver
from mec_rllib.systems import Result, Scenario, make_problems

_MOST_SOLVES = 33


def trace_front(graph: TaskGraph, scenario: Scenario, solver: Solver, seed: int = 0) -> list[Result]:
    """Plans from the fastest to the most frugal. Each is scored under the weight that found it.

    Unless the solver finds a front itself, it starts with latency alone and energy alone. Between two known plans it
    then solves with the weight at which they cost the same, which needs no guess of how seconds compare with joules.
    """
    if solver.front:
        problem = make_problems([graph], scenario, seed, 1)[0]
        return _front_of([problem.simulate(decision, solver.name) for decision in solver.front(problem, seed)])
    found: list[Result] = []
    tried: list[float] = []
    energy_weights = [0.0, 1.0]
    while energy_weights:
        problems = [make_problems([graph], scenario.with_energy_weight(one), seed, 1)[0] for one in energy_weights]
        found += solver.solve(problems, seed)  # as one batch, which runs on all cores
        tried += energy_weights
        front = _front_of(found)
        widest_first = sorted(pairwise(front), key=lambda gap: -_area(*gap))
        untried = [weight for gap in widest_first if (weight := _tying_weight(*gap)) not in tried]
        energy_weights = untried[: _MOST_SOLVES - len(tried)]
    return front


def _front_of(results: list[Result]) -> list[Result]:
    fewest = min(result.failures for result in results)
    feasible = [result for result in results if result.failures == fewest]
    return [feasible[at] for at in undominated([(result.latency_s, result.energy_j) for result in feasible])]


def _area(fast: Result, frugal: Result) -> float:
    return (frugal.latency_s - fast.latency_s) * (fast.energy_j - frugal.energy_j)


def _tying_weight(fast: Result, frugal: Result) -> float:
    slower_s, saved_j = frugal.latency_s - fast.latency_s, fast.energy_j - frugal.energy_j
    return slower_s / (slower_s + saved_j)


def undominated(points: Sequence[tuple[float, float]]) -> list[int]:
    """The indices of the (latency, energy) points that no other beats on both, fastest first."""
    kept: list[int] = []
    for at in sorted(range(len(points)), key=lambda index: (float(f"{points[index][0]:.12g}"), points[index][1])):
        if not kept or points[at][1] < points[kept[-1]][1] * (1 - 1e-12):
            kept.append(at)
    return kept
