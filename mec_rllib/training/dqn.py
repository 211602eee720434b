"""The `ddqn` baseline: RLlib's own double DQN on Uav-v0, with this package's run folders and policies."""

from typing import Any

import torch
from ray.rllib.algorithms.dqn import DQN, DQNConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

from mec_rllib.errors import located
from mec_rllib.inputs.settings import Count, Fraction, Number, Settings
from mec_rllib.policies.network import Network
from mec_rllib.policies.policy import build_network
from mec_rllib.training.aliases import Alias
from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.families import Family
from mec_rllib.training.rllib_settings import INSTEAD
from mec_rllib.training.settings import RunSettings
from mec_rllib.training.stock import ScaledEnv, StockAlgorithm


class DdqnSettings(Settings):
    lr: Number = 1e-3
    gamma: Fraction = 1.0
    n_step: Count = 3
    batch: Count = 128
    envs: Count = 8  # each takes n_step steps between updates
    steps_per_iteration: Count = 512
    target_update_steps: Count = 256
    exploration_steps: Count = 4000
    final_epsilon: Fraction = 0.05
    reward_scale: Number = 0.3
    gradient_clip: Number | None = 40.0
    double_q: bool = True


class DdqnConfig(RunConfig, DQNConfig):
    algorithm_name = "dqn"
    instead = INSTEAD | {
        "epsilon": "`learner.exploration_steps` and `learner.final_epsilon`",
        "hiddens": "`network.hidden`",
        "num_env_runners": "`learner.envs`",
        "num_learners": "`learner.batch`",
        "minibatch_size": "`learner.batch`",
        "rollout_fragment_length": "`learner.n_step`",
        "grad_clip_by": "`learner.gradient_clip`, a global norm,",
        "num_steps_sampled_before_learning_starts": "`learner.steps_per_iteration`",
        "min_*_per_iteration": "`learner.steps_per_iteration`",
    }

    lr = Alias("learner.lr")
    gamma = Alias("learner.gamma")
    n_step = Alias("learner.n_step")
    grad_clip = Alias("learner.gradient_clip")
    double_q = Alias("learner.double_q")
    train_batch_size = Alias("learner.batch")
    _train_batch_size_per_learner = Alias("learner.batch")
    num_envs_per_env_runner = Alias("learner.envs")
    target_network_update_freq = Alias("learner.target_update_steps")
    min_sample_timesteps_per_iteration = Alias("learner.steps_per_iteration")

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class or Ddqn)
        self.num_env_runners = 0
        self.min_time_s_per_iteration = None
        self.dueling = False
        self.replay_buffer_config = {"type": "EpisodeReplayBuffer", "capacity": 50_000}

    def learner_settings(self, settings: RunSettings) -> dict[str, Any]:
        with located("learner"):
            return DdqnSettings.parse(settings.learner).model_dump(mode="json")

    def derive(self, families: list[Family]) -> dict[str, Any]:
        settings, hidden = DdqnSettings.parse(self.settings["learner"]), list(self.settings["network"]["hidden"])
        return {
            "env": ScaledEnv,
            "env_config": {"family": families[0], "reward_scale": settings.reward_scale},
            "_model_config": DefaultModelConfig(fcnet_hiddens=hidden, fcnet_activation="relu"),
            "rollout_fragment_length": settings.n_step,
            "num_steps_sampled_before_learning_starts": settings.steps_per_iteration,
            "epsilon": [(0, 1.0), (settings.exploration_steps, settings.final_epsilon)],
        }


class Ddqn(StockAlgorithm, DQN):
    loss_name = "q_loss"

    @classmethod
    def get_default_config(cls) -> DdqnConfig:
        return DdqnConfig()

    def get_state(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """RLlib's `store_buffer_in_checkpoints` works only on its old API stack."""
        return super().get_state(*args, **kwargs) | {"replay_buffer": self.local_replay_buffer.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        if "replay_buffer" in state:  # 0.1.0 did not save it
            self.local_replay_buffer.episodes.clear()  # or RLlib keeps those that it has
            self.local_replay_buffer.set_state(state["replay_buffer"])

    def network(self) -> Network:
        module = self.trained_module()
        with torch.device("meta"):  # leaves the random stream alone
            network = build_network(self.config.settings["network"])
        trained = [weight.detach().clone() for part in (module.encoder, module.af) for weight in part.parameters()]
        network.load_state_dict(dict(zip(network.state_dict(), trained, strict=True)), assign=True)
        return network
