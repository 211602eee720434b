"""Policies that give a probability to each (place, extra charging), on either trunk."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from mec_rllib.policies.device_edge.choices import EXTRA_LEVELS, OPTIONS, Controls
from mec_rllib.policies.device_edge.graph_trunk import GraphSettings, GraphTrunk
from mec_rllib.policies.device_edge.seq2seq import Seq2Seq, Seq2SeqSettings
from mec_rllib.policies.device_edge.sequence import SequencePolicy, Trunk
from mec_rllib.policies.network import Mlp
from mec_rllib.policies.trajectories import Trajectories


class Likelihood(NamedTuple):
    log_probability: torch.Tensor  # of each choice that was made
    entropy: torch.Tensor


class SoftmaxPolicy(SequencePolicy):
    trunk_class: ClassVar[type[Trunk]]

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.trunk = self.trunk_class(settings)
        self.head = Mlp(self.trunk.state_size, settings.head_units, len(OPTIONS), last_scale=0.1)

    def choose(self, states: torch.Tensor, controls: Controls, rng: np.random.Generator | None) -> np.ndarray:
        return self.likeliest(self.head(states).cpu().numpy(), controls, rng)

    def likelihood(self, states: torch.Tensor, batch: Trajectories) -> Likelihood:
        legal = self.legal_options(Controls.of(batch.observations), torch.arange(EXTRA_LEVELS, device=states.device))
        logs = self.head(states).masked_fill(~legal, -1e4).log_softmax(-1)
        place, share = ((batch.choices + 1) / 2).unbind(-1)
        chosen = (place * EXTRA_LEVELS + share * (EXTRA_LEVELS - 1)).round().long()
        return Likelihood(logs.gather(-1, chosen[..., None])[..., 0], -(logs.exp() * logs).sum(-1))


class GraphPolicy(SoftmaxPolicy):
    settings_class = GraphSettings
    trunk_class = GraphTrunk


class Seq2SeqPolicy(SoftmaxPolicy):
    """MTD3CO's trunk under a softmax and a state value, for PPO."""

    settings_class = Seq2SeqSettings
    trunk_class = Seq2Seq

    def __init__(self, settings: Seq2SeqSettings) -> None:
        super().__init__(settings)
        self.critic = Mlp(self.trunk.state_size, settings.head_units, 1, last_scale=0.1)
