"""Recorded episodes, and what makes them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

# Given each step's observations in turn: the env's actions, and the network's own choices behind them.
Actor = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Trajectories:
    """Whole episodes. The tensors are (episodes, steps, ...), padded, and `valid` marks what is real."""

    problems: np.ndarray
    observations: torch.Tensor
    actions: torch.Tensor  # the env's
    choices: torch.Tensor
    rewards: torch.Tensor  # the env's
    bound_falls: torch.Tensor  # how far each step lowered the env's `unpaid_bound`, a bound on the cost still to come
    valid: torch.Tensor

    def select(self, episodes: np.ndarray) -> Trajectories:
        longest = int(self.valid[episodes].sum(1).max())
        return Trajectories(
            problems=self.problems[episodes],
            observations=self.observations[episodes, :longest],
            actions=self.actions[episodes, :longest],
            choices=self.choices[episodes, :longest],
            rewards=self.rewards[episodes, :longest],
            bound_falls=self.bound_falls[episodes, :longest],
            valid=self.valid[episodes, :longest],
        )

    def followed_by(self, later: Trajectories) -> Trajectories:
        steps = max(self.valid.shape[1], later.valid.shape[1])
        tensors = {
            name: torch.cat([_padded(getattr(part, name), steps) for part in (self, later)])
            for name in vars(self)
            if name != "problems"
        }
        return Trajectories(problems=np.concatenate([self.problems, later.problems]), **tensors)

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        return (values * self.valid).sum() / self.valid.sum()


def _padded(values: torch.Tensor, steps: int) -> torch.Tensor:
    return torch.cat([values, values.new_zeros((len(values), steps - values.shape[1], *values.shape[2:]))], 1)
