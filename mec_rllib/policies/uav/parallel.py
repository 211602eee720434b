"""DTOS's K networks side by side: plain ones, and those that serve any number of devices."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from mec_rllib.policies.network import as_tensor
from mec_rllib.systems.episodes import GraphView, stacked
from mec_rllib.systems.uav.drafts import DRAFT_FEATURE_COUNT, ROUNDED_MARGIN, Services, draft_features
from mec_rllib.systems.uav.episodes import packed_of
from mec_rllib.systems.uav.features import TASK_FEATURES

GAIN, _ENERGY_SAVED = TASK_FEATURES.index("gain"), TASK_FEATURES.index("energy_saved")
_PRICE_RISE = 4.0
_LOGIT_SCALE = 3.0
_OWN_STEP, _POOLED_STEP = 0.5, 0.3  # keep the states near 1 through the revisions


class ParallelMlps(nn.Module):
    """`count` networks of one shape, run as one batched product: (rows, inputs) -> (count, rows, outputs)."""

    def __init__(self, count: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            (torch.rand(count, inputs, outputs) * 2 - 1) / inputs**0.5 for inputs, outputs in pairwise(sizes)
        )
        self.biases = nn.ParameterList(torch.zeros(count, 1, outputs) for outputs in sizes[1:])

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (values.relu() if layer else values) @ weight + bias
        return values


class RevisingNetworks(nn.Module):
    """Each is one small network that all the devices share. It drafts every device's place at once, is told what
    that draft means for each of them, and drafts again, a fixed number of times. No draft but the last is ever used."""

    def __init__(self, count: int, hidden: Sequence[int], units: int, revisions: int) -> None:
        super().__init__()
        self.count, self.units, self.revisions = count, units, revisions
        self.revise = ParallelMlps(count, [len(TASK_FEATURES) + DRAFT_FEATURE_COUNT + units + 1, *hidden, units])
        self.pool = ParallelMlps(count, [units, units])
        self.choose = ParallelMlps(count, [units, 1])

    def forward(self, graphs: Sequence[GraphView], caution: float) -> torch.Tensor:
        """Logits, as (revisions, networks, services, devices), padded.

        A plan just over the energy limit pays the whole penalty, so each network but the first aims further below it,
        and puts a price on energy that rises with each draft that is over its aim.
        """
        cautions = caution * np.linspace(0, 1, self.count) ** 2
        services = Services.of([packed_of(graph) for graph in graphs])
        tasks = as_tensor(stacked([graph.task_features for graph in graphs]), self).expand(self.count, -1, -1, -1)
        counts = as_tensor(services.counts, self)[:, None]
        shares = (torch.arange(tasks.shape[2], device=tasks.device) < counts).to(tasks) / counts
        logits, states, drafts = _LOGIT_SCALE * tasks[..., GAIN], tasks.new_zeros((*tasks.shape[:3], self.units)), []
        prices = torch.zeros_like(logits)
        for revision in range(self.revisions):
            draft = logits.detach().sigmoid().cpu().contiguous().numpy()
            told = as_tensor(draft_features(services, draft, cautions), self)
            progress = torch.full_like(tasks[..., :1], 2 * revision / self.revisions - 1)
            inputs = torch.cat([tasks, told, states, progress], -1)
            states = states + _OWN_STEP * self.revise(inputs.flatten(1, 2)).view_as(states)
            means = (states.relu() * shares[..., None]).sum(2)
            states = states + _POOLED_STEP * self.pool(means)[:, :, None]
            logits = _LOGIT_SCALE * self.choose(states.flatten(1, 2)).view_as(logits)
            prices = (
                prices + as_tensor(_PRICE_RISE * cautions, self)[:, None, None] * (-told[..., ROUNDED_MARGIN]).relu()
            )
            logits = logits + prices * tasks[..., _ENERGY_SAVED]
            drafts.append(logits)
        return torch.stack(drafts)
