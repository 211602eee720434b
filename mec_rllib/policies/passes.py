"""A policy's pass over many problems, and the best of several passes as a solver."""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.solvers import Solver
from mec_rllib.systems import Decision, Problem

# The policy's own choices or, given a generator, a sample of them.
Pass = Callable[[Sequence[Problem], np.random.Generator | None], list[Decision]]
_TASKS_AT_ONCE = 100_000


def require_system(system: str, problems: Sequence[Problem]) -> None:
    for problem in problems:
        if problem.scenario.system != system:
            raise InputError(f"the policy is for {system} scenarios, not {problem.scenario.system}")


def in_batches(one_pass: Pass, problems: Sequence[Problem], rng: np.random.Generator | None) -> list[Decision]:
    """Graphs of like size share a batch, so that little of it is padding."""
    decisions: dict[int, Decision] = {}
    by_size = sorted(range(len(problems)), key=lambda index: len(problems[index]))
    for bits, alike in groupby(by_size, lambda index: len(problems[index]).bit_length()):
        indices, size = list(alike), max(_TASKS_AT_ONCE >> bits, 1)
        for first in range(0, len(indices), size):
            batch = indices[first : first + size]
            decisions.update(zip(batch, one_pass([problems[at] for at in batch], rng), strict=True))
    return [decisions[index] for index in range(len(problems))]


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
