"""What a user's own function is given."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mec_rllib.compiled import kernel
from mec_rllib.errors import InputError, listing
from mec_rllib.graphs.pieces import ORIGIN
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems.network.scenario import ORIGIN_PIN, NetworkScenario
from mec_rllib.systems.network.stream import backlogs
from mec_rllib.systems.network.stream.features import FEATURES
from mec_rllib.systems.network.stream.rates import present_bps
from mec_rllib.systems.network.stream.records import World
from mec_rllib.systems.network.stream.simulation import Setup
from mec_rllib.systems.network.topology import NONE


class Estimate(NamedTuple):
    """Of a task on one node, by the present rates and queues. Times count from now."""

    ready_s: float  # its data is there
    start_s: float
    finish_s: float
    done_s: float  # its output, if any, is at its device
    spent: float  # φ × its energy, and its rent
    cost: float  # with its time and any penalty for the deadline: what greedy goes by


class ReadyTask:
    """A task whose parents have finished. It shows only the present, and only until the function returns."""

    def __init__(self, setup: Setup, world: World) -> None:
        self._setup, self._world, self._status = setup, world, world.status[0]
        self._index = world.live.ready.item(self._status["next_ready"])
        self._task = world.live.tasks[self._index]
        self._app = world.live.applications[self._task["application"]]
        self._problem = setup.templates[self._app["template"]].problem
        self._hosts = setup.origins.host_names(int(self._app["origin"]))

    @property
    def id(self) -> str:
        return self._problem.ids[self._index - self._app["first_task"]]

    @property
    def graph(self) -> TaskGraph:
        return self._problem.graph

    @property
    def scenario(self) -> NetworkScenario:
        """Without what holds the future: recorded rates and arrivals."""
        return self._setup.origins.scenario_as_known

    @property
    def device(self) -> str:
        return self._hosts[0]

    @property
    def application(self) -> int:
        """Its number, in order of arrival."""
        return int(self._app["number"])

    @property
    def time_s(self) -> float:
        return float(self._status["now_s"])

    @property
    def age_s(self) -> float:
        """Since its application arrived."""
        return self.time_s - float(self._app["arrival_s"])

    @cached_property
    def options(self) -> dict[str, Estimate]:
        """Each node where it may run: its device first, and then the servers, nearest first."""
        return {
            name: Estimate(ready_s, start_s, finish_s, done_s, spent, own_cost + penalty)
            for name, (ready_s, start_s, finish_s, done_s, spent, *_, own_cost, penalty) in zip(
                self._hosts, self._world.outlook.prospects.tolist(), strict=False
            )
            if own_cost < np.inf
        }

    @property
    def features(self) -> dict[str, dict[str, float]]:
        """What a policy sees of each option."""
        rows = zip(self._hosts, self._world.outlook.features.tolist(), strict=False)
        return {name: dict(zip(FEATURES, row, strict=True)) for name, row in rows if name in self.options}

    @property
    def placed(self) -> dict[str, str]:
        """Where its application's earlier tasks went."""
        nodes = self._own_tasks["node"].tolist()
        return {
            task: self._setup.origins.scenario.places[node]
            for task, node in zip(self._problem.ids, nodes, strict=True)
            if node != NONE
        }

    @property
    def _own_tasks(self) -> np.ndarray:
        return self._world.live.tasks[self._app["first_task"] : self._app["first_task"] + len(self._problem)]

    def state(self) -> dict[str, Any]:
        """The present rates and queues, and the application's progress, as the coordinator's `/place` takes them."""
        names, placed = self._setup.origins.scenario.places, self.placed
        finished = {task for task, has in zip(self._problem.ids, self._own_tasks["has_finished"], strict=True) if has}
        finishes_s = dict(zip(self._problem.ids, self._own_tasks["expected_finish_s"].tolist(), strict=True))
        hosts = self._setup.origins.hosts_of(int(self._app["origin"]))
        chain_s = self._world.catalogue.templates[self._app["template"]]["chain_s"]
        nodes, links = _present(self._world, hosts, chain_s)
        return {
            "task": self.id,
            "device": self.device,
            "age_s": self.age_s,
            "expected_end_s": float(self._app["expected_end_s"]) - self.time_s,
            "finished": {task: node for task, node in placed.items() if task in finished},
            "unfinished": {task: node for task, node in placed.items() if task not in finished},
            "finish_in_s": {task: max(finishes_s[task] - self.time_s, 0.0) for task in placed if task not in finished},
            "copies": self._copies(),
            "nodes": {
                names[node]: dict(zip(("wait_s", "promised_s", "load"), rest, strict=True)) for node, *rest in nodes
            },
            "links": [
                {"from": names[here], "to": names[there], "bps": bps, "wait_s": wait_s, "load": load}
                for here, there, bps, wait_s, load in dict.fromkeys(links)
            ],
        }

    def _copies(self) -> list[dict[str, Any]]:
        live, copies = self._world.live, []
        fetches = live.fetches[self._task["first_fetch"] : self._task["end_fetch"]]
        for fetch, (maker, piece) in zip(fetches, pieces_of(self.graph, self.id), strict=True):
            at = live.fetches[fetch["piece"]]["last_copy"]
            while at != NONE:
                copy = live.copies[at]
                in_s = 0.0 if copy["has_arrived"] else max(float(copy["believed_arrival_s"]) - self.time_s, 0.0)
                copies.append(
                    {
                        "maker": maker,
                        "piece": piece,
                        "node": self._setup.origins.scenario.places[copy["node"]],
                        "in_s": in_s,
                    }
                )
                at = copy["earlier"]
        return copies

    def choice_of(self, place: object, solver: str) -> int:
        place = self.device if isinstance(place, str) and place == ORIGIN_PIN else place
        if isinstance(place, str) and place in self._hosts:
            choice = self._hosts.index(place)
            if self._world.outlook.prospects[choice]["own_cost"] < np.inf:
                return choice
        raise InputError(
            f"{self.graph.name}: {solver} placed task {self.id!r} of {self.device} on {place!r:.60}, "
            f"but it may run only on {listing(self.options)}"
        )


def pieces_of(graph: TaskGraph, task_id: str) -> list[tuple[str | None, str]]:
    """The maker and the name of each piece that a task fetches. An input has no maker."""
    pieces, task = graph.pieces, graph.ids.index(task_id)
    fetched = pieces.fetched[pieces.fetch_start[task] : pieces.fetch_start[task + 1]].tolist()
    return [(None if pieces.maker[at] == ORIGIN else graph.ids[pieces.maker[at]], pieces.names[at]) for at in fetched]


@kernel
def _present(world: World, hosts: np.ndarray, chain_s: float) -> tuple[list, list]:
    topology, beliefs, now_s = world.topology, world.outlook.backlogs, world.status[0].now_s
    nodes, links = [], []
    for source in hosts:
        if backlogs.cores_of(topology, source) > 0:
            _, wait_s = backlogs.soonest_core(topology, beliefs, source, now_s)
            whole_node = beliefs[topology.core_start[source]]
            nodes.append((source, wait_s, whole_node.promised_s, backlogs.load(whole_node, now_s, chain_s)))
        for there in hosts:
            while topology.previous[source, there] != NONE:
                here = topology.previous[source, there]
                backlog, bps = (
                    beliefs[topology.queue[here, there]],
                    present_bps(topology, world.rates, here, there, now_s),
                )
                links.append(
                    (
                        here,
                        np.int64(there),
                        bps,
                        backlogs.wait_s(backlog, now_s),
                        backlogs.load(backlog, now_s, chain_s),
                    )
                )
                there = here
    return nodes, links
