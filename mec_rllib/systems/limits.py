"""Searching under limits, so that setting a limit never makes a search worse at meeting it.

A limit is a cliff in the cost, and a local search that starts on the wrong side may never find the edge. So where a
plan misses a limit, the search goes on from the plans that it makes of easier problems.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from mec_rllib.systems.problem import Limit, Problem
from mec_rllib.systems.result import Decision


def search_within_limits[OwnProblem: Problem, OwnDecision: Decision](
    problem: OwnProblem,
    first_plans: Callable[[OwnProblem], list[OwnDecision]],
    improve: Callable[[OwnProblem, Sequence[OwnDecision]], OwnDecision],
    fewest_failures: Callable[[OwnProblem], int] = lambda _: 0,
) -> OwnDecision:
    """`improve` must give a plan that is no worse than any of its starts. No plan has under `fewest_failures`."""
    all_limits = problem.limits()

    @cache
    def posed(energy_weight: float | None, limits: tuple[Limit, ...]) -> OwnProblem:
        return problem if (energy_weight, limits) == (None, all_limits) else problem.posed(energy_weight, limits)

    @cache
    def solve(energy_weight: float | None, limits: tuple[Limit, ...]) -> OwnDecision:
        if energy_weight == problem.scenario.energy_weight:
            return solve(None, limits)
        own, hints = posed(energy_weight, limits), []
        for limit in limits:
            if limit.is_on_time:  # one that does not bind must take no time, and leave the plan as it is
                others = _without(limits, limit)
                unlimited = solve(energy_weight, others)
                if own.simulate(unlimited).failures == posed(energy_weight, others).simulate(unlimited).failures:
                    return unlimited
                hints.append(_unproven(unlimited))
        best = improve(own, [*first_plans(own), *hints])
        for limit in limits:
            for weight in (energy_weight, limit.best_energy_weight):
                best = mended(own, best, weight, _without(limits, limit))
        return best

    def mended(
        own: OwnProblem, best: OwnDecision, easier_weight: float | None, easier_limits: tuple[Limit, ...]
    ) -> OwnDecision:
        failures = own.simulate(best).failures
        if failures == 0 or failures <= fewest_failures(own):
            return best
        starts = [best, _unproven(solve(easier_weight, easier_limits))]
        return best if own.best_of(starts) is best else improve(own, starts)

    best = solve(None, all_limits)
    for limit in all_limits:
        best = mended(problem, best, limit.best_energy_weight, all_limits)
    return best


def _without(limits: tuple[Limit, ...], dropped: Limit) -> tuple[Limit, ...]:
    return tuple(limit for limit in limits if limit != dropped)


def _unproven[OwnDecision: Decision](decision: OwnDecision) -> OwnDecision:
    return replace(decision, proven=None)
