"""Graphs under a scenario, and the streams that are drawn from them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.graphs.generator import GeneratedGraphs
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems.network.problem import MAX_TASKS_TIMES_NODES
from mec_rllib.systems.network.scenario import NetworkScenario
from mec_rllib.systems.network.stream.arrivals import PoissonArrivals, RecordedArrivals
from mec_rllib.systems.network.stream.catalogue import Origins, Template
from mec_rllib.systems.network.stream.dispatching import dispatch
from mec_rllib.systems.network.stream.posted import place_posted
from mec_rllib.systems.network.stream.rates import rates_of
from mec_rllib.systems.network.stream.records import ARRIVAL
from mec_rllib.systems.network.stream.simulation import Setup
from mec_rllib.systems.streams import Dispatcher, Stream, StreamResult, Workload

_MOST_TEMPLATES_KEPT = 10_000


class NetworkStream(Stream):
    def __init__(self, setup: Setup) -> None:
        self.setup, self.scenario, self.times_s = setup, setup.origins.scenario, setup.arrivals["time_s"]

    def run(
        self, dispatcher: Dispatcher, name: str, keep_plans: bool, progress: Callable[[float], object]
    ) -> StreamResult:
        return dispatch(self.setup, dispatcher, name, keep_plans or bool(self.scenario.cost), progress).result(
            0, self, name
        )

    def names_of(self, number: int) -> tuple[str, str]:
        _, template, origin = self.setup.arrivals.item(number)
        return self.setup.templates[template].problem.graph.name, self.scenario.places[origin]


class NetworkWorkload(Workload):
    def __init__(self, graphs: Sequence[TaskGraph], scenario: NetworkScenario) -> None:
        self.graphs, self.scenario = graphs, scenario
        self.origins = Origins(scenario, graphs[:1] if isinstance(graphs, GeneratedGraphs) else graphs)
        self._kept: dict[tuple[int, int], Template] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    @cached_property
    def arrivals(self) -> PoissonArrivals | RecordedArrivals:
        if not self.scenario.has_arrivals:
            raise InputError(
                f"{self.scenario.name} has no arrivals; give it `arrivals_per_s` or an `arrivals_file`, "
                "as in --set arrivals_per_s=1, or use --scenario campus"
            )
        return (RecordedArrivals if self.scenario.arrivals_file else PoissonArrivals)(self.scenario, self.graphs)

    @property
    def is_random(self) -> bool:
        scenario = self.scenario
        has_random_rates = scenario.trace_file or any(
            link.fading or link.trace_file for link in scenario.links.values()
        )
        return bool(self.arrivals.is_random or scenario.run_time_noise or has_random_rates)

    def draw(self, rng: np.random.Generator, from_anywhere: bool = False) -> NetworkStream:
        for_arrivals, for_rates, for_keys = rng.spawn(3)
        schedule, nodes = self.arrivals.draw(for_arrivals, from_anywhere), len(self.scenario.places)
        pairs, template_of = np.unique(
            schedule.graphs * nodes + self.origins.kind_of[schedule.origins], return_inverse=True
        )
        arrivals = np.empty(len(template_of), ARRIVAL)
        arrivals["time_s"], arrivals["template"], arrivals["origin"] = schedule.times_s, template_of, schedule.origins
        templates = self._templates([divmod(pair, nodes) for pair in pairs.tolist()])
        rates = rates_of(self.scenario, self.origins.network, for_rates)
        noise_key, choice_key = for_keys.integers(2**64, size=2, dtype=np.uint64).tolist()
        return NetworkStream(
            Setup(self.origins, templates, arrivals, rates, self.scenario.run_time_noise, noise_key, choice_key)
        )

    def _templates(self, graphs_and_kinds: list[tuple[int, int]]) -> list[Template]:
        if len(self._kept) > _MOST_TEMPLATES_KEPT:
            self._kept = {pair: self._kept[pair] for pair in graphs_and_kinds if pair in self._kept}
        templates, tasks_left = [], MAX_TASKS_TIMES_NODES // len(self.scenario.places)
        for number, kind in graphs_and_kinds:
            if (number, kind) not in self._kept:
                self._kept[number, kind] = self.origins.template(self.graphs[number], kind)
            templates.append(self._kept[number, kind])
            if (tasks_left := tasks_left - len(templates[-1].tasks)) < 0:
                raise InputError(
                    "the graphs' tasks, times the kinds of device, times the nodes "
                    f"is over the limit of {MAX_TASKS_TIMES_NODES:,}"
                )
        return templates

    def place(self, graph: TaskGraph, posted: dict[str, Any], dispatcher: Dispatcher) -> dict[str, Any]:
        return place_posted(self.origins, graph, posted, dispatcher)
