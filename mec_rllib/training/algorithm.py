"""The meta Algorithm (Algorithm 1): sample families, run an inner loop on each, and average their updates."""

import time
from functools import partial
from typing import Any

import numpy as np
import ray
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.env.env_runner_group import EnvRunnerGroup
from ray.rllib.utils.metrics import (
    ENV_RUNNER_RESULTS,
    LEARNER_RESULTS,
    NUM_ENV_STEPS_SAMPLED,
    NUM_ENV_STEPS_SAMPLED_LIFETIME,
)

from mec_rllib.errors import Diverged
from mec_rllib.policies.network import Network, one_thread
from mec_rllib.training.base_algorithm import RunAlgorithm
from mec_rllib.training.learners.base import Carried, InnerLearner
from mec_rllib.training.meta_config import MetaConfig
from mec_rllib.training.module import PolicyModule
from mec_rllib.training.outer_update import OuterUpdate
from mec_rllib.training.resources import require_local_gpu
from mec_rllib.training.runner import FamilyRunner, Job, Outcome
from mec_rllib.training.validation import MEASURES

_INLINE_BYTES = 100_000  # Ray's own limit for arguments that skip the object store


class MetaAlgorithm(RunAlgorithm):
    """It knows nothing of its inner learner: an actor maps (weights, carried state, seed) to an update."""

    config: MetaConfig

    @classmethod
    def get_default_config(cls) -> MetaConfig:
        return MetaConfig()

    def setup(self, config: MetaConfig) -> None:
        self.settings = config.run_settings()
        if not config.num_gpus_per_env_runner:
            require_local_gpu(self.settings.device)
        self.family_count = len(config.families())
        self.carried: dict[int, Carried | None] = {}
        super().setup(config)
        (local_learner,) = self.learner_group.foreach_learner(lambda learner: learner).result_or_errors
        self.meta_learner: InnerLearner = local_learner.get()
        self._start_outer_update()

    def _start_outer_update(self) -> None:
        self.outer_update = OuterUpdate(self.settings.meta, self.meta_learner.get_optimizer(), self._steps_done)

    @property
    def _steps_done(self) -> int:
        return self.iteration * self.settings.meta.steps_per_iteration

    def network(self) -> Network:
        return self.meta_learner.network

    def get_module(self, module_id: str = DEFAULT_MODULE_ID) -> PolicyModule:
        return self.meta_learner.module[module_id]

    @one_thread()
    def training_step(self) -> None:
        started_s, env_steps = time.perf_counter(), 0
        steps = range(self._steps_done, self._steps_done + self.settings.meta.steps_per_iteration)
        for step in steps:
            is_measured = step == steps[-1]
            outcomes = self._outer_step(step, is_measured)
            env_steps += sum(outcome.env_steps for outcome in outcomes)
            self.metrics.log_value("inner_loops_s", sum(outcome.busy_s for outcome in outcomes), reduce="sum")
            if is_measured:
                self._log_means(outcomes)
        self.metrics.log_value((ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED), env_steps, reduce="sum")
        self.metrics.log_value((ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME), env_steps, reduce="lifetime_sum")
        self.metrics.log_value("env_steps_per_s", env_steps / (time.perf_counter() - started_s), reduce="mean")

    def _log_means(self, outcomes: list[Outcome]) -> None:
        self.metrics.delete(LEARNER_RESULTS, key_error=False)  # or a loss that has ended would stay, as NaN
        for outcome in outcomes:
            self.metrics.log_dict(outcome.measures, reduce="mean")
            for name, value in outcome.learner_metrics.items():
                self.metrics.log_value((LEARNER_RESULTS, DEFAULT_MODULE_ID, name), value, reduce="mean")

    def row_of(self, results: dict[str, Any]) -> dict[str, float]:
        row = {name: results[name] for name in (*MEASURES, "cost_before_adaptation")}
        row |= results.get(LEARNER_RESULTS, {}).get(DEFAULT_MODULE_ID, {})
        row |= {name: results[name] for name in ("env_steps_per_s", "inner_loops_s")}
        return {name: float(value) for name, value in row.items()}

    def _outer_step(self, step: int, is_measured: bool) -> list[Outcome]:
        rng = np.random.default_rng([self.settings.seed, step])
        families = rng.permutation(self.family_count)[: self.settings.meta.families_per_step].tolist()
        jobs = [Job(family, step, self.carried.get(family), is_measured) for family in families]
        by_family = self._run(self.meta_learner.get_weights(), jobs)
        outcomes = [by_family[family] for family in families]  # a fixed order, so that the sum is the same
        self.carried |= {family: by_family[family].carried for family in families}

        update = sum((outcome.update for outcome in outcomes[1:]), outcomes[0].update) / len(outcomes)
        if not np.isfinite(update).all():
            raise Diverged
        self.outer_update.step(self.meta_learner.unflattened(update))
        return outcomes

    def _run(self, weights: np.ndarray, jobs: list[Job]) -> dict[int, Outcome]:
        """Share the jobs among the healthy actors. A lost actor's jobs are sent again."""
        group = self.env_runner_group
        outcomes: dict[int, Outcome] = {}
        while jobs:
            actors = group.healthy_env_runner_ids()[: len(jobs)]
            if not actors:
                return outcomes | self.env_runner.run(weights, jobs)
            shared = ray.put(weights) if weights.nbytes > _INLINE_BYTES else weights
            calls = [partial(_run_on_actor, shared, jobs[index :: len(actors)]) for index in range(len(actors))]
            for reply in group.foreach_env_runner(calls, remote_worker_ids=actors, local_env_runner=False):
                if isinstance(reply, Exception):
                    raise reply
                outcomes |= reply
            jobs = [job for job in jobs if job.family not in outcomes]
        return outcomes

    def restore_env_runners(self, env_runner_group: EnvRunnerGroup) -> list[int]:
        return env_runner_group.probe_unhealthy_env_runners()  # there is no state to send them

    def get_state(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return super().get_state(*args, **kwargs) | {"carried": self.carried}

    def set_state(self, state: dict[str, Any]) -> None:
        """A checkpoint's learner is restored before this is called."""
        super().set_state(state)
        self.carried = state.get("carried", self.carried)
        self._start_outer_update()


def _run_on_actor(
    weights: np.ndarray | ray.ObjectRef, jobs: list[Job], runner: FamilyRunner
) -> dict[int, Outcome] | Exception:
    return runner.run_remotely(ray.get(weights) if isinstance(weights, ray.ObjectRef) else weights, jobs)
