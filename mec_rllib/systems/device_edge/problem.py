"""A graph under a device-edge scenario, packed for the kernels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from mec_rllib.compiled import in_parts, threaded_map
from mec_rllib.errors import InputError
from mec_rllib.graphs.task_graph import SIZES, TaskGraph
from mec_rllib.inputs.settings import LARGEST
from mec_rllib.systems.device_edge.bound import MOST_J, make_outlook
from mec_rllib.systems.device_edge.decision import EDGE, LOCAL, DeviceEdgeDecision
from mec_rllib.systems.device_edge.features import Units, typical_task
from mec_rllib.systems.device_edge.kernels import Packed, Timeline, run_plan
from mec_rllib.systems.device_edge.lanes import battery_gauge, lanes_of
from mec_rllib.systems.device_edge.physics import CHARGE_STEP_S, JUST_ENOUGH, State, Task
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario
from mec_rllib.systems.device_edge.scoring import score_plans
from mec_rllib.systems.plans import step_numbers
from mec_rllib.systems.problem import Limit, Problem
from mec_rllib.systems.result import Activity, Gauge, Outcome, Result, Step

DEADLINE, MAX_DELAY, BATTERY = Limit("deadline_s", True), Limit("max_delay_s", True), Limit("battery_j", False)
_STEPS_WORTH_A_THREAD = 200_000


class TaskCosts(NamedTuple):
    """The first columns of a Task: those that the scenario decides."""

    local_s: np.ndarray
    upload_s: np.ndarray
    vm_s: np.ndarray
    download_s: np.ndarray
    local_j: np.ndarray
    edge_j: np.ndarray


def task_costs(
    cycles: np.ndarray, upload_bytes: np.ndarray, download_bytes: np.ndarray, scenario: DeviceEdgeScenario
) -> TaskCosts:
    upload_s = 8 * upload_bytes / (scenario.uplink_bps if scenario.link_is_up else math.inf)
    download_s = 8 * download_bytes / (scenario.downlink_bps if scenario.link_is_up else math.inf)
    return TaskCosts(
        local_s=cycles / scenario.device_hz,
        upload_s=upload_s,
        vm_s=cycles * scenario.vms / scenario.edge_hz,
        download_s=download_s,
        local_j=scenario.joules_per_cycle * cycles,
        edge_j=scenario.upload_w * upload_s + scenario.download_w * download_s,
    )


def _own_times_s(costs: TaskCosts, scenario: DeviceEdgeScenario) -> np.ndarray:
    own_s = costs.upload_s + costs.vm_s + costs.download_s if scenario.link_is_up else costs.local_s
    return np.minimum(own_s, costs.local_s) if scenario.timing == "mrlco" else own_s


class DeviceEdgeProblem(Problem):
    scenario: DeviceEdgeScenario
    step_keys = ("charge_s", "start_s", "finish_s", "failed")
    place_type = np.int8

    def __init__(self, graph: TaskGraph, scenario: DeviceEdgeScenario, rank_by_s: np.ndarray | None = None) -> None:
        graph.require(*SIZES)
        costs = task_costs(graph.cycles, graph.upload_bytes, graph.download_bytes, scenario)
        super().__init__(graph, scenario, _own_times_s(costs, scenario) if rank_by_s is None else rank_by_s)
        if not scenario.link_is_up:
            self.restrict_to(np.array([True, False]))

        order = self.task_order
        columns = Task(
            **{name: values[order] for name, values in costs._asdict().items()},
            max_delay_s=graph.column("max_delay_s", math.inf)[order],
            is_entry=self.parents.start[1:] == self.parents.start[:-1],
            may_run_locally=self.allowed[:, LOCAL],
            may_offload=self.allowed[:, EDGE],
        )
        self.rules = scenario.rules()
        tasks, rules = np.array(columns).T.copy(), np.array(self.rules)
        self.packed = Packed(tasks, self.parents, self.children, make_outlook(tasks, self.children, rules), rules)

    @property
    def tasks(self) -> Task[np.ndarray]:
        """By position."""
        return Task(*self.packed.tasks.T)

    @cached_property
    def units(self) -> Units:
        return typical_task(self.packed)

    @property
    def unit_cost(self) -> float:
        return self.units.cost

    @cached_property
    def charging_matters(self) -> bool:
        can_charge = self.rules.harvest_w > 0 and self.rules.max_charge_steps > 0
        return can_charge and BATTERY in self.limits()

    def run(self, decision: DeviceEdgeDecision) -> Outcome:
        state, cost, timeline = self._run(decision)
        steps = {
            "charge_s": timeline.charge_s,
            "start_s": timeline.start_s,
            "finish_s": timeline.finish_s,
            "failed": timeline.failed > 0,
        }
        totals = {"battery_j": state.battery_j, "compute_w": self.scenario.joules_per_cycle * self.scenario.device_hz}
        return Outcome(cost, state.latency_s, state.energy_j, int(state.failures), steps, totals)

    def timeline(self, decision: Any) -> Timeline:
        self.require_legal(decision)
        return self._run(decision)[2]

    def _run(self, decision: DeviceEdgeDecision) -> tuple[State, float, Timeline]:
        steps = np.full(len(self), JUST_ENOUGH) if decision.charge_steps is None else decision.charge_steps
        state, cost, timeline = run_plan(self.packed, self.served(decision), decision.places, steps)
        return state, cost, Timeline(*timeline)

    def fill_scores(self, places: np.ndarray, scores: np.ndarray) -> None:
        can_fail, parts = bool(self.limits()), in_parts(len(places), 1 + places.size // _STEPS_WORTH_A_THREAD)
        if not all(threaded_map(lambda part: score_plans(self.packed, can_fail, places, *part, scores), parts)):
            self.require_allowed(places)

    def lanes(self, result: Result) -> dict[str, list[Activity]]:
        order = self.served(result.decision)
        return lanes_of(result, self.timeline(result.decision), self.tasks.vm_s[order], self.tasks.download_s[order])

    def gauge(self, result: Result) -> Gauge:
        return battery_gauge(self.timeline(result.decision), self.rules)

    def decision(self, places: Any) -> DeviceEdgeDecision:
        return DeviceEdgeDecision(self.honouring_pins(places))

    def read_steps(self, steps: list[Step], places: np.ndarray, order: np.ndarray) -> tuple[Self, DeviceEdgeDecision]:
        given = step_numbers(steps, "charge_s", "s") / CHARGE_STEP_S
        whole = np.round(given)
        if (bad := (np.abs(given - whole) > 1e-6) | (whole > self.rules.max_charge_steps)).any():
            raise self._bad_charging(int(bad.argmax()))
        charge_steps = np.nan_to_num(whole, nan=JUST_ENOUGH).astype(np.int64)
        return self, DeviceEdgeDecision(places, order, charge_steps=charge_steps)

    def require_legal(self, decision: DeviceEdgeDecision) -> None:
        super().require_legal(decision)
        steps = decision.charge_steps
        if steps is None:
            return
        if steps.shape != (len(self),):
            raise InputError("the plan must give every task its charging")
        if (bad := (steps < JUST_ENOUGH) | (steps > self.rules.max_charge_steps)).any():
            raise self._bad_charging(int(bad.argmax()))

    def _bad_charging(self, position: int) -> InputError:
        return InputError(
            f"task {self.ids[position]!r}: charge_s must be whole hundredths of a second, "
            f"at most {self.scenario.max_charge_s:g}"
        )

    def ranked_by(self, own_s: np.ndarray) -> Self:
        return type(self)(self.graph, self.scenario, own_s)

    def adopted(self, decision: DeviceEdgeDecision, made_for: Self) -> DeviceEdgeDecision:
        decision = super().adopted(decision, made_for)
        if decision.charge_steps is None:
            return decision
        return replace(decision, charge_steps=np.minimum(decision.charge_steps, self.scenario.max_charge_steps))

    def limits(self) -> tuple[Limit, ...]:
        applies = {
            DEADLINE: self.rules.deadline_s < math.inf,
            MAX_DELAY: "max_delay_s" in self.graph.columns,
            BATTERY: self.packed.outlook[0, MOST_J] > self.rules.battery_j,
        }
        return tuple(limit for limit in applies if applies[limit])

    def posed(self, energy_weight: float | None, limits: Sequence[Limit]) -> Self:
        graph, changes = self.graph, dict[str, float | None]()
        if energy_weight is not None:
            changes["phi"] = energy_weight
        if DEADLINE not in limits:
            changes["deadline_s"] = None
        if BATTERY not in limits:
            changes["battery_j"] = changes["battery_capacity_j"] = LARGEST
        if MAX_DELAY not in limits:
            graph = replace(graph, columns={})
        return type(self)(graph, self.scenario.model_copy(update=changes))

    def fingerprint(self) -> bytes:
        tasks = self.packed.tasks.copy()
        tasks[:, Task._fields.index("max_delay_s")] = np.inf
        return tasks.tobytes()
