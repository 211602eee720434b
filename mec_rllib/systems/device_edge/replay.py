"""The rewards that episodes which have been played would have had under another scenario."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import kernel
from mec_rllib.graphs.task_graph import SIZES, Neighbours
from mec_rllib.systems.device_edge.kernels import Packed, Timeline, run_plan
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem, TaskCosts, task_costs
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario

_REWARD = Timeline._fields.index("reward")


class Episode(NamedTuple):
    """The arrays are by position."""

    problem: DeviceEdgeProblem
    places: np.ndarray
    charge_steps: np.ndarray
    rewards: np.ndarray


class Replay:
    """The episodes lie end to end, so that one call runs them all."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        problems, *arrays = zip(*episodes, strict=True)
        self.places, self.charge_steps, self.received = map(np.concatenate, arrays)
        self.firsts = np.cumsum([0, *map(len, problems)])
        self.sizes = [np.concatenate([getattr(one.graph, size)[one.task_order] for one in problems]) for size in SIZES]
        self.tasks = np.concatenate([problem.packed.tasks for problem in problems])
        parent_counts = np.concatenate([[0], *(np.diff(problem.parents.start) for problem in problems)])
        self.parents = Neighbours(parent_counts.cumsum(), np.concatenate([one.parents.tasks for one in problems]))

    def rewards(self, scenario: DeviceEdgeScenario) -> np.ndarray:
        cycles, upload_bytes, download_bytes = self.sizes
        self.tasks.T[: len(TaskCosts._fields)] = task_costs(cycles, upload_bytes, download_bytes, scenario)
        rules = np.array(scenario.rules())
        return _rewards(self.firsts, self.tasks, *self.parents, rules, self.places, self.charge_steps)


@kernel
def _rewards(
    firsts: np.ndarray,
    tasks: np.ndarray,
    parent_start: np.ndarray,
    parents: np.ndarray,
    rules: np.ndarray,
    places: np.ndarray,
    charge_steps: np.ndarray,
) -> np.ndarray:
    rewards = np.empty(len(tasks))
    for episode in range(len(firsts) - 1):
        first, stop = firsts[episode], firsts[episode + 1]
        own_parents = Neighbours(parent_start[first : stop + 1], parents)
        packed = Packed(tasks[first:stop], own_parents, own_parents, tasks, rules)  # it reads no children or outlook
        _, _, timeline = run_plan(packed, np.arange(stop - first), places[first:stop], charge_steps[first:stop])
        for turn in range(stop - first):
            rewards[first + turn] = timeline[_REWARD, turn]
    return rewards
