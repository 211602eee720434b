"""MTD3CO's trunk: an LSTM encoder and decoder with additive attention (eqs. 15 to 18)."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import nn

from mec_rllib.inputs.settings import Count
from mec_rllib.policies.device_edge.choices import Controls
from mec_rllib.policies.device_edge.sequence import SequenceSettings, Trunk
from mec_rllib.policies.network import as_tensor, run_backwards, run_forwards
from mec_rllib.systems.device_edge.features import FEATURES, TASK_FEATURES
from mec_rllib.systems.episodes import GraphView, stacked

_PAPER_NEIGHBOURS = 12  # the length of the paper's vectors of parents and of children
_PAPER_UNITS = (1e8, 1e5, 1e5, 1.0)  # of cycles, upload_bytes, download_bytes and max_delay_s
_STEPS_AT_ONCE = 32


class Seq2SeqSettings(SequenceSettings):
    layers: Annotated[Count, Field(le=8)] = 1
    attention_reach: Count = 32  # tasks on either side, which keeps large graphs linear
    # Each of these is an addition to the paper.
    derived_features: bool = True
    two_way_encoder: bool = True
    parallel_attention: bool = True
    heads_see_step: bool = True
    bound_features: bool = True
    scale_by_instance: bool = True

    def additions(self) -> list[str]:
        names = (
            "derived_features",
            "two_way_encoder",
            "parallel_attention",
            "heads_see_step",
            "bound_features",
            "scale_by_instance",
        )
        return [name for name in names if getattr(self, name)]


class Memory(NamedTuple):
    values: torch.Tensor
    keys: torch.Tensor
    counts: torch.Tensor


class Seq2Seq(Trunk):
    remembers = True

    def __init__(self, settings: Seq2SeqSettings) -> None:
        super().__init__(settings)
        units = settings.units
        inputs = len(TASK_FEATURES) if settings.derived_features else len(_PAPER_UNITS) + 2 * _PAPER_NEIGHBOURS
        self.encoder = nn.LSTM(inputs, units, settings.layers, batch_first=True)
        if settings.two_way_encoder:
            self.back_encoder = nn.LSTM(inputs, units, settings.layers, batch_first=True)
        width = 2 * units if settings.two_way_encoder else units
        self.decoder = nn.LSTM(width + 3, units, settings.layers, batch_first=True)
        match_units = max(units // 4, 8)
        self.key, self.query = nn.Linear(width, match_units), nn.Linear(units, match_units, bias=False)
        self.score = nn.Linear(match_units, 1, bias=False)
        if settings.parallel_attention:
            self.combine = nn.Linear(units + 2 * width, units)
        self.state_size = units + len(FEATURES) if settings.heads_see_step else units
        self._shown = np.array([settings.bound_features or "bound" not in name for name in FEATURES], np.float32)
        self._has_unit = np.array([name.endswith(("_time", "_cost")) for name in FEATURES], np.float32)

    def encode(self, graphs: Sequence[GraphView]) -> Memory:
        described = [graph.task_features if self.settings.derived_features else _paper_state(graph) for graph in graphs]
        tasks, counts = as_tensor(stacked(described), self), as_tensor(list(map(len, described)), self)
        values = self.encoder(tasks)[0]
        if self.settings.two_way_encoder:
            values = torch.cat([values, run_backwards(self.back_encoder, tasks, counts)], -1)
        return Memory(values, self.key(values), counts)

    def decode(
        self, memory: Memory, first: int, observations: torch.Tensor, last_choices: torch.Tensor, carry: Any
    ) -> tuple[torch.Tensor, Any]:
        steps = observations.shape[1]
        fed_back = torch.cat([last_choices, Controls.of(observations).battery_share[..., None]], -1)
        if self.settings.parallel_attention:
            # The context joins the decoder's output, not its input, so the LSTM runs as one call.
            own = memory.values[:, first : first + steps]
            outputs, carry = run_forwards(self.decoder, torch.cat([own, fed_back], -1), carry)
            chunks = enumerate(outputs.split(_STEPS_AT_ONCE, 1))
            contexts = [self._attend(memory, first + index * _STEPS_AT_ONCE, chunk) for index, chunk in chunks]
            parts = [self.combine(torch.cat([outputs, own, torch.cat(contexts, 1)], -1))]
        else:
            each_step = []
            for step in range(steps):
                previous = carry[0][-1] if carry else fed_back.new_zeros(len(fed_back), self.settings.units)
                context = self._attend(memory, first + step, previous[:, None])
                output, carry = run_forwards(
                    self.decoder, torch.cat([context, fed_back[:, step : step + 1]], -1), carry
                )
                each_step.append(output)
            parts = [torch.cat(each_step, 1)]
        if self.settings.heads_see_step:
            parts.append(self._step_features(observations))
        return torch.cat(parts, -1), carry

    def _attend(self, memory: Memory, first: int, outputs: torch.Tensor) -> torch.Tensor:
        reach, stop = self.settings.attention_reach, first + outputs.shape[1]
        near = slice(max(first - reach, 0), min(stop + reach, memory.keys.shape[1]))
        # A sigmoid is tanh up to a scale and a shift, which the weights and the softmax absorb, and is faster.
        scores = 4 * self.score((memory.keys[:, None, near] + self.query(outputs)[:, :, None]).sigmoid())[..., 0]
        tasks = torch.arange(near.start, near.stop, device=scores.device)
        hidden = tasks >= memory.counts[:, None, None]
        if near.stop - near.start > reach:
            hidden = hidden | ((tasks - torch.arange(first, stop, device=scores.device)[:, None]).abs() > reach)
        return scores.masked_fill(hidden, -1e9).softmax(-1) @ memory.values[:, near]

    def _step_features(self, observations: torch.Tensor) -> torch.Tensor:
        features = observations[..., : len(FEATURES)]
        if not self.settings.bound_features:
            features = features * as_tensor(self._shown, self)
        if not self.settings.scale_by_instance:
            features = features * Controls.of(observations).unit_cost[..., None] ** as_tensor(self._has_unit, self)
        return features


def _paper_state(graph: GraphView) -> np.ndarray:
    """Sizes, the delay limit, and the rank-order indices of the parents and the children, padded with 0."""
    count, sizes = len(graph.sizes), len(_PAPER_UNITS)
    state = np.zeros((count, sizes + 2 * _PAPER_NEIGHBOURS), np.float32)
    state[:, :sizes] = graph.sizes / _PAPER_UNITS
    for offset, links in ((sizes, graph.parents), (sizes + _PAPER_NEIGHBOURS, graph.children)):
        owner = np.repeat(np.arange(count), np.diff(links.start))
        slot = np.arange(len(owner)) - links.start[owner]
        kept = slot < _PAPER_NEIGHBOURS
        state[owner[kept], offset + slot[kept]] = (links.tasks[kept] + 1) / count
    return state
