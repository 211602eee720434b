"""Whole episodes from a vectorised env."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from mec_rllib.policies.sequence import Actor, Controls, Trajectories


def roll_out(
    env: VectorEnv, seed: Any, make_actor: Callable[[Any], Actor], tensor: Callable[[Any], torch.Tensor]
) -> Trajectories:
    observations, infos = env.reset(seed=seed)
    problems = infos["problem"]
    act, counts = make_actor(problems), np.array([len(problem) for problem in problems])
    steps = []
    for position in range(counts.max()):
        actions, choices = act(position, observations)
        seen, unpaid = observations, infos.get("unpaid_bound", 0.0)
        observations, rewards, _, _, infos = env.step(actions)
        steps.append((seen, choices, rewards, np.zeros(len(counts)) + unpaid - infos.get("unpaid_bound", 0.0)))
    valid = np.arange(counts.max()) < counts[:, None]
    seen, choices, rewards, falls = (np.stack(column, 1) for column in zip(*steps, strict=True))
    return Trajectories(problems, *map(tensor, (seen, choices, rewards * valid, falls * valid, valid)))


def learning_rewards(batch: Trajectories, shaped: bool = True, scaled: bool = True) -> torch.Tensor:
    """The env's rewards, plus the fall of the bound, over a typical task's cost.

    Shaping moves each episode's sum by a constant, and charges a bad choice when it is made.
    """
    rewards = batch.rewards + batch.bound_falls if shaped else batch.rewards
    return rewards / Controls.of(batch.observations[:, :1]).unit_cost if scaled else rewards
