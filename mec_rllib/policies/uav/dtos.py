"""DTOS's network: K parallel networks, each of which proposes every device's place at once."""

from collections.abc import Sequence, Set
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field

from mec_rllib.envs.graph_observation import GraphObservations, view_of
from mec_rllib.errors import InputError
from mec_rllib.inputs.settings import Count, Fraction, Whole
from mec_rllib.policies.network import Layers, Network, NetworkSettings, Units
from mec_rllib.policies.uav.allocator import Allocator
from mec_rllib.policies.uav.parallel import GAIN, ParallelMlps, RevisingNetworks
from mec_rllib.systems import Decision
from mec_rllib.systems.episodes import GraphView
from mec_rllib.systems.uav.decision import UavDecision
from mec_rllib.systems.uav.episodes import RATE_BPS, UavEpisodes, packed_of
from mec_rllib.systems.uav.features import TASK_FEATURES
from mec_rllib.systems.uav.physics import MAY_OFFLOAD, MAY_RUN_LOCALLY
from mec_rllib.systems.uav.problem import run_decision


class DtosNetworkSettings(NetworkSettings):
    devices: Units = 10  # training sets this from its services; with revisions it is not used
    networks: Annotated[Count, Field(le=64)] = 3
    hidden: Layers = (120, 80)
    allocation: Literal["scenario", "ddpg"] = "scenario"
    # Additions to the paper, whose networks see the rates alone. Each builds on the one before.
    task_features: bool = True
    revisions: Annotated[Whole, Field(le=64)] = 0
    caution: Fraction = 0.0  # the last network aims this share of the way from the energy limit to the least energy
    task_units: Units = 32

    @property
    def revises(self) -> bool:
        return self.task_features and self.revisions > 0

    @property
    def fixed_tasks(self) -> int | None:
        return None if self.revises else self.devices

    def fitted_to(self, graph_sizes: Set[int]) -> Self:
        if self.revises:
            return self
        if len(graph_sizes) > 1:
            raise InputError(f"without revisions, DTOS needs one number of devices, not {sorted(graph_sizes)}")
        return self.changed(devices=min(graph_sizes))

    def additions(self) -> list[str]:
        is_on = {
            "task_features": self.task_features,
            "revisions": self.revises,
            "caution": self.revises and self.caution,
        }
        return [name for name in is_on if is_on[name]]


class DtosNetwork(Network):
    system = "uav"
    settings_class = DtosNetworkSettings

    def __init__(self, settings: DtosNetworkSettings) -> None:
        super().__init__(settings)
        if settings.revises:
            self.revising = RevisingNetworks(
                settings.networks, settings.hidden, settings.task_units, settings.revisions
            )
        else:
            self.whole = ParallelMlps(settings.networks, [settings.devices, *settings.hidden, settings.devices])
        if settings.task_features and not settings.revises:
            units = settings.task_units
            self.each = ParallelMlps(settings.networks, [len(TASK_FEATURES), units, units, 1])
        if settings.allocation == "ddpg":
            self.allocator = Allocator()

    def inputs(self, graphs: Sequence[GraphView]) -> np.ndarray:
        """A row for each graph."""
        if self.settings.revises:
            return np.fromiter(graphs, object, len(graphs))
        for graph in graphs:
            if len(graph.sizes) != self.settings.devices:
                raise InputError(
                    f"a service has {len(graph.sizes)} devices, but the policy is for {self.settings.devices}"
                )
        if self.settings.task_features:
            return np.array([graph.task_features for graph in graphs])
        return np.array([graph.sizes[:, RATE_BPS, None] / 1e6 for graph in graphs], np.float32)

    def devices_in(self, row: Any) -> int:
        return len(row.sizes if self.settings.revises else row)

    def forward(self, inputs: np.ndarray, caution: float = 0.0) -> torch.Tensor:
        """Logits, as (drafts, networks, problems, devices). The last draft is the decision."""
        if self.settings.revises:
            return self.revising(inputs, caution)
        values = self.tensor(inputs)
        logits = self.whole(values[..., GAIN if self.settings.task_features else 0])
        if self.settings.task_features:
            # One small network for all the devices learns from each of them; the large one corrects it.
            logits = logits + self.each(values.flatten(0, 1)).view_as(logits)
        return logits[None]

    @torch.no_grad()
    def proposals(self, inputs: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """Places, as (problems, networks, devices), padded."""
        logits = self(inputs, self.settings.caution)[-1].transpose(0, 1).cpu().numpy()
        return (logits if rng is None else rng.logistic(logits)) > 0

    def decide(self, problems: Sequence[Any], rng: np.random.Generator | None = None) -> list[Decision]:
        """The cheapest of the networks' own decisions (section 3.1.3)."""
        graphs = [UavEpisodes.view(problem) for problem in problems]
        proposed = zip(problems, graphs, self.proposals(self.inputs(graphs), rng), strict=True)
        return [problem.best_of(self._options(graph, proposals)) for problem, graph, proposals in proposed]

    def next_action(self, observation: GraphObservations, rng: np.random.Generator | None) -> np.ndarray:
        """An observation holds enough to rank the networks' decisions, by the built-in cost."""
        graph = view_of(observation)
        options = self._options(graph, self.proposals(self.inputs([graph]), rng)[0])

        def merit(option: UavDecision) -> tuple[int, float]:
            totals, _, _ = run_decision(packed_of(graph), option)
            return totals.failures, totals.cost

        return min(options, key=merit).places[int(observation["current_task"])].astype(np.int64)

    def _options(self, graph: GraphView, proposals: np.ndarray) -> list[UavDecision]:
        may_run_locally, may_offload = graph.sizes[:, MAY_RUN_LOCALLY] > 0, graph.sizes[:, MAY_OFFLOAD] > 0
        offloads = ((proposals[:, : len(may_offload)] & may_offload) | ~may_run_locally).astype(np.int8, order="C")
        if self.settings.allocation != "ddpg":
            return [UavDecision(offload) for offload in offloads]
        shares_hz = self.allocator.allocate([graph] * len(offloads), offloads).edge_hz
        return [UavDecision(offload, edge_hz=hz) for offload, hz in zip(offloads, shares_hz, strict=True)]
