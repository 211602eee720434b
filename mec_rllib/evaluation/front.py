"""The latency-energy front of one application."""

from collections.abc import Sequence

from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.solvers import Solver
from mec_rllib.systems import make_problems
from mec_rllib.systems.base import Result, Scenario

_MOST_SOLVES = 33
_NEARLY_NOTHING = 1e-3  # a weight of exactly 0 would leave ties in the other measure unbroken


def trace_front(graph: TaskGraph, scenario: Scenario, solver: Solver, seed: int = 0) -> list[Result]:
    """Plans from the fastest to the most frugal. Each is scored under the weight that found it.

    Between two known plans it solves with the weight at which they cost the same, which needs no guess of
    how seconds compare with joules.
    """

    def solve(energy_weights: list[float]) -> list[Result]:
        """As one batch, which runs on all cores."""
        weights = [{"alpha": 1 - one} if scenario.system == "uav" else {"phi": one} for one in energy_weights]
        problems = [make_problems([graph], scenario.changed(**one), seed, draws=1)[0] for one in weights]
        return list(solver.solve(problems, seed))

    found = solve([_NEARLY_NOTHING, 1 - _NEARLY_NOTHING])
    gaps = [(found[0], found[1])]
    while gaps := [gap for gap in gaps if _is_trade(*gap)][: _MOST_SOLVES - len(found)]:
        found += (middles := solve([_tying_weight(*gap) for gap in gaps]))
        gaps = [
            half
            for (fast, frugal), middle in zip(gaps, middles, strict=True)
            if frugal.energy_j < middle.energy_j < fast.energy_j
            for half in ((fast, middle), (middle, frugal))
        ]
    fewest = min(result.failures for result in found)
    feasible = [result for result in found if result.failures == fewest]
    return [feasible[at] for at in undominated([(result.latency_s, result.energy_j) for result in feasible])]


def _is_trade(fast: Result, frugal: Result) -> bool:
    return fast.latency_s < frugal.latency_s and frugal.energy_j < fast.energy_j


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
