"""The meta Algorithm's config: its learner, its module's env, and how many actors it has."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import torch
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env import INPUT_ENV_SPACES

from mec_rllib.compiled import core_count
from mec_rllib.errors import InputError, located, unknown
from mec_rllib.inputs.code import import_subclass, names_code
from mec_rllib.policies.policy import network_class
from mec_rllib.systems import load_scenario
from mec_rllib.training.aliases import ActorCount, Alias, Fitted, OptimizerAlias
from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.families import Family, usual_env_id
from mec_rllib.training.learners.base import InnerLearner
from mec_rllib.training.module import PolicyModule
from mec_rllib.training.resources import Node, cpu_count, share_for
from mec_rllib.training.rllib_settings import INSTEAD
from mec_rllib.training.runner import FamilyRunner
from mec_rllib.training.settings import RunSettings

LEARNERS = {
    "td3": "mec_rllib.training.learners.td3:Td3Learner",
    "dtos": "mec_rllib.training.learners.dtos:DtosLearner",
    "pg": "mec_rllib.training.learners.pg:PgLearner",
    "ppo": "mec_rllib.training.learners.ppo:PpoLearner",
    "es": "mec_rllib.training.learners.es:EsLearner",
}


def learner_class(kind: object) -> type[InnerLearner]:
    if kind not in LEARNERS and not names_code(kind):
        raise unknown("kind of learner", kind, [*LEARNERS, "module:Class"])
    return import_subclass(LEARNERS.get(str(kind), str(kind)), InnerLearner)


class MetaConfig(RunConfig):
    """`load_config` makes one from a packaged name or a file."""

    algorithm_name = "meta"
    own_attributes = (*RunConfig.own_attributes, "spare_cpus")
    instead = INSTEAD | {
        "train_batch_size*": "`learner.rollouts`",
        "rollout_fragment_length": "`learner.rollouts`",
        "num_envs_per_env_runner": "`learner.rollouts`",
        "minibatch_size": "`learner.trajectories` (td3, ppo) or `learner.batch` (dtos)",
        "num_epochs": "`learner.updates`",
        "grad_clip_by": "`meta.gradient_clip`, a global norm,",
        "optimizer": "`meta.outer_optimizer` or `learner.optimizer`",
        "torch_lr_scheduler_classes": "`meta.decay_steps` and `meta.final_lr_share`",
        "min_*_per_iteration": "`meta.steps_per_iteration`",
        "num_learners": "`actors`",
        "num_gpus*": "`device`",
    }

    lr = OptimizerAlias(outer="meta.outer_lr", inner="learner.inner_lr")
    grad_clip = OptimizerAlias(outer="meta.gradient_clip", inner="learner.gradient_clip")
    gamma = Alias("learner.gamma")
    num_env_runners = ActorCount("actors")
    num_cpus_per_env_runner = Fitted()
    num_gpus_per_env_runner = Fitted()

    def __init__(self, algo_class: type | None = None) -> None:
        from mec_rllib.training.algorithm import MetaAlgorithm  # which imports this module

        super().__init__(algo_class=algo_class or MetaAlgorithm)
        del self.num_cpus_per_env_runner, self.num_gpus_per_env_runner  # RLlib's defaults would hide the fitted ones
        self.spare_cpus = max(core_count() - 1, 1)  # Tune gives a trial's driver a CPU of its own
        self.env_runner_cls = FamilyRunner
        self.create_local_env_runner = True  # it works when no actor does
        self._dont_auto_sync_env_runner_states = True
        self.merge_env_runner_states = self.broadcast_env_runner_states = False
        self.env_runner_health_probe_timeout_s = 0.02  # a restarting actor is not waited for
        self.log_gradients = False
        # Unused. At RLlib's defaults, a program that asked for just those values would not be refused.
        self.train_batch_size = self.rollout_fragment_length = self.num_epochs = 0

    def learner_settings(self, settings: RunSettings) -> dict[str, Any]:
        with located("learner"):
            kind = learner_class(settings.learner.get("kind"))
            if not issubclass(network_class(settings.network), kind.network_class):
                raise InputError(f"it trains a {kind.network_class.__name__}, which {settings.network['kind']} is not")
            learner = kind.settings_class.parse(settings.learner)
        with located("adapt"):
            adapting = learner.changed(**settings.adapt)
        if any(getattr(one, "context_episodes", 0) for one in (learner, adapting)) and not settings.network.get(
            "context"
        ):
            raise InputError("learner.context_episodes needs a network.context to fit")
        return learner.model_dump(mode="json")

    def learner_additions(self) -> list[str]:
        return self.get_default_learner_class().settings_class.parse(self.settings["learner"]).additions()

    def derive(self, families: list[Family]) -> dict[str, Any]:
        """`env` and `env_config` make the env that the module acts in, with the first family's graphs."""
        self.fit_actors(len(families), [Node(self.spare_cpus)], fewest=0)
        scenario = load_scenario(families[0].scenario, **families[0].objective)
        env_id = usual_env_id(scenario, self.settings["network"])
        env_config: dict[str, Any] = {"graphs": families[0].graphs, "scenario": scenario, "observation": "graph"}
        if families[0].belief:
            env_config["assume"] = families[0].belief
        env = gym.make(env_id, **env_config)
        return {
            "env": env_id,
            "env_config": env_config,
            "observation_space": env.observation_space,
            "action_space": env.action_space,
        }

    def fit_actors(self, family_count: int, hosts: Sequence[Node], fewest: int) -> None:
        """One actor for each sampled family, as far as the CPUs go, unless the settings give a number."""
        settings = self.run_settings()
        actors = settings.actors
        if actors is None:
            actors = min(settings.meta.families_per_step, family_count, cpu_count(hosts))
            if actors <= 1:
                actors = fewest
        self.place_actors(actors, share_for(actors, hosts))

    def place_actors(self, actors: int, share: Mapping[str, float]) -> None:
        self.fitted = {
            "num_env_runners": actors,
            "num_cpus_per_env_runner": share.get("CPU", 0),
            "num_gpus_per_env_runner": share.get("GPU", 0),
        }

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(PolicyModule, model_config=self.settings["network"], catalog_class=None)

    @property
    def _model_config_auto_includes(self) -> dict[str, Any]:
        return {}

    def get_default_learner_class(self) -> type[InnerLearner]:
        return learner_class(self.settings["learner"].get("kind"))

    def spaces(self) -> dict[str, tuple[gym.Space, gym.Space]]:
        return dict.fromkeys((INPUT_ENV_SPACES, DEFAULT_MODULE_ID), (self.observation_space, self.action_space))

    def build_inner_learner(self) -> InnerLearner:
        learner = self.build_learner(spaces=self.spaces())
        if self.settings["device"] != "cpu" and torch.cuda.is_available():
            learner.network.cuda()
        return learner
