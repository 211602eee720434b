"""Episodes side by side, one in each slot, as the envs and the policies step them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from mec_rllib.compiled import inlined

Arrays = tuple[np.ndarray, ...]
SQUASH_LIMIT = 8.0  # every feature lies within this


class Episodes(ABC):
    """Each array has a row for each slot, padded to the largest problem so far."""

    def __init__(self, problems: Sequence[Any]) -> None:
        self.problems = list(problems)
        self.counts = np.array([len(problem) for problem in problems])
        self.placed = np.zeros(len(problems), np.int64)
        arrays = [self.start_arrays(problem) for problem in problems]
        self.arrays = [stacked(column) for column in zip(*arrays, strict=True)]

    @property
    def done(self) -> np.ndarray:
        return self.placed == self.counts

    def restart(self, slot: int, problem: Any) -> None:
        self.problems[slot], self.counts[slot], self.placed[slot] = problem, len(problem), 0
        for index, array in enumerate(self.start_arrays(problem)):
            held = self.arrays[index]
            if len(array) > held.shape[1]:
                held = self.arrays[index] = stacked(list(held), len(array))
            held[slot, : len(array)] = array

    @abstractmethod
    def start_arrays(self, problem: Any) -> tuple[np.ndarray, ...]: ...

    @abstractmethod
    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The observations, and what goes into the infos."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> np.ndarray:
        """Place each unfinished slot's next task, and return the rewards."""


def once_per_problem(function: Callable[[Any], Arrays]) -> Callable[[Any], Arrays]:
    """Keep the result for as long as the problem lives."""
    kept: WeakKeyDictionary[Any, Arrays] = WeakKeyDictionary()
    return lambda problem: kept.get(problem) or kept.setdefault(problem, function(problem))


def stacked(arrays: Sequence[np.ndarray], length: int = 1) -> np.ndarray:
    """Arrays of different lengths as the rows of one, padded with zeros."""
    rows = np.zeros((len(arrays), max(length, *map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    for index, array in enumerate(arrays):
        rows[index, : len(array)] = array
    return rows


@inlined
def squash(value: float) -> float:
    """Nearly the value itself around 0, and bounded, so that large graphs look like small ones."""
    value = value if abs(value) < 1e9 else np.copysign(1e9, value)
    return value / (1 + abs(value) / SQUASH_LIMIT)
