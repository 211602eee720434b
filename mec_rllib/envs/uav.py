"""mec_rllib/Uav-v0."""

from gymnasium import Space, spaces

from mec_rllib.envs.base import OffloadingEnv, OffloadingVectorEnv
from mec_rllib.systems.slots import SQUASH_LIMIT
from mec_rllib.systems.uav.episodes import OBSERVATION_SIZE, UavEpisodes


class UavEnv(OffloadingEnv):
    """Plan one service under one draw of the rates, a device a step, parents first.

    Observation: `TASK_FEATURES`, then `LIVE_FEATURES`, of `systems.uav.episodes`.
    Action: 0 for local and 1 for edge. A pin or an outage overrides it.
    Reward: minus the weighted delay and energy added, as if the task had the whole edge CPU. The last step
        settles the real shares and the penalties, so that the sum is minus the cost.
    """

    system = "uav"
    episodes_class = UavEpisodes

    def spaces(self) -> tuple[Space, Space]:
        return spaces.Box(-SQUASH_LIMIT, SQUASH_LIMIT, (OBSERVATION_SIZE,)), spaces.Discrete(2)


class UavVectorEnv(OffloadingVectorEnv):
    single_class = UavEnv
