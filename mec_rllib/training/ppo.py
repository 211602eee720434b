"""The `ppo` baseline: RLlib's own PPO on Stream-v0. Its policy is a softmax over a dispatcher's scores."""

import copy
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule

from mec_rllib.errors import InputError, located
from mec_rllib.inputs.settings import Count, Fraction, Number, Settings
from mec_rllib.policies.network import Layers, Mlp, Network
from mec_rllib.policies.policy import build_network, network_class
from mec_rllib.training.aliases import Alias
from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.families import Family
from mec_rllib.training.rllib_settings import INSTEAD
from mec_rllib.training.settings import RunSettings
from mec_rllib.training.stock import ScaledEnv, StockAlgorithm


class PpoSettings(Settings):
    lr: Number = 3e-3
    gamma: Fraction = 0.99
    trace: Fraction = 0.95  # GAE's λ
    clip: Number = 0.2
    entropy_bonus: Number = 0.0
    sharpness: Number = 3.0  # a choice's logit is minus its score, times this
    value_units: Layers = (64, 64)
    envs: Count = 16
    steps_per_iteration: Count = 8192
    batch: Count = 1024
    epochs: Count = 4
    reward_scale: Number = 100.0
    gradient_clip: Number | None = 1.0


class ScoringModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        self.network = build_network(dict(self.model_config["network"]))
        self.value = Mlp(self.observation_space.shape[0], self.model_config["value_units"], 1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, torch.Tensor]:
        return {Columns.ACTION_DIST_INPUTS: -self.model_config["sharpness"] * self.network(batch[Columns.OBS])}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.value(batch[Columns.OBS]).squeeze(-1)


class PpoConfig(RunConfig, PPOConfig):
    algorithm_name = "ppo"
    instead = INSTEAD | {
        "num_env_runners": "`learner.envs`",
        "num_learners": "`learner.batch`",
        "rollout_fragment_length": "`learner.steps_per_iteration`",
        "grad_clip_by": "`learner.gradient_clip`, a global norm,",
        "min_*_per_iteration": "`learner.steps_per_iteration`",
    }

    lr = Alias("learner.lr")
    gamma = Alias("learner.gamma")
    lambda_ = Alias("learner.trace")
    clip_param = Alias("learner.clip")
    entropy_coeff = Alias("learner.entropy_bonus")
    grad_clip = Alias("learner.gradient_clip")
    minibatch_size = Alias("learner.batch")
    num_epochs = Alias("learner.epochs")
    num_envs_per_env_runner = Alias("learner.envs")
    train_batch_size = Alias("learner.steps_per_iteration")
    _train_batch_size_per_learner = Alias("learner.steps_per_iteration")

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class or Ppo)
        self.num_env_runners = 0
        self.min_sample_timesteps_per_iteration = 1
        self.use_kl_loss = False
        self.vf_clip_param = 1e6  # RLlib's own cuts off the gradient of every error over about 3

    def learner_settings(self, settings: RunSettings) -> dict[str, Any]:
        if not network_class(settings.network).runs_streams:
            raise InputError("algorithm: ppo trains a `dispatch` network; for MTD3CO's rival, see the config drl")
        with located("learner"):
            return PpoSettings.parse(settings.learner).model_dump(mode="json")

    def derive(self, families: list[Family]) -> dict[str, Any]:
        reward_scale = self.settings["learner"]["reward_scale"]
        return {"env": ScaledEnv, "env_config": {"family": families[0], "reward_scale": reward_scale}}

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        model = {key: self.settings["learner"][key] for key in ("sharpness", "value_units")}
        return RLModuleSpec(
            ScoringModule, model_config=model | {"network": self.settings["network"]}, catalog_class=None
        )

    @property
    def _model_config_auto_includes(self) -> dict[str, Any]:
        return {}


class Ppo(StockAlgorithm, PPO):
    loss_name = "ppo_loss"

    @classmethod
    def get_default_config(cls) -> PpoConfig:
        return PpoConfig()

    def network(self) -> Network:
        return copy.deepcopy(self.trained_module().network)
