"""A trunk reads the graph, and heads choose one task's place and charging at a time, in rank order."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import nn

from mec_rllib.envs.graph_observation import GraphObservations, view_of
from mec_rllib.policies.device_edge.choices import Choosing, Controls, played
from mec_rllib.policies.network import Layers, Network, NetworkSettings, Units
from mec_rllib.policies.trajectories import Actor, Trajectories
from mec_rllib.systems import Decision
from mec_rllib.systems.device_edge.episodes import DeviceEdgeEpisodes
from mec_rllib.systems.device_edge.features import FEATURES
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem
from mec_rllib.systems.episodes import GraphView


class SequenceSettings(NetworkSettings):
    units: Units = 32
    head_units: Layers = (64, 64)
    charging: Literal["learned", "just-enough", "absolute"] = "learned"


class Trunk(nn.Module):
    """Write `encode`, which gives each task `state_size - len(FEATURES)` numbers, as (graphs, tasks, numbers)."""

    state_size: int
    remembers: ClassVar[bool] = False  # whether `decode` carries anything from one step to the next

    def __init__(self, settings: Any) -> None:
        super().__init__()
        self.settings = settings

    def encode(self, graphs: Sequence[GraphView]) -> Any:
        raise NotImplementedError

    def decode(
        self, memory: Any, first: int, observations: torch.Tensor, last_choices: torch.Tensor, carry: Any
    ) -> tuple[torch.Tensor, Any]:
        """The states for the steps from position `first` on: by default, the task's encoding and the live features."""
        own = memory[:, first : first + observations.shape[1]]
        return torch.cat([own, observations[..., : len(FEATURES)]], -1), None


class SequencePolicy(Network, Choosing):
    system = "device-edge"
    trunk: Trunk

    def forward(self, batch: Trajectories) -> torch.Tensor:
        """The trunk's state at every step of recorded episodes."""
        last_choices = torch.cat([torch.zeros_like(batch.choices[:, :1]), batch.choices[:, :-1]], 1)
        memory = self.trunk.encode([DeviceEdgeEpisodes.view(problem) for problem in batch.problems])
        return self.trunk.decode(memory, 0, batch.observations, last_choices, None)[0]

    def choose(self, states: torch.Tensor, controls: Controls, rng: np.random.Generator | None) -> np.ndarray:
        raise NotImplementedError

    def actor(self, problems: Sequence[DeviceEdgeProblem], rng: np.random.Generator | None) -> Actor:
        return _Pass(self, [DeviceEdgeEpisodes.view(problem) for problem in problems], rng)

    def decide(self, problems: Sequence[Any], rng: np.random.Generator | None = None) -> list[Decision]:
        act = self.actor(problems, rng)
        return played(problems, lambda observations: act(observations)[0])

    def next_action(self, observation: GraphObservations, rng: np.random.Generator | None) -> np.ndarray:
        """A trunk that remembers goes through the earlier steps again, so `decide` is far quicker for a whole plan."""
        position, one_pass = int(observation["current_task"]), _Pass(self, [view_of(observation)], None)
        for earlier in range(position if self.trunk.remembers else 0):
            one_pass.follow(observation["history"][earlier, None], observation["actions"][earlier, None])
        one_pass.position, one_pass.rng = position, rng
        actions, _ = one_pass(observation["features"][None])
        return actions[0]


class _Pass:
    """The Actor of one pass over some graphs."""

    def __init__(self, network: SequencePolicy, graphs: Sequence[GraphView], rng: np.random.Generator | None) -> None:
        self.network, self.rng = network, rng
        self.trunk, self.like = network.trunk, next(network.parameters())  # looked up once, not for each task
        with torch.inference_mode():
            self.memory = self.trunk.encode(graphs)
        self.position, self.carry, self.choices = 0, None, np.zeros((len(graphs), 2), np.float32)

    @torch.inference_mode()
    def __call__(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = torch.from_numpy(observations[:, None]).to(self.like)
        last_choices = torch.from_numpy(self.choices[:, None]).to(self.like)
        states, self.carry = self.trunk.decode(self.memory, self.position, seen, last_choices, self.carry)
        controls = Controls.of(observations)
        actions, self.choices = self.network.execute(self.network.choose(states[:, 0], controls, self.rng), controls)
        self.position += 1
        return actions, self.choices

    def follow(self, observations: np.ndarray, taken: np.ndarray) -> None:
        """Go past a step at which `taken` was done, whether or not the network would have chosen it."""
        own_actions, _ = self(observations)
        if not np.array_equal(own_actions, taken):
            place, steps = taken.astype(np.int64).T
            self.choices = self.network.choices_of(place, steps, Controls.of(observations))
