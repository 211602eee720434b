"""Where an env's episodes come from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.graphs.generator import GeneratedGraphs
from mec_rllib.graphs.load import GraphsLike, read_graphs
from mec_rllib.graphs.task_graph import MAX_DEPENDENCIES, SIZES, TaskGraph
from mec_rllib.systems import Problem, Scenario, ScenarioLike, load_scenario, make_problems, system_named, system_of
from mec_rllib.systems.streams import Stream

_MOST_PROBLEMS_KEPT = 1000
_LONE_ARRIVALS_PER_S = 1e-6


class _Draws(NamedTuple):
    """While the graph and the random stream stay the same, a flight or a trace goes on."""

    graph_index: int
    rng: np.random.Generator
    problems: Iterator[Problem]


class Source:
    """Graphs and a scenario. `vary` gives settings a range: uniform if it starts at 0, and log-uniform otherwise."""

    def __init__(
        self,
        system: str | None,
        graphs: GraphsLike | None = None,
        scenario: ScenarioLike = None,
        vary: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        self.scenario = load_scenario(scenario or (system and system_named(system).usual_scenario))
        if system not in (None, self.scenario.system):
            raise InputError(f"this env needs a {system} scenario, not a {self.scenario.system} one")
        self.system = system_of(self.scenario)
        if graphs is None:
            graphs = GeneratedGraphs(self.system.generator_class(), 100, [0])
        self.graphs: Sequence[TaskGraph] = (
            graphs
            if isinstance(graphs, GeneratedGraphs)
            else read_graphs(graphs, self.scenario.read_options(), self.scenario.file_names())
        )
        self.vary = dict(vary or {})
        # The scenario at the low ends of the ranges, and at the high ends. Making them checks the ranges.
        self.extremes = [
            load_scenario(self.scenario, **{key: ends[at] for key, ends in self.vary.items()}) for at in (0, 1)
        ]

    def example(self) -> Problem:
        return make_problems([self.graphs[0]], self.scenario, draws=1)[0]

    def largest(self) -> tuple[int, int]:
        """The most tasks, and the most dependencies, of any graph."""
        if isinstance(self.graphs, GeneratedGraphs) and len(self.graphs) > _MOST_PROBLEMS_KEPT:
            tasks = self.graphs.generator.tasks[1]
            return tasks, min(tasks**2 // 4, MAX_DEPENDENCIES)  # two equal levels, fully joined
        tasks, edges = np.max([(len(graph), len(graph.edges)) for graph in self.graphs], axis=0).tolist()
        return tasks, edges


class ProblemSource(Source):
    """Draws a graph, its scenario and its link rates for each episode.

    `size_jitter` is the spread of a log-normal factor on each task's sizes, which makes a few graphs into many.
    """

    def __init__(self, *arguments: Any, size_jitter: float = 0.0) -> None:
        super().__init__(*arguments)
        self.size_jitter = size_jitter
        self._kept: dict[int, Problem] = {}
        self._draws: _Draws | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    def draw(self, rng: np.random.Generator) -> Problem:
        index = int(rng.integers(len(self.graphs)))
        if self.vary or self.size_jitter:
            scenario = varied(self.scenario, self.vary, rng)
            graph = self._jittered(self.graphs[index], rng) if self.size_jitter else self.graphs[index]
            if not self.system.rates_vary(scenario):
                return self.system.problem(graph, scenario)
            return next(self.system.draws(graph, scenario, rng, in_order=False))
        if not self.system.rates_vary(self.scenario):
            return self._fixed_problem(index)
        if self._draws is None or (self._draws.graph_index, self._draws.rng) != (index, rng):
            self._draws = _Draws(index, rng, self.system.draws(self.graphs[index], self.scenario, rng, in_order=False))
        return next(self._draws.problems)

    def _fixed_problem(self, index: int) -> Problem:
        problem = self._kept.get(index) or self.system.problem(self.graphs[index], self.scenario)
        if len(self.graphs) <= _MOST_PROBLEMS_KEPT:
            self._kept[index] = problem
        return problem

    def _jittered(self, graph: TaskGraph, rng: np.random.Generator) -> TaskGraph:
        factors = rng.lognormal(0, self.size_jitter, len(graph))
        scaled: dict[str, Any] = {size: getattr(graph, size) * factors for size in SIZES}
        scaled["seconds"] = {node: times_s * factors for node, times_s in graph.seconds.items()}
        return replace(graph, **scaled)


class StreamSource(Source):
    """Draws a scenario and a stream for each episode. Where the scenario has no arrivals, applications come alone."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not self.scenario.has_arrivals:
            count = self.scenario.value_of("applications") or 1
            self.scenario = self.scenario.changed(arrivals_per_s=_LONE_ARRIVALS_PER_S, applications=count)
        self.workload = self.system.workload(self.graphs, self.scenario)

    def draw(self, rng: np.random.Generator) -> Stream:
        workload = (
            self.system.workload(self.graphs, varied(self.scenario, self.vary, rng)) if self.vary else self.workload
        )
        return workload.draw(np.random.default_rng(rng.integers(2**63)), from_anywhere=True)


def varied(scenario: Scenario, ranges: Mapping[str, Sequence[float]], rng: np.random.Generator) -> Scenario:
    values: dict[str, float] = {}
    for key, (low, high) in ranges.items():
        is_whole = isinstance(scenario.value_of(key), int)
        values[key] = int(_between(low, high + 1, rng)) if is_whole else _between(low, high, rng)
    return scenario.changed(**values) if values else scenario


def _between(low: float, high: float, rng: np.random.Generator) -> float:
    return low * (high / low) ** rng.random() if low > 0 else high * rng.random()
