"""MTD3CO's network: an actor and twin critics on one Seq2Seq trunk."""

import numpy as np
import torch
from pydantic import field_validator
from torch import nn
from torch.nn.functional import pad

from mec_rllib.inputs.settings import Number
from mec_rllib.policies.device_edge.choices import EXTRA_LEVELS, Controls
from mec_rllib.policies.device_edge.context import ContextKey, corrected
from mec_rllib.policies.device_edge.seq2seq import Seq2Seq, Seq2SeqSettings
from mec_rllib.policies.device_edge.sequence import SequencePolicy
from mec_rllib.policies.network import Mlp
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario

# The critics' advantage of the edge, in typical tasks' costs, joins the actor's output up to this size.
_ADVANTAGE_GAIN, _ADVANTAGE_CAP = 20.0, 0.1


class Td3NetworkSettings(Seq2SeqSettings):
    exploration_noise: Number = 0.6
    # Each of these is an addition to the paper.
    context: tuple[ContextKey, ...] = ()  # the believed settings that the inner loop may correct
    linear_critic: bool = True
    actor_reads_advantage: bool = True

    @field_validator("context")
    @classmethod
    def _each_once(cls, keys: tuple[ContextKey, ...]) -> tuple[ContextKey, ...]:
        return tuple(dict.fromkeys(keys))

    def additions(self) -> list[str]:
        additions = super().additions()
        additions += [name for name in ("context", "linear_critic", "actor_reads_advantage") if getattr(self, name)]
        if self.charging != "absolute":
            additions.append(f"{self.charging} charging")
        return additions


class Td3Network(SequencePolicy):
    settings_class = Td3NetworkSettings

    def __init__(self, settings: Td3NetworkSettings) -> None:
        super().__init__(settings)
        self.trunk = Seq2Seq(settings)
        size, hidden = self.trunk.state_size, settings.head_units
        self.actor_head = Mlp(size, hidden, 2, last_scale=0.1)
        if settings.linear_critic:
            self.critics = nn.ModuleList(Mlp(size, hidden, 1, last_scale=0.1) for _ in range(2))
            self.advantages = nn.ModuleList(Mlp(size, hidden, 2 * EXTRA_LEVELS - 1, last_scale=0.1) for _ in range(2))
        else:
            self.critics = nn.ModuleList(Mlp(size + 2, hidden, 1) for _ in range(2))
        if settings.context:
            self.context = nn.Parameter(torch.zeros(len(settings.context)))

    def corrected(self, belief: DeviceEdgeScenario) -> DeviceEdgeScenario:
        return corrected(belief, self.settings.context, self.context.tolist()) if self.settings.context else belief

    def choose(self, states: torch.Tensor, controls: Controls, rng: np.random.Generator | None) -> np.ndarray:
        wanted = self.act(states).tanh().nan_to_num().cpu().numpy()
        return wanted if rng is None else rng.normal(wanted, self.settings.exploration_noise).clip(-1, 1)

    def execute(self, wanted: np.ndarray, controls: Controls) -> tuple[np.ndarray, np.ndarray]:
        actions, executed = super().execute(wanted, controls)
        return actions, executed if self.settings.linear_critic else wanted.astype(np.float32)

    def act(self, states: torch.Tensor, advantages: torch.Tensor | None = None) -> torch.Tensor:
        """The actor's outputs, before their tanh."""
        outputs = self.actor_head(states)
        if not (self.settings.linear_critic and self.settings.actor_reads_advantage):
            return outputs
        with torch.no_grad():
            of_edge = (self._advantages(states) if advantages is None else advantages)[..., :1].mean(0)
        return outputs + pad(_ADVANTAGE_GAIN * of_edge.clamp(-_ADVANTAGE_CAP, _ADVANTAGE_CAP), (0, 1))

    def values(self, states: torch.Tensor, choices: torch.Tensor, controls: Controls) -> torch.Tensor:
        """Each critic's Q, along a new first axis."""
        if not self.settings.linear_critic:
            return torch.stack([critic(torch.cat([states, choices], -1))[..., 0] for critic in self.critics])
        # Q = V + an advantage over the actor's own choice, so that V's errors do not leak into it.
        advantages = self._advantages(states)
        with torch.no_grad():
            usual = self._amounts(self.act(states, advantages).tanh(), controls)
        state_values = torch.stack([critic(states)[..., 0] for critic in self.critics])
        return state_values + (advantages * (self._amounts(choices, controls) - usual)).sum(-1)

    def _advantages(self, states: torch.Tensor) -> torch.Tensor:
        return torch.stack([head(states) for head in self.advantages])

    def _amounts(self, choices: torch.Tensor, controls: Controls) -> torch.Tensor:
        """How much of the edge a choice takes, and of each extra hundredth at each place: 0 to 1 of each."""
        edge = torch.where(controls.allowed.all(-1), (choices[..., 0] + 1) / 2, controls.allowed[..., 1])[..., None]
        extra = torch.minimum((choices[..., 1:] + 1) / 2 * (EXTRA_LEVELS - 1), self.spare_steps(controls))
        hundredths = (extra[..., None] - torch.arange(EXTRA_LEVELS - 1, device=extra.device)).clamp(0, 1)
        return torch.cat([edge, (1 - edge) * hundredths[..., 0, :], edge * hundredths[..., 1, :]], -1)
