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

    def solve(energy_weight: float) -> Result:
        weight = {"alpha": 1 - energy_weight} if scenario.system == "uav" else {"phi": energy_weight}
        return next(solver.solve(make_problems([graph], scenario.changed(**weight), seed, draws=1), seed))

    found = [solve(_NEARLY_NOTHING), solve(1 - _NEARLY_NOTHING)]
    gaps = [(found[0], found[1])]
    while gaps and len(found) < _MOST_SOLVES:
        fast, frugal = gaps.pop(0)
        slower_s, saved_j = frugal.latency_s - fast.latency_s, fast.energy_j - frugal.energy_j
        if slower_s > 0 and saved_j > 0:
            found.append(middle := solve(slower_s / (slower_s + saved_j)))
            if frugal.energy_j < middle.energy_j < fast.energy_j:
                gaps += [(fast, middle), (middle, frugal)]
    fewest = min(result.failures for result in found)
    feasible = [result for result in found if result.failures == fewest]
    return [feasible[at] for at in undominated([(result.latency_s, result.energy_j) for result in feasible])]


def undominated(points: Sequence[tuple[float, float]]) -> list[int]:
    """The indices of the (latency, energy) points that no other beats on both, fastest first."""
    kept: list[int] = []
    for at in sorted(range(len(points)), key=lambda index: (float(f"{points[index][0]:.12g}"), points[index][1])):
        if not kept or points[at][1] < points[kept[-1]][1] * (1 - 1e-12):
            kept.append(at)
    return kept
