"""Episodes side by side, one in each slot, as the envs and the policies step them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mec_rllib.compiled import inlined
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems import spaces
from mec_rllib.systems.problem import Problem
from mec_rllib.systems.result import Decision

SQUASH_LIMIT = 8.0  # every feature lies within this


class GraphView(NamedTuple):
    """What a policy may know of a problem before its first step. Tasks go by their positions."""

    task_features: np.ndarray  # (tasks, features), near 1 in any graph
    parents: Neighbours
    children: Neighbours
    sizes: np.ndarray  # (tasks, columns): the system's own numbers, unscaled and not negative
    settings: np.ndarray  # and those that hold for all the tasks


class Episodes(ABC):
    """An episode has as many steps as tasks, but a system may take the tasks in any order."""

    task_feature_names: ClassVar[tuple[str, ...]]
    picks_tasks: ClassVar[bool] = False  # an action chooses the task too, so the spaces depend on the largest graph
    keeps_history: ClassVar[bool] = False  # the graph observation holds what was seen and done at each earlier step

    def __init__(self, problems: Sequence[Any], most_tasks: int | None = None) -> None:
        self.problems = list(problems)
        self.counts = np.array([len(problem) for problem in problems])
        self.placed = np.zeros(len(problems), np.int64)
        self.most_tasks = most_tasks or int(self.counts.max())

    @property
    def done(self) -> np.ndarray:
        return self.placed == self.counts

    def restart(self, slot: int, problem: Any) -> None:
        self.problems[slot], self.counts[slot], self.placed[slot] = problem, len(problem), 0

    @staticmethod
    @abstractmethod
    def view(problem: Any) -> GraphView: ...

    @staticmethod
    @abstractmethod
    def observation_space(scenario: Any, most_tasks: int | None) -> spaces.Box: ...

    @staticmethod
    def action_space(scenario: Any, most_tasks: int | None) -> spaces.Discrete | spaces.MultiDiscrete:
        return spaces.Discrete(len(scenario.places))

    @abstractmethod
    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The observations, and what goes into the infos."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> np.ndarray:
        """Place a task in each unfinished slot, and return the rewards, which sum to minus the built-in cost."""

    def actions_for(self, places: np.ndarray) -> np.ndarray:
        """The actions that choose these places, and leave the rest to the system."""
        return places

    def actions_taken(self, slots: np.ndarray, tasks: np.ndarray) -> np.ndarray:
        """With `keeps_history`: the action that placed each of these tasks, once pins had overruled it."""
        raise NotImplementedError

    @abstractmethod
    def decision(self, slot: int) -> Decision:
        """Tasks that are not yet placed are at the first place."""

    def decisions(self) -> list[Decision]:
        return [self.decision(slot) for slot in range(len(self.problems))]

    def current_tasks(self) -> np.ndarray:
        """The position of the task that each slot places next, or placed last. By default they go in order."""
        return np.minimum(self.placed, self.counts - 1)

    def placed_tasks(self, slot: int) -> np.ndarray:
        return np.arange(self.placed[slot])

    def place_masks(self) -> np.ndarray:
        """(slots, places): where the current task may go."""
        return np.array([one.allowed[at] for one, at in zip(self.problems, self.current_tasks(), strict=True)])

    def action_masks(self) -> np.ndarray:
        """(slots, choices): what the first part of a full action may be."""
        return self.place_masks()


class StackedEpisodes[Slots: tuple](Episodes):
    """`slots` is a named tuple of arrays. Each has a row for each slot, padded to the largest problem so far."""

    def __init__(self, problems: Sequence[Any], most_tasks: int | None = None) -> None:
        super().__init__(problems, most_tasks)
        starts: list[Any] = [self.start(problem) for problem in problems]
        self.slots: Slots = starts[0]._make(map(stacked, zip(*starts, strict=True)))

    def restart(self, slot: int, problem: Problem) -> None:
        super().restart(slot, problem)
        start: Any = self.start(problem)
        arrays = []
        for held, row in zip(self.slots, start, strict=True):
            wide_enough = held if len(row) <= held.shape[1] else stacked(list(held), len(row))
            wide_enough[slot, : len(row)] = row
            arrays.append(wide_enough)
        self.slots = start._make(arrays)

    @staticmethod
    @abstractmethod
    def start(problem: Any) -> Slots:
        """One slot's rows before its first step."""


def once_per_problem[Kept](function: Callable[[Any], Kept]) -> Callable[[Any], Kept]:
    """Keep the result for as long as the problem lives."""
    kept: WeakKeyDictionary[Problem, Kept] = WeakKeyDictionary()

    def remembered(problem: Problem) -> Kept:
        result = kept.get(problem)
        if result is None:
            result = kept[problem] = function(problem)
        return result

    return remembered


def stacked(arrays: Sequence[np.ndarray], length: int = 1) -> np.ndarray:
    """Arrays of different lengths as the rows of one, padded with zeros."""
    lengths = set(map(len, arrays))
    if len(lengths) == 1 and length <= len(arrays[0]):
        return np.array(arrays)
    rows = np.zeros((len(arrays), max(length, *lengths), *arrays[0].shape[1:]), arrays[0].dtype)
    for index, array in enumerate(arrays):
        rows[index, : len(array)] = array
    return rows


@inlined
def squash(value: float) -> float:
    """Nearly the value itself around 0, and bounded, so that large graphs look like small ones."""
    value = value if abs(value) < 1e9 else np.copysign(1e9, value)
    return value / (1 + abs(value) / SQUASH_LIMIT)


@inlined
def put_squashed(row: np.ndarray, column: int, features: tuple) -> int:
    """Write `features` from `column` on, and return the next column."""
    for value in features:
        row[column] = squash(value)
        column += 1
    return column
