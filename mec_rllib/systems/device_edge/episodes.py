"""Device-edge plans made one task at a time, many side by side."""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems import spaces
from mec_rllib.systems.device_edge import features
from mec_rllib.systems.device_edge.bound import extend_path, lower_bound
from mec_rllib.systems.device_edge.decision import PLACES, DeviceEdgeDecision
from mec_rllib.systems.device_edge.features import PARENTS_LEFT, READY_S, RELEASED_S, units_of
from mec_rllib.systems.device_edge.kernels import Packed
from mec_rllib.systems.device_edge.physics import (
    JUST_ENOUGH,
    STATE_SIZE,
    charge_steps,
    cost_of,
    initial_state,
    load_state,
    rules_of,
    step,
    store_state,
    task_at,
)
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario
from mec_rllib.systems.episodes import SQUASH_LIMIT, GraphView, StackedEpisodes, once_per_problem

OBSERVATION_SIZE = len(features.FEATURES) + len(features.CONTROLS)
PLACE, CHARGING = range(2)  # the parts of an action
_TASK_FEATURE_COUNT = len(features.TASK_FEATURES)
_PATH_S = STATE_SIZE


class Slots(NamedTuple):
    """The shapes are one slot's."""

    tasks: np.ndarray  # (tasks, Task)
    child_start: np.ndarray  # (tasks + 1)
    children: np.ndarray  # (dependencies)
    outlook: np.ndarray  # (tasks + 1, columns)
    rules: np.ndarray  # (Rules)
    units: np.ndarray  # (Units)
    task_features: np.ndarray  # (tasks, TaskFeatures)
    state: np.ndarray  # (State, then the bound's longest path)
    waits: np.ndarray  # (tasks, 3): READY_S, RELEASED_S and PARENTS_LEFT
    places: np.ndarray  # (tasks)
    charge_steps: np.ndarray  # (tasks)


class DeviceEdgeEpisodes(StackedEpisodes[Slots]):
    """One application, a task a step, in rank order.

    Observation: `FEATURES`, then `CONTROLS`, of `features.py`.
    Action: (place, charging). The place is 0 for local and 1 for edge, and a pin or an outage overrides it. Charging
        is in hundredths of a second.
    Reward: -(phi x energy used + (1 - phi) x latency added + omega x failed).
    Info: `unpaid_bound` is a lower bound on the cost still to come, for shaping the reward.
    """

    task_feature_names = features.TASK_FEATURES
    keeps_history = True

    @staticmethod
    @once_per_problem
    def start(problem: DeviceEdgeProblem) -> Slots:
        packed, units = problem.packed, np.array(problem.units)
        waits = np.zeros((len(problem), 3))
        waits[:, PARENTS_LEFT] = packed.parents.start[1:] - packed.parents.start[:-1]
        return Slots(
            tasks=packed.tasks,
            child_start=packed.children.start,
            children=packed.children.tasks,
            outlook=packed.outlook,
            rules=packed.rules,
            units=units,
            task_features=features.task_features(packed, units),
            state=_first_state(packed.rules),
            waits=waits,
            places=np.zeros(len(problem), np.int8),
            charge_steps=np.zeros(len(problem), np.int64),
        )

    @staticmethod
    @once_per_problem
    def view(problem: DeviceEdgeProblem) -> GraphView:
        """The sizes are cycles, upload_bytes, download_bytes and max_delay_s, which is 0 where there is none."""
        graph, task_features = problem.graph, DeviceEdgeEpisodes.start(problem).task_features
        sizes = np.array([graph.cycles, graph.upload_bytes, graph.download_bytes, graph.column("max_delay_s", 0)])
        settings = np.array([problem.rules.phi])
        return GraphView(task_features, problem.parents, problem.children, sizes.T[problem.task_order], settings)

    @staticmethod
    def observation_space(scenario: DeviceEdgeScenario, most_tasks: int | None) -> spaces.Box:
        high = np.full(OBSERVATION_SIZE, SQUASH_LIMIT, np.float32)
        high[len(features.FEATURES) :] = 1e30
        return spaces.Box(-high, high)

    @staticmethod
    def action_space(scenario: DeviceEdgeScenario, most_tasks: int | None) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete([len(PLACES), scenario.max_charge_steps + 1])

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        observations, unpaid = _observe(self.counts, self.placed, self.slots)
        return observations, {"unpaid_bound": unpaid}

    def step(self, actions: np.ndarray) -> np.ndarray:
        return _advance(actions, self.counts, self.placed, self.slots)

    def actions_for(self, places: np.ndarray) -> np.ndarray:
        actions = np.full((len(places), 2), JUST_ENOUGH)
        actions[:, PLACE] = places
        return actions

    def actions_taken(self, slots: np.ndarray, tasks: np.ndarray) -> np.ndarray:
        return np.column_stack([self.slots.places[slots, tasks], self.slots.charge_steps[slots, tasks]])

    def decision(self, slot: int) -> DeviceEdgeDecision:
        count = len(self.problems[slot])
        places, steps = self.slots.places[slot, :count], self.slots.charge_steps[slot, :count]
        return DeviceEdgeDecision(places.copy(), charge_steps=steps.copy())


@kernel
def _first_state(rules: np.ndarray) -> np.ndarray:
    state = np.zeros(STATE_SIZE + 1)
    store_state(state, 0, 1, initial_state(rules_of(rules)))
    return state


@inlined
def _packed(slots: Slots, slot: int, count: int) -> Packed:
    children = Neighbours(slots.child_start[slot], slots.children[slot])
    unused_parents = children  # what the parents impose is in `waits`
    return Packed(slots.tasks[slot, :count], unused_parents, children, slots.outlook[slot], slots.rules[slot])


@kernel
def _observe(counts: np.ndarray, placed: np.ndarray, slots: Slots) -> tuple[np.ndarray, np.ndarray]:
    """The observations, and how far each lower bound lies above the weighted energy and latency so far."""
    observations, unpaid = np.zeros((len(counts), OBSERVATION_SIZE), np.float32), np.zeros(len(counts))
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, state = _packed(slots, slot, counts[slot]), load_state(slots.state[slot], 0, 1)
        rules, path_s, row = rules_of(packed.rules), slots.state[slot, _PATH_S], observations[slot]
        for column in range(_TASK_FEATURE_COUNT):
            row[column] = slots.task_features[slot, at, column]
        features.live_features(packed, at, state, path_s, slots.waits[slot], units_of(slots.units[slot]), row)
        paid = cost_of(state, rules) - rules.omega * state.failures
        unpaid[slot] = lower_bound(state, path_s, packed.outlook, at, rules) - paid
    return observations, unpaid


@kernel
def _advance(actions: np.ndarray, counts: np.ndarray, placed: np.ndarray, slots: Slots) -> np.ndarray:
    rewards = np.zeros(len(counts))
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, waits = _packed(slots, slot, counts[slot]), slots.waits[slot]
        rules, task, before = rules_of(packed.rules), task_at(packed.tasks, at), load_state(slots.state[slot], 0, 1)
        remote = task.may_offload > 0 and (actions[slot, PLACE] > 0 or task.may_run_locally == 0)
        steps = min(float(actions[slot, CHARGING]), rules.max_charge_steps)  # `vary` may give this slot a lower limit
        if steps == JUST_ENOUGH:
            steps = charge_steps(before, task, remote, 0.0, rules)
        state, times = step(before, task, remote, steps, waits[at, READY_S], waits[at, RELEASED_S], rules)
        for edge in range(packed.children.start[at], packed.children.start[at + 1]):
            child = packed.children.tasks[edge]
            waits[child, READY_S] = max(waits[child, READY_S], times.finish_s)
            waits[child, RELEASED_S] = max(waits[child, RELEASED_S], times.release_s)
            waits[child, PARENTS_LEFT] -= 1
        store_state(slots.state[slot], 0, 1, state)
        slots.state[slot, _PATH_S] = extend_path(slots.state[slot, _PATH_S], times, packed.outlook, at)
        slots.places[slot, at], slots.charge_steps[slot, at] = remote, steps
        rewards[slot] = cost_of(before, rules) - cost_of(state, rules)
        placed[slot] += 1
    return rewards
