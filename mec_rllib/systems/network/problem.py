"""A graph on a network, packed for the kernels."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from mec_rllib.compiled import in_parts, threaded_map
from mec_rllib.errors import InputError, unknown
from mec_rllib.graphs.pieces import ORIGIN
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems.network.kernels import Served, run_plan, score_plans
from mec_rllib.systems.network.lanes import lanes_of
from mec_rllib.systems.network.physics import FAILURES, LATENCY_S, RENT, Application, Packed, Rules
from mec_rllib.systems.network.scenario import ORIGIN_PIN, ROLES, NetworkScenario
from mec_rllib.systems.network.topology import NONE, most_hops, network_of
from mec_rllib.systems.problem import Limit, Problem
from mec_rllib.systems.result import Activity, Decision, Outcome, Result

MAX_TASKS_TIMES_NODES = 50_000_000
DEADLINE, MAX_DELAY = Limit("deadline_s", True), Limit("max_delay_s", True)
_STEPS_WORTH_A_THREAD = 50_000


class NetworkProblem(Problem):
    scenario: NetworkScenario
    step_keys = ("start_s", "finish_s", "failed")

    def __init__(
        self,
        graph: TaskGraph,
        scenario: NetworkScenario,
        rank_by_s: np.ndarray | None = None,
        origin: int | None = None,
    ) -> None:
        """A stream packs a graph for each `origin` that it may start from."""
        if len(graph) * len(scenario.places) > MAX_TASKS_TIMES_NODES:
            raise InputError(f"{graph.name}: tasks times nodes is over the limit of {MAX_TASKS_TIMES_NODES:,}")
        self.network = network_of(scenario) if origin is None else network_of(scenario).seen_from(origin)
        self.origin = self.network.topology.origin
        run_s = _run_times_s(graph, scenario, self.network.topology.hz)
        is_known = self.network.is_host & ~np.isnan(run_s)
        super().__init__(graph, scenario, _mean(run_s, is_known) if rank_by_s is None else rank_by_s)
        self.restrict_to(self.network.is_host)
        run_s = np.where(self.allowed, run_s[self.task_order], np.inf)
        self._require_run_times(run_s)
        hosts = np.flatnonzero(self.allowed.any(0))
        self._require_routes(hosts)
        topology = self.network.topology
        hops = most_hops(topology.previous, np.append(hosts, topology.origin))
        application = self._application(run_s, hosts)
        self.packed = Packed(topology, application, _rules_of(scenario, self.origin), self.network.resource_count, hops)

    def _application(self, run_s: np.ndarray, hosts: np.ndarray) -> Application:
        pieces, order = self.graph.pieces, self.task_order
        fetch_counts = (pieces.fetch_start[1:] - pieces.fetch_start[:-1])[order]
        fetch_start = np.concatenate([[0], fetch_counts.cumsum()])
        fetches = np.arange(fetch_start[-1]) + np.repeat(pieces.fetch_start[order] - fetch_start[:-1], fetch_counts)
        return Application(
            run_s=run_s,
            hosts=hosts,
            parents=self.parents,
            children=self.children,
            fetch_start=fetch_start,
            fetched=pieces.fetched[fetches],
            maker=np.where(pieces.maker == ORIGIN, ORIGIN, np.argsort(order)[pieces.maker]),
            size_bytes=pieces.size_bytes.copy(),  # Numba would compile again for an array that is read-only
            is_shared=np.bincount(pieces.fetched, minlength=len(pieces.maker)) > 1,
            output_bytes=pieces.output_bytes[order],
            max_delay_s=self.graph.column("max_delay_s", math.inf)[order],
        )

    def _require_run_times(self, run_s: np.ndarray) -> None:
        if not np.isnan(run_s).any():
            return
        position, node = np.argwhere(np.isnan(run_s))[0]
        task, name = self.ids[position], self.scenario.places[node]
        if not np.isnan(self.graph.cycles[self.task_order[position]]):
            raise InputError(f"{self.graph.name}: task {task!r} has no seconds on {name}, and that node has no hz")
        if not self.graph.seconds:
            self.graph.require("cycles")
        raise InputError(f"{self.graph.name}: task {task!r} has no cycles, and no seconds on {name}")

    def _require_routes(self, hosts: np.ndarray) -> None:
        is_apart = (self.network.topology.previous[hosts[:, None], hosts] == NONE) & (hosts[:, None] != hosts)
        if is_apart.any():
            first, second = (self.scenario.places[node] for node in hosts[np.argwhere(is_apart)[0]])
            raise InputError(f"there is no route from {first} to {second}, since a device never relays; add a link")

    def places_named(self, pin: str, task_id: str) -> np.ndarray:
        nodes = [self.origin] if pin == ORIGIN_PIN else self.scenario.covered(pin)
        if not nodes and pin not in ROLES:
            known = [ORIGIN_PIN, *self.scenario.nodes, *self.scenario.places, *ROLES]
            raise InputError(f"{self.graph.name}: task {task_id!r}: {unknown('pin', pin, dict.fromkeys(known))}")
        return np.isin(np.arange(len(self.scenario.places)), nodes)

    def why_unreachable(self, place: int) -> str:
        node, origin = self.scenario.each_node[place], self.scenario.places[self.origin]
        if node.cores == 0:
            return "it has no cores"
        return "it is another device" if node.role == "device" else f"it has no route to and from {origin}"

    def is_in_outage(self, place: int) -> bool:
        node = self.scenario.each_node[place]
        return node.cores > 0 and node.role != "device" and not self.network.is_host[place]

    @cached_property
    def unit_cost(self) -> float:
        """Of a task of the mean run time, on a host of the mean power and rent."""
        topology, rules = self.packed.topology, self.packed.rules
        per_s = 1 - rules.phi + rules.phi * (rules.idle_w + topology.compute_w) + topology.cost_per_s
        mean_per_s = per_s[self.packed.application.hosts].mean()
        run_s = self.packed.application.run_s
        return float(_mean(run_s, self.allowed).mean() * mean_per_s) or 1.0

    def serve(self, decision: Decision) -> Served:
        return run_plan(self.packed, self.served(decision), decision.places)

    def run(self, decision: Decision) -> Outcome:
        served = self.serve(decision)
        totals = served.state.totals[-1].tolist()
        steps = {"start_s": served.start_s, "finish_s": served.finish_s, "failed": served.failed}
        return Outcome(
            served.cost, totals[LATENCY_S], served.energy_j, int(totals[FAILURES]), steps, {"rent": totals[RENT]}
        )

    def fill_scores(self, places: np.ndarray, scores: np.ndarray) -> None:
        self.require_allowed(places)
        nodes: np.ndarray = places.astype(self.place_type)
        parts = in_parts(len(places), 1 + places.size // _STEPS_WORTH_A_THREAD)
        threaded_map(lambda part: score_plans(self.packed, nodes, *part, scores), parts)

    def lanes(self, result: Result) -> dict[str, list[Activity]]:
        return lanes_of(result, self.scenario, self.network, self.serve(result.decision).state)

    def ranked_by(self, own_s: np.ndarray) -> Self:
        return type(self)(self.graph, self.scenario, own_s)

    def limits(self) -> tuple[Limit, ...]:
        applies = {DEADLINE: self.scenario.deadline_s is not None, MAX_DELAY: self._has_delay_limits}
        return tuple(limit for limit in applies if applies[limit])

    @property
    def _has_delay_limits(self) -> bool:
        return bool(self.packed.application.max_delay_s.min() < math.inf)

    def posed(self, energy_weight: float | None, limits: Sequence[Limit]) -> Self:
        changes: dict[str, float | None] = {} if DEADLINE in limits else {"deadline_s": None}
        if energy_weight is not None:
            changes["phi"] = energy_weight
        posed, application = copy.copy(self), self.packed.application
        if MAX_DELAY not in limits:
            application = application._replace(max_delay_s=np.full(len(self), math.inf))
        posed.scenario = self.scenario.model_copy(update=changes)
        posed.packed = self.packed._replace(application=application, rules=_rules_of(posed.scenario, self.origin))
        vars(posed).pop("unit_cost", None)
        return posed

    def fingerprint(self) -> bytes:
        application = self.packed.application
        return application.run_s.min(1).tobytes() + application.size_bytes.tobytes()


def _rules_of(scenario: NetworkScenario, origin: int) -> Rules:
    deadline_s = math.inf if scenario.deadline_s is None else scenario.deadline_s
    return Rules(scenario.phi, scenario.omega, deadline_s, scenario.each_node[origin].idle_w)


def _run_times_s(graph: TaskGraph, scenario: NetworkScenario, hz: np.ndarray) -> np.ndarray:
    """(tasks, nodes), in the graph's order. NaN where it is not known."""
    run_s = graph.cycles[:, None] / hz
    for name in scenario.most_particular_last(graph.seconds):
        nodes, measured_s = scenario.covered(name), graph.seconds[name][:, None]
        run_s[:, nodes] = np.where(np.isnan(measured_s), run_s[:, nodes], measured_s)
    return run_s


def _mean(values: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    """Of each row, and 0 where nothing is counted."""
    return values.sum(1, where=is_counted) / np.maximum(is_counted.sum(1), 1)
