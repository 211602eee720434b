"""A service under a UAV scenario and one draw of its rates, packed for the kernels."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.settings import LARGEST
from mec_rllib.systems.plans import step_numbers
from mec_rllib.systems.problem import Limit, Problem
from mec_rllib.systems.result import Activity, Outcome, Result, Step
from mec_rllib.systems.uav import physics
from mec_rllib.systems.uav.channel import rates_by_id
from mec_rllib.systems.uav.decision import EDGE, LOCAL, PLACES, UavDecision
from mec_rllib.systems.uav.physics import CYCLES, IDLE_W, LOCAL_S, MAY_OFFLOAD, MAY_RUN_LOCALLY, SEND_S, WEIGHT, Packed
from mec_rllib.systems.uav.scenario import UavScenario

_LIMITS = (Limit("delay_limit_s", True), Limit("energy_limit_j", False))


class UavProblem(Problem):
    scenario: UavScenario
    step_keys = ("rate_bps", "edge_hz", "start_s", "finish_s")
    place_type = np.int8

    def __init__(self, graph: TaskGraph, scenario: UavScenario, rates_bps: np.ndarray) -> None:
        """`rates_bps` follows `graph.ids`."""
        graph.require("cycles", "upload_bytes")
        super().__init__(graph, scenario)
        tasks = np.zeros((len(graph), physics.TASK_COLUMNS))
        tasks[:, LOCAL_S] = graph.cycles / graph.column("device_hz", scenario.device_hz)
        tasks[:, CYCLES] = graph.cycles
        tasks[:, IDLE_W] = graph.column("idle_w", scenario.idle_w)
        tasks[:, WEIGHT] = np.sqrt(graph.cycles) if scenario.allocation == "sqrt" else graph.cycles > 0
        self.packed = Packed(tasks[self.task_order], self.parents, _rules_of(scenario))
        self._set_rates(rates_bps)

    def at_rates(self, rates_bps: np.ndarray) -> Self:
        problem = copy.copy(self)
        problem._set_rates(rates_bps)
        return problem

    def _set_rates(self, rates_bps: np.ndarray) -> None:
        self.rates_bps = rates_bps[self.task_order]
        is_reachable = np.ones((len(self), len(PLACES)), bool)
        is_reachable[:, EDGE] = self.rates_bps > 0
        self.restrict_to(is_reachable)
        tasks = self.packed.tasks.copy()
        bits = 8 * self.graph.upload_bytes[self.task_order]
        tasks[:, SEND_S] = bits / np.where(is_reachable[:, EDGE], np.maximum(self.rates_bps, 1e-30), np.inf)
        tasks[:, MAY_RUN_LOCALLY], tasks[:, MAY_OFFLOAD] = self.allowed[:, LOCAL], self.allowed[:, EDGE]
        self.packed = self.packed._replace(tasks=tasks)

    @property
    def cycles(self) -> np.ndarray:
        return self.packed.tasks[:, CYCLES]

    def run(self, decision: UavDecision) -> Outcome:
        totals, shares_hz, (start_s, finish_s) = run_decision(self.packed, decision)
        steps = {"rate_bps": self.rates_bps, "edge_hz": shares_hz, "start_s": start_s, "finish_s": finish_s}
        if decision.order is not None:
            steps = {key: values[decision.order] for key, values in steps.items()}
        return Outcome(*totals, steps)

    def fill_scores(self, places: np.ndarray, scores: np.ndarray) -> None:
        self.require_allowed(places)
        physics.score_plans(self.packed, places.astype(np.int8), scores)

    def lanes(self, result: Result) -> dict[str, list[Activity]]:
        """Each task has its own device, and its own share of the UAV."""
        return {
            self.graph.display_name(step["id"]): [
                Activity(step["start_s"], step["finish_s"], step["id"], step["place"])
            ]
            for step in result.plan
        }

    def decision(self, places: Any) -> UavDecision:
        return UavDecision(self.honouring_pins(places))

    def read_steps(self, steps: list[Step], places: np.ndarray, order: np.ndarray) -> tuple[Self, UavDecision]:
        given_bps, rates_bps = step_numbers(steps, "rate_bps", "bit/s"), np.empty(len(self))
        rates_bps[self.task_order] = np.where(np.isnan(given_bps), self.rates_bps, given_bps)
        shares_hz = np.where(places, step_numbers(steps, "edge_hz", "Hz"), 0)
        has_shares = not np.isnan(shares_hz[places * self.cycles > 0]).all()
        return self.at_rates(rates_bps), UavDecision(
            places, order, edge_hz=np.nan_to_num(shares_hz) if has_shares else None
        )

    def require_legal(self, decision: UavDecision) -> None:
        super().require_legal(decision)
        shares_hz = decision.edge_hz
        if shares_hz is None:
            return
        if shares_hz.shape != (len(self),) or not shares_hz.min() >= 0:
            raise InputError("each task's edge_hz must be 0 or more")
        if (starved := (decision.places * self.cycles > 0) & (shares_hz == 0)).any():
            raise InputError(f"task {self.ids[starved.argmax()]!r} is offloaded with no edge_hz; give all or none")
        if shares_hz.sum() > self.scenario.edge_hz * (1 + 1e-9):
            raise InputError(f"the shares sum to {shares_hz.sum():g} Hz, over edge_hz ({self.scenario.edge_hz:g})")

    def under(self, scenario: UavScenario) -> Self:
        return type(self)(self.graph, scenario, self.rates_bps[np.argsort(self.task_order)])

    def adopted(self, decision: UavDecision, made_for: Self) -> UavDecision:
        decision = super().adopted(decision, made_for)
        if decision.edge_hz is None:
            return decision
        return replace(decision, edge_hz=decision.edge_hz * (self.scenario.edge_hz / made_for.scenario.edge_hz))

    def limits(self) -> tuple[Limit, ...]:
        return _LIMITS

    def posed(self, energy_weight: float | None, limits: Sequence[Limit]) -> Self:
        changes = {limit.name: LARGEST for limit in _LIMITS if limit not in limits}
        if energy_weight is not None:
            changes["alpha"] = 1 - energy_weight
        posed = copy.copy(self)
        posed.scenario = self.scenario.model_copy(update=changes)
        posed.packed = self.packed._replace(rules=_rules_of(posed.scenario))
        return posed

    def fingerprint(self) -> bytes:
        return self.packed.tasks.tobytes()

    def scenario_as_drawn(self) -> UavScenario:
        return self.scenario.changed(rates_bps=dict(zip(self.ids, self.rates_bps.tolist(), strict=True)))

    def has_rates_of(self, other: Self) -> bool:
        return np.allclose(self.rates_bps, other.rates_bps)

    def with_task_rates(self, rates_bps: Mapping[str, float]) -> Self:
        return self.at_rates(rates_by_id(self.graph, rates_bps))


def run_decision(packed: Packed, decision: UavDecision) -> tuple[physics.Totals, np.ndarray, np.ndarray]:
    """Also each task's share of the edge CPU, and two rows for its start and its finish."""
    shares_hz, times_s = decision.edge_hz, np.empty((2, len(packed.tasks)))
    if shares_hz is None:
        shares_hz = np.empty(len(packed.tasks))
        physics.allocate(packed, decision.places, shares_hz)
    return physics.run_plan(packed, decision.places, shares_hz, times_s), shares_hz, times_s


def _rules_of(scenario: UavScenario) -> np.ndarray:
    return np.array([getattr(scenario, key) for key in physics.RULES], float)
