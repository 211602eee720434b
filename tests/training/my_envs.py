"""What a user might register."""

import gymnasium as gym

import mec_rllib  # noqa: F401


class LocalBonus(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward + 0.1 * (action[0] == 0), *rest


class Broken(gym.Wrapper):
    def step(self, action):
        raise ZeroDivisionError("my wrapper broke")


gym.register("LocalBonus-v0", lambda **settings: LocalBonus(gym.make("mec_rllib/DeviceEdge-v0", **settings)))
gym.register("Broken-v0", lambda **settings: Broken(gym.make("mec_rllib/DeviceEdge-v0", **settings)))
