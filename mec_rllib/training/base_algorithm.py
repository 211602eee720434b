"""What makes any RLlib Algorithm trainable here: a policy to export, and results that make a row of metrics."""

import tempfile
from functools import cached_property
from typing import Any

from ray.rllib.algorithms.algorithm import Algorithm

from mec_rllib.policies.card import PolicyCard
from mec_rllib.policies.network import Network
from mec_rllib.policies.policy import Policy
from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.cluster import start_ray
from mec_rllib.training.validation import StreamValidation, Validation, validation_of


class RunAlgorithm(Algorithm):
    """Its results hold `cost`, `latency_s`, `energy_j` and `failures`."""

    config: RunConfig

    def __init__(self, config: RunConfig | dict[str, Any] | None = None, **kwargs: Any) -> None:
        start_ray()  # before RLlib does, with its dashboard
        super().__init__(config=config, **kwargs)

    def _setup_logdir(self) -> None:
        """Outside Tune, Ray would leave an empty folder in ~/ray_results."""
        self._logdir = tempfile.gettempdir()
        if self._storage:
            super()._setup_logdir()

    def network(self) -> Network:
        raise NotImplementedError

    def row_of(self, results: dict[str, Any]) -> dict[str, float]:
        """An iteration's columns of metrics.csv, from the results that RLlib's logger compiled."""
        raise NotImplementedError

    def step(self) -> dict[str, Any]:
        """Every column is also at the top of the results, where Tune's `metric` finds it by the same name."""
        results = super().step()
        return results | self.row_of(results)

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """The policy on the validation problems."""
        return self.validation.score(self.export_policy())

    @cached_property
    def validation(self) -> Validation | StreamValidation:
        return validation_of(self.config)

    @cached_property
    def card(self) -> PolicyCard:
        return self.config.card()

    def export_policy(self) -> Policy:
        return Policy(self.network(), self.card)
