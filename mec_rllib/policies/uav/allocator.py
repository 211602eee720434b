"""DDPG's sharing of the edge CPU (section 3.1.2): each offloaded task in turn takes a part of what is left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from mec_rllib.policies.network import Mlp, as_tensor
from mec_rllib.systems.episodes import GraphView, stacked
from mec_rllib.systems.uav.episodes import RATE_BPS
from mec_rllib.systems.uav.physics import CYCLES, EDGE_HZ

_STATE_SIZE = 4
_LOG_WEIGHT_RANGE = 2.0  # an action of 1 claims e^2 times as much as each task after it
_EXPLORATION_NOISE = 0.25


class Allocation(NamedTuple):
    """Each array is (plans, tasks, ...), by position."""

    edge_hz: np.ndarray
    states: np.ndarray
    actions: np.ndarray
    served: np.ndarray  # offloaded, with cycles to run


class Allocator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actor_head = Mlp(_STATE_SIZE, (32, 32), 1, last_scale=0.1)
        self.critic = Mlp(_STATE_SIZE + 1, (64, 64), 1, last_scale=0.1)

    def act(self, states: torch.Tensor) -> torch.Tensor:
        return self.actor_head(states)

    def values(self, states: torch.Tensor, actions: torch.Tensor, context: None) -> torch.Tensor:
        return self.critic(torch.cat([states, 3 * actions], -1))[None, ..., 0]

    @torch.no_grad()
    def allocate(
        self, graphs: Sequence[GraphView], offloads: np.ndarray, rng: np.random.Generator | None = None
    ) -> Allocation:
        sizes = stacked([graph.sizes for graph in graphs], offloads.shape[1])
        cycles, rates = sizes[..., CYCLES] * offloads, sizes[..., RATE_BPS]
        served = cycles > 0
        later, later_cycles = sum_of_later(served), sum_of_later(cycles)
        # The best part to take does not depend on how much is left, so every state is known at the start.
        relative = cycles * np.maximum(later, 1) / np.maximum(later_cycles, 1e-30)
        spread = sum_of_later(cycles**2) * later / np.maximum(later_cycles, 1e-30) ** 2 - 1
        features = [
            np.log(relative.clip(1e-3, 1e3)),
            1 / (1 + later),
            np.log1p(spread.clip(0)),
            np.log1p(rates / 1e6) / 10,
        ]
        states = np.stack(features, -1) * (served & (later > 0))[..., None]
        actions = self.actor_head(as_tensor(states, self)).tanh().double().cpu().numpy()
        if rng is not None:
            actions = rng.normal(actions, _EXPLORATION_NOISE).clip(-1, 1)
        weight = np.exp(_LOG_WEIGHT_RANGE * actions[..., 0])
        part = served * weight / (weight + later)
        left = np.cumprod(np.concatenate([np.ones_like(part[:, :1]), 1 - part[:, :-1]], 1), 1)
        total_hz = np.array([graph.settings[EDGE_HZ] for graph in graphs]) * (1 - 1e-12)  # for round-off
        return Allocation(part * left * total_hz[:, None], states, actions, served)


def sum_of_later(values: np.ndarray) -> np.ndarray:
    after = np.concatenate([values[:, 1:], np.zeros_like(values[:, :1])], 1)
    return after[:, ::-1].cumsum(1)[:, ::-1]
