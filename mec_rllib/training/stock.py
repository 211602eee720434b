"""What RLlib's own algorithms share here: one family, a scaled env, and a row of metrics for each iteration."""

import time
import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.env.env_context import EnvContext
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME

from mec_rllib.policies.network import one_thread
from mec_rllib.training.base_algorithm import RunAlgorithm
from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.validation import MEASURES, measure


class ScaledEnv(gym.Wrapper):
    """Also drops the infos, whose problems a replay buffer would keep."""

    def __init__(self, config: EnvContext) -> None:
        super().__init__(gym.make(config["family"].env_spec, **config["family"].env_settings))
        self.scale = config["reward_scale"]

    def reset(self, **kwargs: Any) -> tuple[np.ndarray, dict]:
        return super().reset(**kwargs)[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        observation, reward, terminated, truncated, _ = super().step(action)
        return observation, self.scale * float(reward), terminated, truncated, {}


class StockAlgorithm(RunAlgorithm):
    """It goes before RLlib's algorithm among a class's bases."""

    loss_name: str  # in metrics.csv

    def setup(self, config: RunConfig) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")  # RLlib registers one id every time
            super().setup(config)

    @one_thread()
    def training_step(self) -> None:
        """A whole iteration, so that the policy is measured once."""
        started_s, steps_before = time.perf_counter(), self._steps_sampled()
        while self._steps_sampled() - steps_before < self.config.min_sample_timesteps_per_iteration:
            super().training_step()
        problems = self.config.env_config["family"].measured_problems
        self.metrics.log_dict(measure(self.export_policy(), problems), reduce="mean")
        steps_per_s = (self._steps_sampled() - steps_before) / (time.perf_counter() - started_s)
        self.metrics.log_value("env_steps_per_s", steps_per_s, reduce="mean")

    def _steps_sampled(self) -> int:
        return self.metrics.peek((ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME), default=0)

    def row_of(self, results: dict[str, Any]) -> dict[str, float]:
        row = {name: float(results[name]) for name in (*MEASURES, "env_steps_per_s")}
        return row | {self.loss_name: float(results[LEARNER_RESULTS][DEFAULT_MODULE_ID]["total_loss"])}

    def trained_module(self) -> Any:
        (local_learner,) = self.learner_group.foreach_learner(lambda learner: learner).result_or_errors
        return local_learner.get().module[DEFAULT_MODULE_ID]
