"""Graphs packed for the event loop, once for each kind of device that runs them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import kernel, lean
from mec_rllib.graphs.pieces import ORIGIN
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems.network.physics import Packed, latency_weight, running_cost, transfer_s
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.network.scenario import NetworkScenario
from mec_rllib.systems.network.stream.records import FETCH, OPTION, TASK, TEMPLATE, Catalogue
from mec_rllib.systems.network.topology import NONE, network_of
from mec_rllib.systems.scenario import without_files


class Template(NamedTuple):
    """A graph as the first device of a kind would run it."""

    problem: NetworkProblem
    summary: np.ndarray  # (1) TEMPLATE
    tasks: np.ndarray
    fetches: np.ndarray
    options: np.ndarray


class Origins:
    """Where applications start. Devices of one *kind* have the same settings and the same routes to the servers."""

    def __init__(self, scenario: NetworkScenario, graphs: Sequence[TaskGraph] = (), nodes: Sequence[int] = ()) -> None:
        """The graphs' pins and measured times may tell two devices apart. By default, `nodes` are all the devices."""
        self.scenario, self.network = scenario, network_of(scenario)
        topology, each_node = self.network.topology, scenario.each_node
        names = {name for graph in graphs for listed in (graph.seconds, *set(graph.pins.values())) for name in listed}
        named = [set(scenario.covered(name)) for name in names]
        routes = topology.route_s_per_byte, topology.route_latency_s, topology.route_j_per_byte
        self.kind_of = np.full(len(each_node), NONE)
        self._hosts: dict[int, np.ndarray] = {}
        self._host_names: dict[int, list[str]] = {}
        kinds: dict[tuple, int] = {}
        for origin in nodes or scenario.origins:
            servers = self.network.seen_from(origin).nearest_first(scenario)
            self._hosts[origin] = np.append(origin, servers)
            ways = b"".join(table[origin, servers].tobytes() + table[servers, origin].tobytes() for table in routes)
            likeness = each_node[origin], servers.tobytes(), ways, tuple(origin in covered for covered in named)
            self.kind_of[origin] = kinds.setdefault(likeness, origin)  # a kind goes by its first device
        self.most_choices = max(map(len, self._hosts.values()))

    @staticmethod
    @lru_cache(maxsize=4)
    def of_one(scenario: NetworkScenario, origin: int) -> Origins:
        return Origins(scenario, nodes=[origin])

    def hosts_of(self, origin: int) -> np.ndarray:
        """The node of each choice."""
        return self._hosts[origin]

    def host_names(self, origin: int) -> list[str]:
        if origin not in self._host_names:
            self._host_names[origin] = [self.scenario.places[node] for node in self._hosts[origin].tolist()]
        return self._host_names[origin]

    @cached_property
    def scenario_as_known(self) -> NetworkScenario:
        values = without_files(self.scenario.model_dump())
        values["links"] = {name: link | {"rates_bps": None} for name, link in values["links"].items()}
        return NetworkScenario.parse(values).named(self.scenario.name)

    @cached_property
    def link_of_queue(self) -> dict[int, tuple[int, int]]:
        """One link for each queue, which count from 0 here."""
        topology = self.network.topology
        links = np.argwhere(self.network.entry != NONE)
        queues, firsts = np.unique(topology.queue[tuple(links.T)] - topology.core_start[-1], return_index=True)
        return dict(zip(queues.tolist(), map(tuple, links[firsts].tolist()), strict=True))

    @cached_property
    def _tables(self) -> dict[str, np.ndarray]:
        hosts = np.full((len(self.kind_of), self.most_choices), NONE, np.int32)
        for origin, own in self._hosts.items():
            hosts[origin, : len(own)] = own
        return {"hosts": hosts, "idle_w": np.array([node.idle_w for node in self.scenario.each_node], float)}

    def template(self, graph: TaskGraph, origin: int) -> Template:
        return self.packed(NetworkProblem(graph, self.scenario, origin=origin))

    def packed(self, problem: NetworkProblem) -> Template:
        return Template(problem, *_packed(problem.packed, self._hosts[problem.origin], self.most_choices))

    def catalogue(self, templates: Sequence[Template]) -> Catalogue:
        summaries = _joined([one.summary for one in templates])
        for first, count in (("first_task", "tasks"), ("first_fetch", "fetches")):
            summaries[first] = summaries[count].cumsum() - summaries[count]
        return Catalogue(
            templates=summaries,
            tasks=_joined([one.tasks for one in templates]),
            fetches=_joined([one.fetches for one in templates]),
            options=_joined([one.options for one in templates]),
            **self._tables,
        )


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    """NumPy would compare the fields of each pair of parts, which takes far longer than copying their bytes."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


@kernel
def _packed(packed: Packed, hosts: np.ndarray, most_choices: int) -> tuple[np.ndarray, ...]:
    app, count = packed.application, len(packed.application.run_s)
    tasks, fetches = np.zeros(count, TASK), np.zeros(len(app.fetched) + np.count_nonzero(app.output_bytes), FETCH)
    options, summary = np.zeros((count, most_choices), OPTION), np.zeros(1, TEMPLATE)
    _list_fetches(packed, tasks, fetches, np.full(len(app.maker), NONE))
    template = summary[0]
    template.tasks, template.fetches, template.choices = count, len(fetches), len(hosts)
    for position in range(count - 1, -1, -1):
        task, least_cost = tasks[position], np.inf
        task.least_s = np.inf
        for choice in range(most_choices):
            options[position, choice].run_s = app.run_s[position, hosts[choice]] if choice < len(hosts) else np.inf
            if options[position, choice].run_s < np.inf:
                task.least_s = min(task.least_s, options[position, choice].run_s)
                least_cost = min(least_cost, _own_cost(packed, position, hosts[choice]))
        template.work_s += task.least_s
        template.chain_s = max(template.chain_s, task.least_s + task.after_s)
        template.unit_cost += least_cost / count
        _tell_parents(packed, tasks, fetches, options, hosts, position)
    return summary, tasks, fetches, options


@lean
def _list_fetches(packed: Packed, tasks: np.ndarray, fetches: np.ndarray, first_fetch_of: np.ndarray) -> None:
    """Each task's fetches, and then its output. Those from one maker are chained in that order too."""
    app, at = packed.application, 0
    for position, task in enumerate(tasks):
        task.first_fetch, task.first_handed, task.choice, task.node = at, NONE, NONE, NONE
        for piece in app.fetched[app.fetch_start[position] : app.fetch_start[position + 1]]:
            if first_fetch_of[piece] == NONE:
                first_fetch_of[piece] = at
            fetch = fetches[at]
            fetch.task, fetch.maker, fetch.piece = position, app.maker[piece], first_fetch_of[piece]
            fetch.size_bytes, fetch.is_shared = app.size_bytes[piece], app.is_shared[piece]
            task.fetched_bytes += fetch.size_bytes
            task.unmade += fetch.maker != ORIGIN
            at += 1
        task.end_fetch, task.missing, task.has_output = at, at - task.first_fetch, app.output_bytes[position] > 0
        if task.has_output:
            fetch = fetches[at]
            fetch.task, fetch.maker, fetch.piece, fetch.is_output = position, position, at, True
            fetch.size_bytes = app.output_bytes[position]
            at += 1
    for at in range(len(fetches) - 1, -1, -1):
        fetch = fetches[at]
        fetch.last_copy = fetch.next_handed = NONE
        if fetch.maker != ORIGIN and not fetch.is_output:
            maker = tasks[fetch.maker]
            fetch.next_handed, maker.first_handed = maker.first_handed, at
            maker.made_bytes += fetch.size_bytes * (fetch.piece == at)


@lean
def _own_cost(packed: Packed, task: int, node: int) -> float:
    run_s = packed.application.run_s[task, node]
    return running_cost(packed, task, node) + latency_weight(packed.rules) * run_s if run_s < np.inf else np.inf


@lean
def _route_cost(packed: Packed, source: int, node: int, size_bytes: float) -> float:
    energy_j = size_bytes * packed.topology.route_j_per_byte[source, node]
    time_s = transfer_s(packed.topology, source, node, size_bytes)
    return latency_weight(packed.rules) * time_s + packed.rules.phi * energy_j if time_s < np.inf else np.inf


@lean
def _from_start(packed: Packed, options: np.ndarray, hosts: np.ndarray, position: int, choice: int) -> float:
    """The cost of a task at a choice, and of what follows it."""
    output_bytes, onward_cost = packed.application.output_bytes[position], options[position, choice].onward_cost
    if output_bytes > 0:
        onward_cost = max(onward_cost, _route_cost(packed, hosts[choice], hosts[0], output_bytes))
    return _own_cost(packed, position, hosts[choice]) + onward_cost


@lean
def _tell_parents(
    packed: Packed, tasks: np.ndarray, fetches: np.ndarray, options: np.ndarray, hosts: np.ndarray, position: int
) -> None:
    """A child stays with its parent, or goes to the origin or to its own best choice; trying all would be quadratic."""
    task, best, least_cost = tasks[position], 0, np.inf
    for choice in range(len(hosts)):
        cost = _from_start(packed, options, hosts, position, choice)
        if cost < least_cost:
            best, least_cost = choice, cost
    for at in range(task.first_fetch, task.end_fetch):
        fetch = fetches[at]
        if fetch.maker == ORIGIN:
            continue
        tasks[fetch.maker].after_s = max(tasks[fetch.maker].after_s, task.least_s + task.after_s)
        for choice in range(len(hosts)):
            cost = np.inf
            for other in (choice, 0, best):
                moved = _route_cost(packed, hosts[choice], hosts[other], fetch.size_bytes)
                cost = min(cost, moved + _from_start(packed, options, hosts, position, other))
            options[fetch.maker, choice].onward_cost = max(options[fetch.maker, choice].onward_cost, cost)
