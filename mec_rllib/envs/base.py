"""Gymnasium's two interfaces over a system's Episodes."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mec_rllib.envs.source import ProblemSource
from mec_rllib.systems import ScenarioLike
from mec_rllib.systems.slots import Episodes


class OffloadingEnv(gym.Env):
    """One episode plans one graph. The info from `reset` holds the `problem`."""

    system: ClassVar[str]
    episodes_class: ClassVar[type[Episodes]]

    def __init__(self, graphs: Any = None, scenario: ScenarioLike = None, **variation: Any) -> None:
        self.source = ProblemSource(self.system, graphs, scenario, **variation)
        self.observation_space, self.action_space = self.spaces()

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.episodes = self.episodes_class([self.source.draw(self.np_random)])
        observation, info = self._observe()
        return observation, info | {"problem": self.episodes.problems[0]}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        rewards = self.episodes.step(checked(np.asarray(action)[None], 1, self.action_space))
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(self.episodes.done[0]), False, info

    def _observe(self) -> tuple[np.ndarray, dict]:
        observations, infos = self.episodes.observe()
        return observations[0], {key: float(values[0]) for key, values in infos.items()}


class OffloadingVectorEnv(VectorEnv):
    """Many episodes in one kernel call.

    Equal seeds in a list of seeds give equal episodes. With `metadata["autoreset_mode"]` DISABLED, a
    finished episode stands still, with no reward, until the next `reset`.
    """

    single_class: ClassVar[type[OffloadingEnv]]

    def __init__(self, num_envs: int, **settings: Any) -> None:
        single = self.single_class(**settings)
        self.num_envs, self.source = num_envs, single.source
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = (
            single.observation_space,
            single.action_space,
        )
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

    def reset(self, *, seed: Any = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        if isinstance(seed, list):
            if len(seed) != self.num_envs:
                raise ValueError(f"expected {self.num_envs} seeds, got {len(seed)}")
            super().reset(seed=seed[0])
            drawn = {one: self.source.draw(np.random.default_rng(one)) for one in dict.fromkeys(seed)}
            problems = [drawn[one] for one in seed]
        else:
            super().reset(seed=seed)
            problems = [self.source.draw(self.np_random) for _ in range(self.num_envs)]
        self.episodes = self.single_class.episodes_class(problems)
        return self._observe(np.ones(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        restarted = self.episodes.done & (self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP)
        rewards = self.episodes.step(checked(actions, self.num_envs, self.single_action_space))
        for slot in np.flatnonzero(restarted).tolist():
            self.episodes.restart(slot, self.source.draw(self.np_random))
        observations, infos = self._observe(restarted)
        return observations, rewards, self.episodes.done, np.zeros(self.num_envs, bool), infos

    def _observe(self, started: np.ndarray) -> tuple[np.ndarray, dict]:
        observations, infos = self.episodes.observe()
        infos |= {f"_{key}": np.ones(self.num_envs, bool) for key in infos}
        if started.any():
            infos |= {"problem": np.fromiter(self.episodes.problems, object), "_problem": started}
        return observations, infos


def checked(actions: Any, count: int, space: Any) -> np.ndarray:
    """The kernels do not check their indices."""
    given = np.asarray(actions)
    whole = np.ascontiguousarray(given, np.int64)
    limits = space.nvec if space.shape else space.n
    if given.shape != (count, *space.shape) or ((whole != given) | (whole < 0) | (whole >= limits)).any():
        raise ValueError(f"each action must be in {space}")
    return whole
