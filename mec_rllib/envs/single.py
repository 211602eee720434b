"""Gymnasium's interface for one episode at a time."""

from typing import Any

import gymnasium as gym
import numpy as np

from mec_rllib.envs.slots import RENDER_MODES, EnvSlots, Slots


class OffloadingEnv(gym.Env):
    """One episode plans one graph, and its rewards sum to minus the cost. The arguments are EnvSlots'.

    The first info holds the `problem`, and the last the `result`. The system's Episodes class says what a flat
    observation and a full action are.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}
    slots_class: type[Slots] = EnvSlots

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        self.slots = self.slots_class(*arguments, **settings)
        self.observation_space, self.action_space = self.slots.observation_space, self.slots.action_space
        self.render_mode = self.slots.render_mode

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.slots.start([self.slots.source.draw(self.np_random)])
        observation, info = self._observe()
        return observation, info | {"problem": self.slots.problem(0)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        rewards, results = self.slots.step(np.asarray(action)[None])
        observation, info = self._observe()
        if results:
            info["result"] = results[0]
        return observation, float(rewards[0]), bool(self.slots.done[0]), False, info

    def action_masks(self) -> np.ndarray:
        """Which actions stand as they are, under the name that maskable learners look for."""
        return self.slots.masks()[0]

    def render(self) -> Any:
        return self.slots.render(0)

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.slots.observe()
        info = {key: values[0] for key, values in infos.items()}
        if isinstance(observations, dict):
            return {key: values[0] for key, values in observations.items()}, info
        return observations[0], info
