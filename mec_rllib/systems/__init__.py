"""The two system models. This module picks between them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from mec_rllib.errors import InputError, located
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.files import packaged
from mec_rllib.inputs.settings import read_layered
from mec_rllib.systems.base import Problem, Scenario
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario
from mec_rllib.systems.uav.channel import has_row_per_decision, rate_stream
from mec_rllib.systems.uav.problem import UavProblem
from mec_rllib.systems.uav.scenario import UavScenario

DEFAULT_SCENARIO = "device-edge"
ScenarioLike = Scenario | str | Path | Mapping[str, Any] | None


def load_scenario(source: ScenarioLike = None, /, **overrides: Any) -> Scenario:
    """A packaged scenario's name, a YAML file, a mapping as such a file holds, or a scenario to change."""
    if isinstance(source, Scenario):
        return source.changed(**overrides) if overrides else source
    if isinstance(source, Mapping):
        changes = dict(source)
        base = changes.pop("base", "uav" if "channel" in changes else None)
        return load_scenario(base, **(changes | overrides))
    if not isinstance(source, str | Path | None):
        raise InputError(f"expected a scenario, its name or its file, not a {type(source).__name__}")
    name = source or DEFAULT_SCENARIO
    values = _packaged_values(name) if name in packaged("scenario") else read_layered("scenario", name)
    system = UavScenario if "channel" in values else DeviceEdgeScenario
    with located(name):
        return system.parse(_packaged_values(system.system) | values | overrides)


@cache
def _packaged_values(name: str) -> dict[str, Any]:
    return read_layered("scenario", name)


def rates_vary(scenario: Scenario) -> bool:
    return scenario.rates_bps is None if isinstance(scenario, UavScenario) else bool(scenario.trace_file)


def problem_stream(
    graph: TaskGraph, scenario: Scenario, rng: np.random.Generator, from_first_row: bool = True
) -> Iterator[Problem]:
    """The graph under one draw of the link rates after another."""
    if isinstance(scenario, UavScenario):
        rates = rate_stream(graph, scenario, rng, from_first_row)
        first = UavProblem(graph, scenario, next(rates))
        yield first
        yield from map(first.at_rates, rates)
    assert isinstance(scenario, DeviceEdgeScenario)
    if not scenario.trace_file:
        yield from repeat(DeviceEdgeProblem(graph, scenario))
    readings = scenario.readings_bps()[:, 0]
    for _ in count():
        for reading in readings[rng.permutation(len(readings))] if from_first_row else [rng.choice(readings)]:
            yield DeviceEdgeProblem(graph, scenario.at_rate(float(reading)))


def make_problems(
    graphs: Sequence[TaskGraph],
    scenario: Scenario,
    seed: int = 0,
    draws: int | None = None,
    usual_draws: int = 1,
) -> list[Problem]:
    """Each graph once or, where rates vary, `draws` times. A file with a row for each decision is used whole."""
    problems: list[Problem] = []
    for index, graph in enumerate(graphs):
        wanted = (draws or usual_draws) if rates_vary(scenario) else 1
        if draws is None and isinstance(scenario, UavScenario) and has_row_per_decision(graph, scenario):
            wanted = len(scenario.readings_bps(graph.ids))
        problems += islice(problem_stream(graph, scenario, np.random.default_rng([seed, index])), wanted)
    return problems
