"""The dispatcher as a torch module, for training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from mec_rllib.envs.graph_observation import GraphObservations
from mec_rllib.policies.dispatch.solver import plans_of, shapes_of
from mec_rllib.policies.network import Network, NetworkSettings, Units
from mec_rllib.systems import Decision
from mec_rllib.systems.episodes import SQUASH_LIMIT
from mec_rllib.systems.network.stream.features import EXTRA_COST, FEATURES, IS_ALLOWED
from mec_rllib.systems.network.stream.scorer import LEAST_ROOM, choices_of
from mec_rllib.systems.streams import Dispatcher

_BARRED_SCORE = 1e8


class DispatchSettings(NetworkSettings):
    units: Units = 16


class DispatchNetwork(Network):
    """It starts as greedy."""

    system = "network"
    settings_class = DispatchSettings
    runs_streams = True

    def __init__(self, settings: DispatchSettings) -> None:
        super().__init__(settings)
        shapes = shapes_of(settings.units)
        self.hidden = nn.Parameter(torch.randn(shapes["hidden"]) / len(FEATURES) ** 0.5)
        self.output = nn.Parameter(torch.zeros(shapes["output"]))
        self.direct = nn.Parameter(torch.zeros(shapes["direct"]))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Each choice's score, as the compiled scorer has it, for a learner that needs its gradient."""
        features = observations.unflatten(-1, (-1, len(FEATURES)))
        squashed = features[..., EXTRA_COST]
        extra_cost = squashed / (1 - squashed / SQUASH_LIMIT).clamp(min=LEAST_ROOM)
        scores = extra_cost + features @ self.direct + (features @ self.hidden).relu() @ self.output
        return scores.masked_fill(features[..., IS_ALLOWED] == 0, _BARRED_SCORE)

    def flat_weights(self) -> np.ndarray:
        return nn.utils.parameters_to_vector(self.parameters()).detach().float().cpu().numpy()

    def actions(self, weights: np.ndarray, observations: np.ndarray) -> np.ndarray:
        """Each row of flat weights acts on its own flat observation."""
        features = np.ascontiguousarray(observations, np.float32).reshape(len(weights), -1, len(FEATURES))
        return choices_of(weights, features, self.settings.units)

    def next_action(self, observation: GraphObservations, rng: np.random.Generator | None) -> np.ndarray:
        return self.actions(self.flat_weights()[None], observation["features"])[0]

    def decide(self, problems: Sequence[Any], rng: np.random.Generator | None = None) -> list[Decision]:
        return plans_of(self.flat_weights(), problems, rng)

    def dispatcher(self) -> Dispatcher:
        return Dispatcher(self.flat_weights())
