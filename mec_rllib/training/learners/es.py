"""Evolution strategies (Salimans et al., 2017): a dispatcher's gradient, from noisy copies of its weights."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field

from mec_rllib.inputs.settings import Count, Number
from mec_rllib.policies.dispatch.network import DispatchNetwork
from mec_rllib.training.families import Family
from mec_rllib.training.learners.base import InnerLearner, LearnerSettings


class EsSettings(LearnerSettings):
    """`rollouts` are mirrored pairs: one adds its noise to the weights, one takes it away, and both meet one stream."""

    rollouts: Annotated[Count, Field(ge=2, multiple_of=2)] = 32
    streams: Count = 4  # that the pairs are shared among
    noise: Annotated[Number, Field(gt=0)] = 0.05
    updates: Count = 1


class Trials(NamedTuple):
    noise: np.ndarray  # (pairs, weights)
    costs: np.ndarray  # (2, pairs): with the noise added, and taken away


class EsLearner(InnerLearner):
    settings_class = EsSettings
    network_class = DispatchNetwork
    settings: EsSettings
    network: DispatchNetwork

    def batches(self, family: Family) -> Iterator[Trials]:
        for _ in range(self.settings.updates):
            pairs = self.affordable(self.settings.rollouts // 2, episodes_each=2)
            self.spend(2 * pairs)
            noise = self.rng.standard_normal((pairs, len(self.get_weights())), np.float32)
            weights = self.get_weights() + np.float32(self.settings.noise) * np.concatenate([noise, -noise])
            seeds = np.resize(self.seeds(self.settings.streams), pairs).tolist()
            yield Trials(noise, self._costs(family, weights, 2 * seeds).reshape(2, pairs))

    def _costs(self, family: Family, weights: np.ndarray, seeds: list[int]) -> np.ndarray:
        """Each row of weights plays one episode."""
        env = family.env(len(weights))
        observations, _ = env.reset(seed=seeds)  # type: ignore[arg-type]
        costs, steps, is_playing = np.zeros(len(weights)), np.zeros(len(weights), int), np.ones(len(weights), bool)
        while is_playing.any():
            observations, rewards, terminated, truncated, _ = env.step(self.network.actions(weights, observations))
            costs -= rewards * is_playing
            steps += is_playing
            is_playing &= ~(terminated | truncated)
        self.env_steps += int(steps.sum())
        return costs

    def update_on(self, batch: Trials) -> None:
        """Each pair votes by its relative difference, so that every network and load has the same say."""
        added, taken = batch.costs
        differences = (added - taken) / np.maximum(abs(added) + abs(taken), 1e-300)
        spread = np.sqrt(np.mean(differences**2))
        gradient = differences @ batch.noise / (len(differences) * (spread or 1))
        self.metrics.log_value("pair_difference", 2 * spread, reduce="mean")
        # The loss whose gradient that is.
        self.descend(torch.nn.utils.parameters_to_vector(self.weights) @ self.network.tensor(gradient))
