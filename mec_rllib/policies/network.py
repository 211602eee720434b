"""What every policy network is, and the layers that several share."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import Field
from torch import nn
from torch.nn.functional import linear

from mec_rllib.envs.graph_observation import GraphObservations
from mec_rllib.inputs.settings import Count, Settings
from mec_rllib.policies.trajectories import Actor
from mec_rllib.systems import Decision
from mec_rllib.systems.streams import Dispatcher

Units = Annotated[Count, Field(le=4096)]
Layers = Annotated[tuple[Units, ...], Field(max_length=8)]


class NetworkSettings(Settings):
    kind: str

    @property
    def fixed_tasks(self) -> int | None:
        """The one size of graph that the network can plan, if it has one."""
        return None

    def fitted_to(self, graph_sizes: Set[int]) -> Self:
        """Training calls this with the numbers of tasks that its graphs have."""
        return self

    def additions(self) -> list[str]:
        """The names of the settings that are on, of those that add to the network's paper."""
        return []


class Network(nn.Module):
    system: ClassVar[str]  # the one that it plans for, as a scenario names it
    settings_class: ClassVar[type[NetworkSettings]]
    runs_streams: ClassVar[bool] = False  # it has a `dispatcher`, and trains in its system's stream env

    def __init__(self, settings: Any) -> None:
        super().__init__()
        self.settings = settings

    def decide(self, problems: Sequence[Any], rng: np.random.Generator | None = None) -> list[Decision]:
        """One pass over each problem: the policy's own choices or, given `rng`, a sample of them."""
        raise NotImplementedError

    def actor(self, problems: Sequence[Any], rng: np.random.Generator | None) -> Actor:
        """For a learner that rolls the network out in the env."""
        raise NotImplementedError

    def next_action(self, observation: GraphObservations, rng: np.random.Generator | None) -> np.ndarray:
        """The env's action for one graph observation. With no `rng`, such actions make the plan that `decide` does."""
        raise NotImplementedError

    def dispatcher(self) -> Dispatcher:
        raise NotImplementedError

    def corrected(self, belief: Any) -> Any:
        """The scenario that it assumes, as far as adapting has corrected it."""
        return belief

    def tensor(self, array: ArrayLike) -> torch.Tensor:
        return as_tensor(array, self)


@contextmanager
def one_thread() -> Iterator[None]:
    """A sum's last bit depends on the threads, and on a busy machine they wait for each other ten times over."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def as_tensor(array: ArrayLike, module: nn.Module) -> torch.Tensor:
    """On the module's device and, if it is of floats, in its precision."""
    like, tensor = next(module.parameters()), torch.as_tensor(array)
    return tensor.to(like.device, like.dtype if tensor.is_floating_point() else None)


class Mlp(nn.Sequential):
    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int, last_scale: float = 1.0) -> None:
        sizes = [inputs, *hidden]
        last = nn.Linear(sizes[-1], outputs)
        with torch.no_grad():
            last.weight.mul_(last_scale)
            last.bias.mul_(last_scale)
        super().__init__(*(layer for ends in pairwise(sizes) for layer in (nn.Linear(*ends), nn.ReLU())), last)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        """Plain functions, since for one task a module takes longer to call than to run."""
        for layer in self:
            values = linear(values, layer.weight, layer.bias) if isinstance(layer, nn.Linear) else values.relu()
        return values


def run_forwards(lstm: nn.LSTM, sequences: torch.Tensor, carry: Any) -> tuple[torch.Tensor, Any]:
    """A single step goes through the cells, since the fused call takes longer to set up than to run."""
    if carry is None or sequences.shape[1] > 1:
        return lstm(sequences, carry)
    output, layers = sequences[:, 0], []
    for hidden, cell, weights in zip(*carry, lstm.all_weights, strict=True):
        layers.append(torch.lstm_cell(output, (hidden, cell), *weights))
        output = layers[-1][0]
    return output[:, None], tuple(zip(*layers, strict=True))


def run_backwards(lstm: nn.LSTM, sequences: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
    """Each padded sequence from its own last item to its first. Packed sequences are slower on a CPU."""
    positions = torch.arange(sequences.shape[1], device=sequences.device)
    mirror = (counts[:, None] - 1 - positions).remainder(len(positions))[..., None]
    outputs = lstm(sequences.gather(1, mirror.expand_as(sequences)))[0]
    return outputs.gather(1, mirror.expand_as(outputs))
