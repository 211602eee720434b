"""When each application arrives, at which device, and with which graph."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from mec_rllib.errors import InputError, listing, located, tell_once, unknown
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.arrivals import Names, read_arrivals
from mec_rllib.systems.network.scenario import NetworkScenario

USUAL_APPLICATIONS = 1000


class Schedule(NamedTuple):
    times_s: np.ndarray
    graphs: np.ndarray
    origins: np.ndarray


class PoissonArrivals:
    is_random = True

    def __init__(self, scenario: NetworkScenario, graphs: Sequence[TaskGraph]) -> None:
        assert scenario.arrivals_per_s is not None
        self.origins, self.graph_count = np.array(scenario.origins), len(graphs)
        self.count, self.gap_s = (
            scenario.applications or USUAL_APPLICATIONS,
            1 / scenario.arrivals_per_s / len(self.origins),
        )

    def draw(self, rng: np.random.Generator, from_anywhere: bool) -> Schedule:
        """A longer stream starts as a shorter one does, and another rate only stretches the times."""
        times, graphs, origins = rng.spawn(3)
        return Schedule(
            times_s=times.exponential(self.gap_s, self.count).cumsum(),
            graphs=graphs.integers(self.graph_count, size=self.count),
            origins=self.origins[origins.integers(len(self.origins), size=self.count)],
        )


class RecordedArrivals:
    """A device's name may be a group's or a role's, which draws one of its devices."""

    def __init__(self, scenario: NetworkScenario, graphs: Sequence[TaskGraph]) -> None:
        assert scenario.arrivals_file is not None
        recorded = scenario.file(scenario.arrivals_file).parsed(read_arrivals)
        self.times_s, self.count = (
            recorded.times_s,
            min(scenario.applications or len(recorded.times_s), len(recorded.times_s)),
        )
        devices = recorded.devices or Names([""], [0], np.zeros(len(self.times_s), int))
        with located(scenario.arrivals_file):
            self.graphs = _graph_numbers(recorded.graphs, graphs)[recorded.graphs.of_row]
            covered = [_devices(scenario, devices, at) for at in range(len(devices.distinct))]
        counts = np.array(list(map(len, covered)))
        self.covered = np.concatenate(covered)
        self.first_covered, self.covered_count = (counts.cumsum() - counts)[devices.of_row], counts[devices.of_row]
        self.is_random = bool(counts.max() > 1)
        if self.count < len(self.times_s):
            tell_once(
                f"{scenario.arrivals_file}: `applications` takes {self.count} of its {len(self.times_s)} arrivals."
            )

    def draw(self, rng: np.random.Generator, from_anywhere: bool) -> Schedule:
        first = int(rng.integers(len(self.times_s) - self.count + 1)) if from_anywhere else 0
        rows = slice(first, first + self.count)
        origins = self.covered[self.first_covered[rows] + rng.integers(self.covered_count[rows])]
        return Schedule(self.times_s[rows], self.graphs[rows], origins)


def _graph_numbers(names: Names, graphs: Sequence[TaskGraph]) -> np.ndarray:
    """A graph goes by its file's name, with or without the extension and the folder."""
    known: dict[str, list[int]] = {}
    paths = [PurePath(graph.name) for graph in graphs]
    for number, path in enumerate(paths):
        spellings = {path.stem, path.name, str(path)}
        for spelling in spellings | {one.casefold() + "\0" for one in spellings}:
            known.setdefault(spelling, []).append(number)
    numbers = []
    for name, line in zip(names.distinct, names.first_lines, strict=True):
        found = known.get(name) or known.get(name.casefold() + "\0") or known.get(name.removesuffix(".0"), [])
        if not found:
            raise InputError(f"line {line}: {unknown('graph', name, [path.stem for path in paths[:2000]])}")
        if len(found) > 1:
            raise InputError(f"line {line}: {name!r} could be {listing((paths[at] for at in found), 3, ' or ')}")
        numbers.append(found[0])
    return np.array(numbers)


def _devices(scenario: NetworkScenario, names: Names, at: int) -> list[int]:
    name, origins = names.distinct[at], scenario.origins
    if names.distinct == [""]:
        if len(origins) > 1:
            tell_once(f"The arrivals name no device, so they are all at {scenario.places[scenario.origin]}.")
        return [scenario.origin]
    with located(f"line {names.first_lines[at]}"):
        return devices_named(scenario, name)


def devices_named(scenario: NetworkScenario, name: str) -> list[int]:
    nodes = scenario.covered(name)
    if not nodes:
        raise unknown("device", name, [scenario.places[origin] for origin in scenario.origins])
    if any(scenario.each_node[node].role != "device" and node != scenario.origin for node in nodes):
        raise InputError(f"{name!r} is not a device, and applications arrive only at devices")
    return nodes
