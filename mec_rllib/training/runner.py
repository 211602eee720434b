"""The Ray actor: it runs inner loops, and keeps nothing from one to the next that could change a result."""

import time
import traceback
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium as gym
import numpy as np
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils.checkpoints import Checkpointable

from mec_rllib.errors import InputError
from mec_rllib.policies.network import one_thread
from mec_rllib.policies.policy import Policy
from mec_rllib.training.families import Family
from mec_rllib.training.learners.base import Carried, InnerLearner
from mec_rllib.training.settings import RunSettings
from mec_rllib.training.validation import measure

if TYPE_CHECKING:
    from mec_rllib.training.meta_config import MetaConfig

_DEVICE = 1  # keeps a device's draw apart from its inner loop's


class Job(NamedTuple):
    family: int
    step: int
    carried: Carried | None
    is_measured: bool


class Outcome(NamedTuple):
    update: np.ndarray  # a mean gradient, or a difference in weights
    carried: Carried | None
    measures: dict[str, float]  # of the policy before and after, if the job asked for them
    learner_metrics: dict[str, float]
    env_steps: int
    busy_s: float


class FamilyRunner(EnvRunner, Checkpointable):
    """Its parts are made on first use, so that a failure there reaches the user like any other."""

    config: MetaConfig

    @cached_property
    def settings(self) -> RunSettings:
        return self.config.run_settings()

    @cached_property
    def families(self) -> list[Family]:
        return self.config.families()

    @cached_property
    def learner(self) -> InnerLearner:
        return self.config.build_inner_learner()

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.learner.network, self.config.card(self.families))

    @one_thread()
    def run(self, weights: np.ndarray, jobs: list[Job]) -> dict[int, Outcome]:
        return {job.family: self._inner_loop(weights, job) for job in jobs}

    def run_remotely(self, weights: np.ndarray, jobs: list[Job]) -> dict[int, Outcome] | Exception:
        """RLlib would only log an exception, after a minute's sleep, and go on."""
        try:
            return self.run(weights, jobs)
        except InputError as error:
            return error
        except Exception:
            return RuntimeError(f"an actor failed:\n{traceback.format_exc()}")

    def _inner_loop(self, weights: np.ndarray, job: Job) -> Outcome:
        started_s, seed = time.perf_counter(), (self.settings.seed, job.step, job.family)
        family = self.families[job.family].device((*seed, _DEVICE))
        self.learner.set_weights(weights)
        measures = {}
        if job.is_measured:
            measures["cost_before_adaptation"] = measure(self.policy, family.measured_problems)["cost"]
        inner = self.learner.inner_loop(family, seed, job.step, job.carried)
        if job.is_measured:
            measures |= measure(self.policy, family.measured_problems)
        is_gradient = self.settings.meta.update == "gradient"
        return Outcome(
            update=inner.gradient if is_gradient else self.learner.get_weights() - weights,
            carried=inner.carried,
            measures=measures,
            learner_metrics=inner.metrics,
            env_steps=inner.env_steps,
            busy_s=time.perf_counter() - started_s,
        )

    # The rest is what RLlib asks of an EnvRunner. There is no state to keep or to sync.

    def assert_healthy(self) -> None:
        return

    def sample(self, **kwargs: Any) -> Any:
        raise NotImplementedError("an inner learner steps the env itself; call `run`")

    def get_spaces(self) -> dict[str, tuple[gym.Space, gym.Space]]:
        return self.config.spaces()

    def get_state(self, *args: Any, **kwargs: Any) -> dict:
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        return

    def get_ctor_args_and_kwargs(self) -> tuple[tuple, dict]:
        return (), {"config": self.config}
