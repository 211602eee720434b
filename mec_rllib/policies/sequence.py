"""Device-edge policies: a trunk reads the graph, and heads choose one task's place and charging at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch

from mec_rllib.policies.network import Layers, Network, NetworkSettings, Units
from mec_rllib.systems.base import Decision
from mec_rllib.systems.device_edge.episodes import DeviceEdgeEpisodes
from mec_rllib.systems.device_edge.features import FEATURES
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem

EXTRA_LEVELS = 4  # 0 to 3 hundredths of a second on top of just enough


class SequenceSettings(NetworkSettings):
    units: Units = 32
    head_units: Layers = (64, 64)
    charging: Literal["learned", "just-enough", "absolute"] = "learned"


class Controls(NamedTuple):
    """The end of an observation, as arrays or as tensors. The first three have a last axis for the place."""

    allowed: Any
    enough_steps: Any
    spare_steps: Any
    max_steps: Any
    battery_share: Any
    unit_cost: Any

    @classmethod
    def of(cls, observations: Any) -> Self:
        tail = observations[..., len(FEATURES) :]
        return cls(tail[..., 0:2], tail[..., 2:4], tail[..., 4:6], tail[..., 6], tail[..., 7], tail[..., 8])


@dataclass(frozen=True)
class Trajectories:
    """Whole episodes. The tensors are (episodes, tasks, ...), padded, and `valid` marks what is real."""

    problems: np.ndarray
    observations: torch.Tensor
    choices: torch.Tensor  # (place, charging), each from -1 to 1
    rewards: torch.Tensor  # the env's
    bound_falls: torch.Tensor  # how far each step lowered the env's `unpaid_bound`
    valid: torch.Tensor

    def select(self, episodes: np.ndarray) -> "Trajectories":
        longest = max(map(len, self.problems[episodes]))
        tensors = {field.name: getattr(self, field.name)[episodes, :longest] for field in fields(self)[1:]}
        return replace(self, problems=self.problems[episodes], **tensors)

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        return (values * self.valid).sum() / self.valid.sum()


# Given a position and the observations: the env's actions, and the choices behind them.
Actor = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]


class SequencePolicy(Network):
    system = "device-edge"
    trunk: Any

    def forward(self, batch: Trajectories) -> torch.Tensor:
        """The trunk's state at every step of recorded episodes."""
        last_choices = torch.cat([torch.zeros_like(batch.choices[:, :1]), batch.choices[:, :-1]], 1)
        return self.trunk.decode(self.trunk.encode(batch.problems), 0, batch.observations, last_choices, None)[0]

    def choose(self, states: torch.Tensor, controls: Controls, rng: np.random.Generator | None) -> np.ndarray:
        raise NotImplementedError

    def actor(self, problems: Sequence[DeviceEdgeProblem], rng: np.random.Generator | None) -> Actor:
        trunk, like = self.trunk, next(self.parameters())  # looked up once, not for each task
        with torch.inference_mode():
            memory = trunk.encode(problems)
        carry, choices = None, np.zeros((len(problems), 2), np.float32)

        @torch.inference_mode()
        def act(position: int, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nonlocal carry, choices
            seen, last = torch.from_numpy(observations[:, None]).to(like), torch.from_numpy(choices[:, None]).to(like)
            states, carry = trunk.decode(memory, position, seen, last, carry)
            controls = Controls.of(observations)
            actions, choices = self.execute(self.choose(states[:, 0], controls, rng), controls)
            return actions, choices

        return act

    def execute(self, wanted: np.ndarray, controls: Controls) -> tuple[np.ndarray, np.ndarray]:
        """The env's actions for these choices, and the choices that they amount to."""
        rows = np.arange(len(wanted))
        place = np.where(controls.allowed.all(1), wanted[:, 0] > 0, controls.allowed[:, 1]).astype(np.int64)
        share = (wanted[:, 1] + 1) / 2
        if self.settings.charging == "absolute":
            steps = np.rint(share * controls.max_steps)
            share = steps / np.maximum(controls.max_steps, 1)
        else:
            extra = np.minimum(np.rint(share * (EXTRA_LEVELS - 1)), self.spare_steps(controls)[rows, place])
            steps, share = controls.enough_steps[rows, place] + extra, extra / (EXTRA_LEVELS - 1)
        return np.array([place, steps], np.int64).T, np.array([place, share], np.float32).T * 2 - 1

    def spare_steps(self, controls: Controls) -> Any:
        return controls.spare_steps * (self.settings.charging == "learned")

    def decide(self, problems: Sequence[Any], rng: np.random.Generator | None = None) -> list[Decision]:
        episodes, act = DeviceEdgeEpisodes(problems), self.actor(problems, rng)
        for position in range(episodes.counts.max()):
            episodes.step(np.ascontiguousarray(act(position, episodes.observe()[0])[0]))
        return episodes.decisions()
