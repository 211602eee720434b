"""Imitation of `exact` and `search`, then policy gradient with each graph's mean as its baseline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from mec_rllib.inputs.settings import Count, Number, Whole
from mec_rllib.policies.device_edge.choices import EXTRA_LEVELS, Controls
from mec_rllib.policies.device_edge.softmax import SoftmaxPolicy
from mec_rllib.policies.trajectories import Actor, Trajectories
from mec_rllib.systems.device_edge.physics import CHARGE_STEP_S
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem
from mec_rllib.systems.device_edge.solvers.optimisers import exact, improved_in_order
from mec_rllib.systems.episodes import stacked
from mec_rllib.training.families import Family
from mec_rllib.training.learners.actor_critic import discounted_sums
from mec_rllib.training.learners.base import InnerLearner, LearnerSettings
from mec_rllib.training.learners.rollouts import learning_rewards


class PgSettings(LearnerSettings):
    imitation_steps: Whole = 0
    imitated_graphs: Count = 32
    teacher_budget_nodes: Count = 100_000
    plans_per_graph: Count = 12
    entropy_bonus: Number = 0.003


class PgBatch(NamedTuple):
    episodes: Trajectories
    is_teachers: bool


class PgLearner(InnerLearner):
    settings_class = PgSettings
    network_class = SoftmaxPolicy
    settings: PgSettings
    network: SoftmaxPolicy

    def batches(self, family: Family) -> Iterator[PgBatch]:
        settings = self.settings
        # The teachers know only the built-in cost.
        is_imitating = self.step < settings.imitation_steps and not family.scenario.cost
        for _ in range(settings.updates):
            if is_imitating:
                episodes = self.roll_out(family, self.seeds(settings.imitated_graphs), self._teacher)
            else:
                count = max(settings.rollouts // settings.plans_per_graph, 1)
                graphs = self.seeds(self.affordable(count, settings.plans_per_graph))
                episodes = self.roll_out(family, [seed for seed in graphs for _ in range(settings.plans_per_graph)])
            yield PgBatch(episodes, is_teachers=is_imitating)

    def inputs_of(self, batch: PgBatch) -> Trajectories:
        return batch.episodes

    def losses(self, batch: PgBatch, outputs: torch.Tensor) -> dict[str, torch.Tensor]:
        episodes = batch.episodes
        log_probability, entropy = self.network.likelihood(outputs, episodes)
        if batch.is_teachers:
            return {"imitation": -episodes.mean(log_probability)}
        # Shaped rewards to go: what a choice can still change, without the luck of the choices before it.
        to_go = discounted_sums(learning_rewards(episodes), 1).unflatten(0, (-1, self.settings.plans_per_graph))
        advantages = (to_go - to_go.mean(1, keepdim=True)).flatten(0, 1).clamp(-10, 10)
        bonus = self.settings.entropy_bonus * entropy
        return {"policy": -episodes.mean(advantages * log_probability + bonus)}

    def _teacher(self, problems: Sequence[DeviceEdgeProblem]) -> Actor:
        plans = stacked([self._best_plan(problem) for problem in problems])
        turns = iter(plans.transpose(1, 2, 0))

        def act(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            controls, (place, steps) = Controls.of(observations), next(turns)
            extra = (steps - controls.enough_steps[np.arange(len(place)), place]).clip(0, EXTRA_LEVELS - 1)
            return self.network.execute(np.array([place, extra / (EXTRA_LEVELS - 1)]).T * 2 - 1, controls)

        return act

    def _best_plan(self, problem: DeviceEdgeProblem) -> np.ndarray:
        """Each task's place and charging, in rank order."""
        best = exact(problem, self.settings.teacher_budget_nodes)
        if not best.proven:
            best = improved_in_order(problem, best, 150 * len(problem))
        return np.array([best.places, np.rint(problem.timeline(best).charge_s / CHARGE_STEP_S)], np.int64).T
