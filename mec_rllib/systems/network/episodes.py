"""Network plans made one task at a time, in any order, many side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import kernel
from mec_rllib.systems import spaces
from mec_rllib.systems.episodes import SQUASH_LIMIT, Episodes, GraphView, once_per_problem
from mec_rllib.systems.network import features
from mec_rllib.systems.network.features import Units
from mec_rllib.systems.network.physics import Packed, State, merit, new_state, step
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.network.scenario import NetworkScenario
from mec_rllib.systems.result import Decision


class Progress(NamedTuple):
    state: State
    order: np.ndarray  # the tasks placed so far
    waiting: np.ndarray  # (tasks): its parents that are not yet placed, or -1 once it is


class NetworkEpisodes(Episodes):
    """One application, a ready task a step.

    Observation: a row for each task, padded to the env's largest graph, and flattened. It holds the task's
        `TaskFeatures` and `TurnFeatures` and, if it is ready, the `NodeFeatures` of each node (see `features.py`).
    Action: task x nodes + node, where tasks go by position. A task that is not ready gives way to the first that is,
        and a node that is not allowed to the task's first that is. The mask says which actions stand as they are.
    Reward: minus the cost that the step adds.
    """

    task_feature_names = features.TASK_FEATURES
    picks_tasks = True

    def __init__(self, problems: Sequence[NetworkProblem], most_tasks: int | None = None) -> None:
        super().__init__(problems, most_tasks)
        self.nodes = len(problems[0].scenario.places)
        self.progress = [_start(problem) for problem in problems]

    def restart(self, slot: int, problem: NetworkProblem) -> None:
        super().restart(slot, problem)
        self.progress[slot] = _start(problem)

    @staticmethod
    @once_per_problem
    def view(problem: NetworkProblem) -> GraphView:
        """The sizes are each task's run time on each node, or 0 where it may not run."""
        sizes = np.where(problem.allowed, problem.packed.application.run_s, 0)
        task_features = features.task_features(problem.packed, _units(problem))
        return GraphView(task_features, problem.parents, problem.children, sizes, np.array([problem.scenario.phi]))

    @staticmethod
    def observation_space(scenario: NetworkScenario, most_tasks: int | None) -> spaces.Box:
        return spaces.Box(-SQUASH_LIMIT, SQUASH_LIMIT, ((most_tasks or 1) * features.row_size(len(scenario.places)),))

    @staticmethod
    def action_space(scenario: NetworkScenario, most_tasks: int | None) -> spaces.Discrete:
        return spaces.Discrete((most_tasks or 1) * len(scenario.places))

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rows = np.zeros((len(self.problems), self.most_tasks, features.row_size(self.nodes)), np.float32)
        for slot, (problem, progress) in enumerate(zip(self.problems, self.progress, strict=True)):
            own = self.view(problem).task_features
            rows[slot, : len(own), : own.shape[1]] = own
            turn = int(self.placed[slot])
            features.live_features(problem.packed, progress.state, turn, progress.waiting, _units(problem), rows[slot])
        return rows.reshape(len(rows), -1), {}

    def step(self, actions: np.ndarray) -> np.ndarray:
        rewards = np.zeros(len(self.problems))
        for slot in np.flatnonzero(~self.done).tolist():
            task, node = divmod(int(actions[slot]), self.nodes)
            rewards[slot] = _advance(
                self.problems[slot].packed, self.progress[slot], int(self.placed[slot]), task, node
            )
            self.placed[slot] += 1
        return rewards

    def actions_for(self, places: np.ndarray) -> np.ndarray:
        return self.current_tasks() * self.nodes + places

    def current_tasks(self) -> np.ndarray:
        """The first ready task, which an action that is only a place takes."""
        return np.array([(progress.waiting == 0).argmax() for progress in self.progress])

    def placed_tasks(self, slot: int) -> np.ndarray:
        return self.progress[slot].order[: self.placed[slot]]

    def action_masks(self) -> np.ndarray:
        masks = np.zeros((len(self.problems), self.most_tasks, self.nodes), bool)
        for slot, (problem, progress) in enumerate(zip(self.problems, self.progress, strict=True)):
            masks[slot, : len(problem)] = problem.allowed & (progress.waiting == 0)[:, None]
        masks[self.done, 0, 0] = True  # a sampler needs some action, even for a step that only restarts
        return masks.reshape(len(masks), -1)

    def decision(self, slot: int) -> Decision:
        progress = self.progress[slot]
        order = np.concatenate([self.placed_tasks(slot), np.flatnonzero(progress.waiting >= 0)])
        return Decision(progress.state.places.copy(), order)


def _start(problem: NetworkProblem) -> Progress:
    return Progress(new_state(problem.packed), np.empty(len(problem), np.int64), np.diff(problem.parents.start))


@once_per_problem
def _units(problem: NetworkProblem) -> Units:
    return features.typical_task(problem.packed)


@kernel
def _advance(packed: Packed, progress: Progress, turn: int, task: int, node: int) -> float:
    app, waiting = packed.application, progress.waiting
    if task >= len(waiting) or waiting[task] != 0:
        task = 0
        while waiting[task] != 0:
            task += 1
    if app.run_s[task, node] == np.inf:
        node = 0
        while app.run_s[task, node] == np.inf:
            node += 1
    step(packed, progress.state, turn, task, node)
    progress.order[turn], waiting[task] = task, -1
    for child in app.children.tasks[app.children.start[task] : app.children.start[task + 1]]:
        waiting[child] -= 1
    (_, before), (_, after) = merit(packed.rules, progress.state, turn), merit(packed.rules, progress.state, turn + 1)
    return before - after
