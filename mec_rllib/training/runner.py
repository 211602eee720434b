"""The Ray actor: it runs inner loops, and keeps nothing from one to the next that could change a result."""

import time
import traceback
from typing import Any, NamedTuple

import numpy as np
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils.checkpoints import Checkpointable

from mec_rllib.errors import InputError
from mec_rllib.policies.network import one_thread
from mec_rllib.policies.policy import Policy
from mec_rllib.training.base_config import measure


class Job(NamedTuple):
    family: int
    step: int
    carried: Any
    is_measured: bool


class Outcome(NamedTuple):
    update: np.ndarray  # a mean gradient, or a difference in weights
    carried: Any
    metrics: dict[str, float]
    env_steps: int
    busy_s: float


class FamilyRunner(EnvRunner, Checkpointable):
    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        self.learner: Any = None

    def _prepare(self) -> None:
        """On first use, so that a failure here reaches the user like any other."""
        self.settings, self.families = self.config.run_settings(), self.config.families()
        learner = self.config.build_inner_learner()
        self.learner, self.policy = learner, Policy(learner.network, self.config.card())

    @one_thread()
    def run(self, weights: np.ndarray, jobs: list[Job]) -> dict[int, Outcome]:
        if self.learner is None:
            self._prepare()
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
        started_s, family = time.perf_counter(), self.families[job.family]
        self.learner.set_weights(weights)
        metrics = {"cost_before_adaptation": self._measure(job)["cost"]} if job.is_measured else {}
        seed = (self.settings.seed, job.step, job.family)
        inner = self.learner.inner_loop(family, seed, job.step, job.carried)
        update = inner.gradient if self.settings.meta.update == "gradient" else self.learner.get_weights() - weights
        metrics = (self._measure(job) if job.is_measured else {}) | metrics | inner.metrics
        return Outcome(update, inner.carried, metrics, inner.env_steps, time.perf_counter() - started_s)

    def _measure(self, job: Job) -> dict[str, float]:
        return measure(self.policy, self.families[job.family].measured_problems)

    # The rest is what RLlib asks of an EnvRunner. There is no state to keep or to sync.

    def assert_healthy(self) -> None:
        return

    def sample(self, **kwargs: Any) -> Any:
        raise NotImplementedError("an inner learner steps the env itself; call `run`")

    def get_spaces(self) -> dict[str, Any]:
        return self.config.spaces()

    def get_state(self, *args: Any, **kwargs: Any) -> dict:
        return {}

    def set_state(self, state: Any) -> None:
        return

    def get_ctor_args_and_kwargs(self) -> tuple[tuple, dict]:
        return (), {"config": self.config}
