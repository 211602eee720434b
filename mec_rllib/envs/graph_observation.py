"""`observation="graph"`: the whole graph at every step, padded to the env's largest. Tasks go by their positions.

task_features  (tasks, features)    each task's own
edges          (dependencies, 2)    parent and child, padded with -1
task_mask      (tasks)              1 for a real task
current_task                        the one that an action places, unless it picks a task itself
action_mask    (choices)            1 for each action (or place) that stands as it is
places         (tasks)              where each task went, or -1
features                            the flat observation
log_sizes, log_settings             log(1 + x) of the system's own numbers, for each task and for all

Where a system's policies remember earlier steps, it also has:

history        (tasks, features)    the flat observation at each placed task's turn
actions        (tasks, parts)       the full action that placed it, or -1
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from mec_rllib.graphs.ordering import neighbours
from mec_rllib.systems import Problem
from mec_rllib.systems.episodes import SQUASH_LIMIT, Episodes, GraphView

GraphObservations = dict[str, np.ndarray]
Observation = np.ndarray | GraphObservations
_LARGEST_LOG = 710.0  # of any finite number
_PADDED_WITH_MINUS_ONE = ("edges", "places", "actions")


class Sizes(NamedTuple):
    tasks: int
    edges: int
    places: int
    choices: int


def graph_space(
    view: GraphView, sizes: Sizes, flat: spaces.Box, remembered: spaces.Discrete | spaces.MultiDiscrete | None
) -> spaces.Dict:
    """`remembered` is the space of full actions, if a history is kept."""
    tasks = sizes.tasks
    parts: dict[str, spaces.Space] = {
        "task_features": spaces.Box(-SQUASH_LIMIT, SQUASH_LIMIT, (tasks, view.task_features.shape[1])),
        "edges": spaces.Box(-1, tasks - 1, (sizes.edges, 2), np.int64),
        "task_mask": spaces.Box(0, 1, (tasks,)),
        "current_task": spaces.Discrete(tasks),
        "action_mask": spaces.Box(0, 1, (sizes.choices,)),
        "places": spaces.Box(-1, sizes.places - 1, (tasks,), np.int64),
        "features": flat,
        "log_sizes": spaces.Box(0, _LARGEST_LOG, (tasks, view.sizes.shape[1]), np.float64),
        "log_settings": spaces.Box(0, _LARGEST_LOG, view.settings.shape, np.float64),
    }
    if remembered is not None:
        parts["history"] = spaces.Box(np.tile(flat.low, (tasks, 1)), np.tile(flat.high, (tasks, 1)))
        parts["actions"] = spaces.Box(-1, np.tile(action_limits(remembered) - 1, (tasks, 1)), dtype=np.int64)
    return spaces.Dict(parts)


def action_limits(space: spaces.Discrete | spaces.MultiDiscrete) -> np.ndarray:
    """How many values each part of an action can take."""
    return space.nvec if isinstance(space, spaces.MultiDiscrete) else np.array([space.n])


class GraphObserver:
    def __init__(self, space: spaces.Dict) -> None:
        self.space = space

    def clear(self, count: int) -> None:
        self.held = {key: np.zeros((count, *(part.shape or ())), part.dtype) for key, part in self.space.items()}

    def show(self, slot: int, problem: Problem, view: GraphView) -> None:
        """With no task placed."""
        given = {
            "task_features": view.task_features,
            "edges": np.argsort(problem.task_order)[problem.graph.edges],
            "task_mask": np.ones(len(problem)),
            "log_sizes": np.log1p(view.sizes),
            "log_settings": np.log1p(view.settings),
        }
        for key, held in self.held.items():
            held[slot] = -1 if key in _PADDED_WITH_MINUS_ONE else 0
            if key in given:
                held[slot, : len(given[key])] = given[key]

    def record(self, episodes: Episodes) -> None:
        """After a step, where each task went, and what was seen and done for the one that was current."""
        held = self.held
        for slot in range(len(episodes.problems)):
            placed = episodes.placed_tasks(slot)
            held["places"][slot, placed] = episodes.decision(slot).places[placed]
        if episodes.keeps_history:
            slots, tasks = np.arange(len(episodes.problems)), held["current_task"]
            is_new = held["actions"][slots, tasks, 0] < 0
            slots, tasks = slots[is_new], tasks[is_new]
            held["history"][slots, tasks] = held["features"][slots]
            held["actions"][slots, tasks] = episodes.actions_taken(slots, tasks)

    def observe(self, current_tasks: np.ndarray, flat: np.ndarray, masks: np.ndarray) -> GraphObservations:
        self.held["features"][:] = flat
        self.held["current_task"][:] = current_tasks
        self.held["action_mask"][:] = masks
        return {key: held.copy() for key, held in self.held.items()}


def view_of(observation: Mapping[str, np.ndarray]) -> GraphView:
    """From one slot's observation."""
    count = int(observation["task_mask"].sum())
    edges = observation["edges"].astype(np.int64)
    parents, children = edges[edges[:, 0] >= 0].T.copy()
    return GraphView(
        task_features=observation["task_features"][:count].astype(np.float32),
        parents=neighbours(count, children, parents),
        children=neighbours(count, parents, children),
        sizes=np.expm1(observation["log_sizes"][:count].astype(float)),
        settings=np.expm1(observation["log_settings"].astype(float)),
    )
