"""Placing one ready task of a real application. Its state is laid into a stream, which then decides as ever."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.settings import LARGEST, BitRate, Number, Seconds, Settings
from mec_rllib.systems.network.scenario import ORIGIN_PIN, Ends
from mec_rllib.systems.network.stream import records
from mec_rllib.systems.network.stream.arrivals import devices_named
from mec_rllib.systems.network.stream.backlogs import LONG_SPAN_S
from mec_rllib.systems.network.stream.catalogue import Origins
from mec_rllib.systems.network.stream.dispatching import asked, method_of
from mec_rllib.systems.network.stream.ready_task import pieces_of
from mec_rllib.systems.network.stream.simulation import Setup, Simulations
from mec_rllib.systems.streams import Dispatcher


class PostedQueue(Settings):
    wait_s: Seconds = 0.0  # until it, or a node's first core, is free
    load: Number = 0.0  # the share of the time for which it has lately been busy


class PostedNode(PostedQueue):
    promised_s: Seconds = 0.0  # the run times of tasks that are placed there, and still wait for data


class PostedLink(PostedQueue, Ends):
    bps: BitRate | None = None


class PostedCopy(Settings):
    """A piece that the task needs is at a node besides its source, or on its way there."""

    maker: str | None = None  # a parent, or none for an input
    piece: str | None = None  # none is all of that maker's
    node: str
    in_s: Seconds = 0.0


class PostedTask(Settings):
    task: str
    device: str | None = None
    age_s: Seconds = 0.0
    expected_end_s: Annotated[float, Field(ge=-LARGEST, le=LARGEST)] | None = (
        None  # from now, as the last answer had it
    )
    finished: dict[str, str] = {}  # each task's node
    unfinished: dict[str, str] = {}  # those that are placed
    finish_in_s: dict[str, Seconds] = {}  # of those, as their answers had it, less the time since
    copies: list[PostedCopy] = []
    nodes: dict[str, PostedNode] = {}
    links: list[PostedLink] = []


def place_posted(origins: Origins, graph: TaskGraph, values: dict[str, Any], dispatcher: Dispatcher) -> dict[str, Any]:
    posted, method = PostedTask.parse(values), method_of(dispatcher)
    if method.stops_at_arrivals:
        raise InputError(f"{dispatcher.source} places whole applications, and no single task; post the graph to /plan")
    state = _PostedState(origins, graph, posted)
    simulation = Simulations(
        [state.setup], method._replace(stops_at_arrivals=True, wants_features=True), keep_plans=False
    )
    simulation.advance()
    index = state.lay_into(simulation)
    simulation.stops[0] = records.RUNNING
    simulation.advance(most_tasks=1)
    if callable(dispatcher.source):
        simulation.answers[0], simulation.stops[0] = asked(dispatcher.source, "the solver", simulation), records.RUNNING
        simulation.advance(most_tasks=1)
    world = simulation.worlds[0]
    task = world.live.tasks[index]
    prospect = world.outlook.prospects[task["choice"]]
    return {
        "task": posted.task,
        "place": origins.scenario.places[task["node"]],
        "start_s": float(prospect["start_s"]),
        "finish_s": float(prospect["finish_s"]),
        "expected_end_s": float(world.live.applications[0]["expected_end_s"]),
    }


class _PostedState:
    """Now is time 0."""

    def __init__(self, origins: Origins, graph: TaskGraph, posted: PostedTask) -> None:
        self.scenario, self.topology, self.posted = origins.scenario, origins.network.topology, posted
        self.origin = self.scenario.origin
        if posted.device is not None:
            with located("device"):
                self.origin = self._only(devices_named(self.scenario, posted.device), posted.device)
        self.hosts = origins.hosts_of(self.origin).tolist()
        with located("graph"):
            template = origins.template(graph, self.origin)
        self.problem, self.options = template.problem, template.options
        self.positions = {task: position for position, task in enumerate(self.problem.ids)}
        self.links = [(self._link(link), link) for link in posted.links]
        present_bps = {ends: link.bps for ends, link in self.links if link.bps is not None}
        self.setup = Setup.of_one(origins, template, self.origin, present_bps)

    def _only(self, nodes: list[int], name: str) -> int:
        if len(nodes) != 1:
            raise (
                InputError(f"{name!r} is several nodes; name one")
                if nodes
                else unknown("node", name, self.scenario.places)
            )
        return nodes[0]

    def _node(self, name: str) -> int:
        return self.origin if name == ORIGIN_PIN else self._only(self.scenario.covered(name), name)

    def _link(self, link: PostedLink) -> tuple[int, int]:
        with located("links"):
            if getattr(link, "from") is None or link.to is None:
                raise InputError("a link has `from` and `to`")
            ends = self._node(getattr(link, "from")), self._node(link.to)
            if not self.topology.bps[ends]:
                raise InputError(f"there is no link from {getattr(link, 'from')} to {link.to}")
        return ends

    def _position(self, task: str) -> int:
        if task not in self.positions:
            raise unknown("task", task, self.problem.ids)
        return self.positions[task]

    def lay_into(self, simulation: Simulations) -> int:
        """Into a stream whose one application has just arrived. Returns the task's index."""
        index = self._position(self.posted.task)
        self._lay_tasks(simulation.worlds[0], index)
        with located("copies"):
            self._lay_copies(simulation, index)
        backlogs, core_start = simulation.worlds[0].outlook.backlogs, self.topology.core_start
        for name, posted in self.posted.nodes.items():
            with located("nodes"):
                node = self._node(name)
            cores = backlogs[core_start[node] : core_start[node + 1]]
            _lay_queue(cores, posted)
            cores["promised_s"] = posted.promised_s
        for ends, link in self.links:
            _lay_queue(backlogs[self.topology.queue[ends] :][:1], link)
        return index

    def _lay_tasks(self, world: records.World, index: int) -> None:
        posted, count, app = self.posted, len(self.problem), world.live.applications[0]
        tasks, fetches = world.live.tasks[:count], world.live.fetches[: world.status["fetches"][0]]
        for key, placed in (("unfinished", posted.unfinished), ("finished", posted.finished)):
            with located(key):
                for task, name in placed.items():
                    position, node = self._position(task), self._node(name)
                    if node not in self.hosts or self.options[position, self.hosts.index(node)]["run_s"] == np.inf:
                        raise InputError(f"task {task!r} cannot run on {name}")
                    own = tasks[position]
                    own["node"], own["choice"], own["has_finished"] = node, self.hosts.index(node), key == "finished"
        with located("finish_in_s"):
            tasks["expected_finish_s"][list(map(self._position, posted.finish_in_s))] = list(
                posted.finish_in_s.values()
            )
        is_awaited = (fetches["maker"] >= 0) & ~fetches["is_output"] & ~tasks["has_finished"][fetches["maker"]]
        tasks["unmade"] = np.bincount(fetches["task"][is_awaited], minlength=count)
        if tasks["node"][index] >= 0:
            raise InputError(f"task {posted.task!r} is already placed")
        if tasks["unmade"][index]:
            parent = self.problem.ids[fetches["maker"][is_awaited & (fetches["task"] == index)][0]]
            raise InputError(f"task {posted.task!r} is not ready: its parent {parent!r} is not among the `finished`")
        is_ready = (tasks["node"] < 0) & (tasks["unmade"] == 0)
        ready = [index, *(other for other in np.flatnonzero(is_ready).tolist() if other != index)]
        world.live.ready[: len(ready)], world.status["end_ready"] = ready, len(ready)
        app["arrival_s"], app["unplaced_s"] = -posted.age_s, tasks["least_s"][tasks["node"] < 0].sum()
        soonest_end_s = (tasks["least_s"] + tasks["after_s"])[is_ready].max()
        app["expected_end_s"] = max(posted.expected_end_s or 0.0, soonest_end_s)

    def _lay_copies(self, simulation: Simulations, index: int) -> None:
        pieces = pieces_of(self.problem.graph, self.posted.task)
        of_maker: dict[str | None, list[int]] = {}
        for at, (maker, _) in enumerate(pieces):
            of_maker.setdefault(maker, []).append(at)
        first_fetch, status = simulation.worlds[0].live.tasks[index]["first_fetch"], simulation.status[0]
        for posted in {(one.maker, one.piece, one.node): one for one in self.posted.copies}.values():
            matches = [at for at in of_maker.get(posted.maker, []) if posted.piece in (None, pieces[at][1])]
            if not matches:
                what = "an input" if posted.maker is None else f"a piece from {posted.maker!r}"
                raise InputError(
                    f"task {self.posted.task!r} does not need {what}"
                    + (f" named {posted.piece!r}" if posted.piece else "")
                )
            for at in matches:
                if status["copies"] == len(simulation.worlds[0].live.copies):
                    simulation.make_room(0)
                live = simulation.worlds[0].live
                piece, copy = live.fetches[live.fetches[first_fetch + at]["piece"]], live.copies[status["copies"]]
                copy["node"], copy["has_arrived"], copy["believed_arrival_s"] = (
                    self._node(posted.node),
                    False,
                    posted.in_s,
                )
                copy["earlier"], piece["last_copy"] = piece["last_copy"], status["copies"]
                status["copies"] += 1


def _lay_queue(backlogs: np.ndarray, posted: PostedQueue) -> None:
    """Links that share a queue may each tell of it, or only one."""
    if "wait_s" in posted.model_fields_set:
        backlogs["count"], backlogs["free_s"] = 1, posted.wait_s
    if "load" in posted.model_fields_set:
        backlogs["recent_work_s"], backlogs["recent_span_s"] = posted.load * LONG_SPAN_S, LONG_SPAN_S
