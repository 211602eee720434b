"""A policy's one pass, or the best of several, as a solver."""

from collections.abc import Callable, Sequence

import numpy as np

from mec_rllib.solvers import Solver
from mec_rllib.systems import Decision, Problem

# The policy's own choices or, given a generator, a sample of them.
Pass = Callable[[Sequence[Problem], np.random.Generator | None], list[Decision]]


def best_of_samples(one_pass: Pass, name: str, samples: int) -> Solver:
    """The best of its own plan and `samples - 1` sampled ones."""

    def decide(problems: Sequence[Problem], seeds: Sequence[int]) -> list[Decision]:
        decisions = one_pass(problems, None)
        if samples == 1:
            return decisions
        for index, problem in enumerate(problems):
            drawn = one_pass([problem] * (samples - 1), np.random.default_rng(seeds[index]))
            decisions[index] = problem.best_of([decisions[index], *drawn])
        return decisions

    name = name if samples == 1 else f"{name} + best of {samples} samples"
    return Solver(name, decide, lambda problems, seeds: one_pass(problems, None))
