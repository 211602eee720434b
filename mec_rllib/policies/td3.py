"""MTD3CO's network: an actor and twin critics on one Seq2Seq trunk."""

import numpy as np
import torch
from torch import nn

from mec_rllib.inputs.settings import Number
from mec_rllib.policies.network import mlp
from mec_rllib.policies.seq2seq import Seq2Seq, Seq2SeqSettings
from mec_rllib.policies.sequence import EXTRA_LEVELS, Controls, SequencePolicy


class Td3NetworkSettings(Seq2SeqSettings):
    exploration_noise: Number = 0.6
    linear_critic: bool = True  # an addition to the paper


class Td3Network(SequencePolicy):
    settings_class = Td3NetworkSettings

    def __init__(self, settings: Td3NetworkSettings) -> None:
        super().__init__(settings)
        self.trunk = Seq2Seq(settings)
        size, hidden = self.trunk.state_size, settings.head_units
        self.actor_head = mlp(size, hidden, 2, last_scale=0.1)
        if settings.linear_critic:
            self.critics = nn.ModuleList(mlp(size, hidden, 1, last_scale=0.1) for _ in range(2))
            self.advantages = nn.ModuleList(
                mlp(size, hidden, 2 * EXTRA_LEVELS - 1, last_scale=0.1) for _ in range(2)
            )
        else:
            self.critics = nn.ModuleList(mlp(size + 2, hidden, 1) for _ in range(2))

    def choose(self, states: torch.Tensor, controls: Controls, rng: np.random.Generator | None) -> np.ndarray:
        wanted = self.actor_head(states).tanh().cpu().numpy()
        return wanted if rng is None else rng.normal(wanted, self.settings.exploration_noise).clip(-1, 1)

    def execute(self, wanted: np.ndarray, controls: Controls) -> tuple[np.ndarray, np.ndarray]:
        actions, executed = super().execute(wanted, controls)
        return actions, executed if self.settings.linear_critic else wanted.astype(np.float32)

    def value(
        self, critic: int, states: torch.Tensor, choices: torch.Tensor, controls: Controls
    ) -> torch.Tensor:
        if not self.settings.linear_critic:
            return self.critics[critic](torch.cat([states, choices], -1))[..., 0]
        # Q = V + an advantage over the actor's own choice, so that V's errors do not leak into it.
        with torch.no_grad():
            usual = self._amounts(self.actor_head(states).tanh(), controls)
        advantages = self.advantages[critic](states) * (self._amounts(choices, controls) - usual)
        return self.critics[critic](states)[..., 0] + advantages.sum(-1)

    def _amounts(self, choices: torch.Tensor, controls: Controls) -> torch.Tensor:
        """How much of the edge a choice takes, and of each extra hundredth at each place: 0 to 1 of each."""
        edge = torch.where(controls.allowed.all(-1), (choices[..., 0] + 1) / 2, controls.allowed[..., 1])[
            ..., None
        ]
        extra = torch.minimum((choices[..., 1:] + 1) / 2 * (EXTRA_LEVELS - 1), self.spare_steps(controls))
        hundredths = (extra[..., None] - torch.arange(EXTRA_LEVELS - 1, device=extra.device)).clamp(0, 1)
        return torch.cat([edge, (1 - edge) * hundredths[..., 0, :], edge * hundredths[..., 1, :]], -1)
