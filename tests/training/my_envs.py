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


class Counted(gym.Wrapper):
    resets = 0

    def reset(self, **options):
        Counted.resets += 1
        return super().reset(**options)


def mute(**settings):
    return gym.wrappers.TransformReward(gym.make("mec_rllib/DeviceEdge-v0", **settings), lambda reward: 0.0)


gym.register("Mute-v0", mute)
gym.register("Counted-v0", lambda **settings: Counted(gym.make("mec_rllib/DeviceEdge-v0", **settings)))
gym.register("LocalBonus-v0", lambda **settings: LocalBonus(gym.make("mec_rllib/DeviceEdge-v0", **settings)))
gym.register("Broken-v0", lambda **settings: Broken(gym.make("mec_rllib/DeviceEdge-v0", **settings)))
