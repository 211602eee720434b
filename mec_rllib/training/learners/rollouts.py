"""Whole episodes from a vectorised env."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from mec_rllib.policies.trajectories import Actor, Trajectories

MakeActor = Callable[[Sequence[Any]], Actor]  # given the episodes' problems


def roll_out(
    env: VectorEnv, seed: int | list[int], make_actor: MakeActor, tensor: Callable[[np.ndarray], torch.Tensor]
) -> Trajectories:
    """One episode from each slot."""
    observations, infos = env.reset(seed=seed)  # type: ignore[arg-type]  # Gymnasium's own take a list too
    problems = infos["problem"]
    act, is_running = make_actor(problems), np.ones(env.num_envs, bool)
    seen, taken, chosen, rewards, bound_falls, valid = [], [], [], [], [], []
    while is_running.any():
        actions, choices = act(observations)
        seen.append(observations)
        taken.append(actions)
        chosen.append(choices)
        valid.append(is_running)
        unpaid = infos.get("unpaid_bound", 0.0)
        observations, reward, terminated, truncated, infos = env.step(actions)
        rewards.append(reward * is_running)
        bound_falls.append((unpaid - infos.get("unpaid_bound", 0.0)) * is_running)
        is_running = is_running & ~(terminated | truncated)
    return Trajectories(
        problems=problems,
        observations=tensor(np.stack(seen, 1)),
        actions=tensor(np.stack(taken, 1)),
        choices=tensor(np.stack(chosen, 1)),
        rewards=tensor(np.stack(rewards, 1)),
        bound_falls=tensor(np.stack(bound_falls, 1)),
        valid=tensor(np.stack(valid, 1)),
    )


def learning_rewards(batch: Trajectories, shaped: bool = True, scaled: bool = True) -> torch.Tensor:
    """The env's rewards, over a typical task's cost.

    Shaping adds how far each step lowered the bound on the cost still to come. That moves each episode's sum by a
    constant, and charges a bad choice when it is made.
    """
    rewards = batch.rewards + batch.bound_falls if shaped else batch.rewards
    return rewards / rewards.new_tensor([[problem.unit_cost] for problem in batch.problems]) if scaled else rewards
