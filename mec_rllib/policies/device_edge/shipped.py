"""The shipped graph network's forward pass in NumPy. Importing torch would take longer than the rest of `plan`."""

from collections.abc import Mapping, Sequence
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np

from mec_rllib.compiled import kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.policies.device_edge.choices import Choosing, Controls, played
from mec_rllib.systems import Decision
from mec_rllib.systems.device_edge.episodes import DeviceEdgeEpisodes
from mec_rllib.systems.device_edge.features import FEATURES
from mec_rllib.systems.episodes import GraphView, stacked


class ShippedNetwork(Choosing):
    """As `softmax.GraphPolicy`, with the same names for its weights."""

    system = "device-edge"

    def __init__(self, settings: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
        self.settings, self.weights = SimpleNamespace(**settings), weights

    def decide(self, problems: Sequence[Any], rng: np.random.Generator | None = None) -> list[Decision]:
        memory, positions = self._encoded([DeviceEdgeEpisodes.view(problem) for problem in problems]), count()
        *hidden_layers, last_layer = (f"head.{2 * layer}" for layer in range(len(self.settings.head_units) + 1))

        def act(observations: np.ndarray) -> np.ndarray:
            values = np.concatenate([memory[:, next(positions)], observations[:, : len(FEATURES)]], -1)
            for layer in hidden_layers:
                values = np.maximum(self._linear(layer, values), 0)
            controls = Controls.of(observations)
            return self.execute(self.likeliest(self._linear(last_layer, values), controls, rng), controls)[0]

        return played(problems, act)

    def _linear(self, layer: str, values: np.ndarray) -> np.ndarray:
        return values @ self.weights[f"{layer}.weight"].T + self.weights[f"{layer}.bias"]

    def _encoded(self, graphs: Sequence[GraphView]) -> np.ndarray:
        tasks = [self._among_neighbours(graph) for graph in graphs]
        futures = self._through_the_lstm(stacked([own[::-1] for own in tasks]))
        return stacked([np.hstack([own, future[: len(own)][::-1]]) for own, future in zip(tasks, futures, strict=True)])

    def _among_neighbours(self, graph: GraphView) -> np.ndarray:
        tasks = np.maximum(self._linear("trunk.embed", graph.task_features), 0)
        for layer in range(self.settings.rounds):
            beside = np.hstack([tasks, _means(graph.parents, tasks), _means(graph.children, tasks)])
            tasks = tasks + np.maximum(self._linear(f"trunk.rounds.{layer}", beside), 0)
        return tasks

    def _through_the_lstm(self, sequences: np.ndarray) -> np.ndarray:
        from_input, from_hidden, *biases = (
            self.weights[f"trunk.future.{name}_l0"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        inputs, outputs, units = sequences @ from_input.T + sum(biases), np.empty_like(sequences), self.settings.units
        hidden = cell = np.zeros_like(sequences[:, 0])
        for position in range(sequences.shape[1]):
            gates = (inputs[:, position] + hidden @ from_hidden.T).reshape(-1, 4, units)  # input, forget, cell, output
            shares = 0.5 + 0.5 * np.tanh(0.5 * gates)  # the logistic function, which cannot overflow so
            cell = shares[:, 1] * cell + shares[:, 0] * np.tanh(gates[:, 2])
            hidden = outputs[:, position] = shares[:, 3] * np.tanh(cell)
        return outputs


@kernel
def _means(neighbours: Neighbours, rows: np.ndarray) -> np.ndarray:
    means = np.zeros_like(rows)
    for task in range(len(rows)):
        first, end = neighbours.start[task], neighbours.start[task + 1]
        for edge in range(first, end):
            for unit in range(rows.shape[1]):
                means[task, unit] += rows[neighbours.tasks[edge], unit] / np.float32(end - first)
    return means
