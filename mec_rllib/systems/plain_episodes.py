"""Episodes for a system that has only `run`. Each step runs whole plans, so they suit small graphs."""

from typing import NamedTuple

import numpy as np

from mec_rllib.systems import spaces
from mec_rllib.systems.episodes import SQUASH_LIMIT, GraphView, StackedEpisodes, once_per_problem
from mec_rllib.systems.problem import Problem
from mec_rllib.systems.result import Decision
from mec_rllib.systems.scenario import Scenario


class Slots(NamedTuple):
    places: np.ndarray  # (tasks): the first that is allowed, until a task's turn comes
    paid: np.ndarray  # (1): the cost that the rewards have summed to so far


class PlainEpisodes(StackedEpisodes[Slots]):
    """A task a step, in the problem's order.

    Observation: the task's features; then for each place, whether it is allowed; then for each place, how much the
        plan's cost would rise, in tasks' average costs.
    Reward: the fall in the plan's cost, where the later tasks stay at their first place.
    """

    task_feature_names = ("work", "upload", "download", "parents", "children", "progress")

    @staticmethod
    def start(problem: Problem) -> Slots:
        return Slots(places=problem.honouring_pins(0), paid=np.zeros(1))

    @staticmethod
    @once_per_problem
    def view(problem: Problem) -> GraphView:
        graph = problem.graph
        sizes = np.nan_to_num([graph.cycles, graph.upload_bytes, graph.download_bytes]).T[problem.task_order]
        counts = np.column_stack([sizes, np.diff(problem.parents.start), np.diff(problem.children.start)])
        relative = np.minimum(counts / np.maximum(counts.mean(0), 1e-30), SQUASH_LIMIT)
        features = np.column_stack([relative, np.arange(len(problem)) / len(problem)]).astype(np.float32)
        return GraphView(features, problem.parents, problem.children, sizes, np.zeros(1))

    @staticmethod
    def observation_space(scenario: Scenario, most_tasks: int | None) -> spaces.Box:
        size = len(PlainEpisodes.task_feature_names) + 2 * len(scenario.places)
        return spaces.Box(-SQUASH_LIMIT, SQUASH_LIMIT, (size,))

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        size = len(self.task_feature_names) + 2 * len(self.problems[0].scenario.places)
        observations = np.zeros((len(self.problems), size), np.float32)
        for slot in np.flatnonzero(~self.done).tolist():
            problem, at = self.problems[slot], self.placed[slot]
            costs = np.array([self._cost_with(slot, place) for place in range(problem.allowed.shape[1])])
            rises = (costs - costs.min()) * len(problem) / (abs(costs.min()) or 1)
            own = self.view(problem).task_features[at]
            observations[slot] = np.concatenate([own, problem.allowed[at], np.minimum(rises, SQUASH_LIMIT)])
        return observations, {}

    def step(self, actions: np.ndarray) -> np.ndarray:
        rewards = np.zeros(len(self.problems))
        for slot in np.flatnonzero(~self.done).tolist():
            decision = self._decision_with(slot, actions[slot])
            cost = self.problems[slot].run(decision).cost
            rewards[slot] = self.slots.paid[slot, 0] - cost
            self.slots.places[slot, : self.counts[slot]], self.slots.paid[slot] = decision.places, cost
            self.placed[slot] += 1
        return rewards

    def decision(self, slot: int) -> Decision:
        return self.problems[slot].decision(self.slots.places[slot, : self.counts[slot]])

    def _decision_with(self, slot: int, place: int) -> Decision:
        places = self.slots.places[slot, : self.counts[slot]].copy()
        places[self.placed[slot]] = place
        return self.problems[slot].decision(places)

    def _cost_with(self, slot: int, place: int) -> float:
        return self.problems[slot].run(self._decision_with(slot, place)).cost
