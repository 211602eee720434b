"""Device-edge plans made one task at a time, many side by side."""

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.base import Decision
from mec_rllib.systems.device_edge import features
from mec_rllib.systems.device_edge.bound import extend_path, lower_bound
from mec_rllib.systems.device_edge.features import PARENTS_LEFT, READY_S, RELEASED_S
from mec_rllib.systems.device_edge.kernels import Packed
from mec_rllib.systems.device_edge.physics import (
    STATE_SIZE,
    cost_of,
    initial_state,
    load_state,
    rules_of,
    step,
    store_state,
    task_at,
)
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem
from mec_rllib.systems.slots import Episodes, once_per_problem

OBSERVATION_SIZE = len(features.FEATURES) + len(features.CONTROLS)
_TASK_FEATURE_COUNT = len(features.TASK_FEATURES)
_PATH_S = STATE_SIZE  # a slot's state is the State, then the bound's longest path


def task_features(problem: DeviceEdgeProblem) -> np.ndarray:
    return _start_arrays(problem)[-1]


@once_per_problem
def _start_arrays(problem: DeviceEdgeProblem) -> tuple[np.ndarray, ...]:
    packed, units = problem.packed, features.typical_task(problem.packed)
    waits = np.zeros((len(problem), 3))
    waits[:, PARENTS_LEFT] = np.diff(packed.parents.start)
    return (
        packed.tasks, *packed.children, packed.outlook, packed.rules, _first_state(packed.rules), waits,
        np.zeros((len(problem), 2), np.int64), units, features.task_features(packed, units),
    )  # fmt: skip


class DeviceEdgeEpisodes(Episodes):
    def start_arrays(self, problem: DeviceEdgeProblem) -> tuple[np.ndarray, ...]:
        return _start_arrays(problem)

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        observations, unpaid = _observe(self.counts, self.placed, *self.arrays)
        return observations, {"unpaid_bound": unpaid}

    def step(self, actions: np.ndarray) -> np.ndarray:
        return _advance(actions, self.counts, self.placed, *self.arrays[:8])

    def decisions(self) -> list[Decision]:
        return [
            Decision(taken[:count, 0].astype(np.int8), charge_steps=taken[:count, 1].copy())
            for taken, count in zip(self.arrays[7], self.counts, strict=True)
        ]


@kernel
def _first_state(rules: np.ndarray) -> np.ndarray:
    state = np.zeros(STATE_SIZE + 1)
    store_state(state, 0, 1, initial_state(rules_of(rules)))
    return state


@inlined
def _packed(slot: int, count: int, arrays: tuple) -> Packed:
    tasks, child_start, children, outlook, rules = arrays
    links = Neighbours(child_start[slot], children[slot])
    return Packed(tasks[slot, :count], links, links, outlook[slot], rules[slot])  # parents are in `waits`


@kernel
def _observe(counts: np.ndarray, placed: np.ndarray, *arrays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The observations, and how far each lower bound lies above the weighted energy and latency so far."""
    states, waits, _, units, own_features = arrays[5:]
    observations, unpaid = np.zeros((len(counts), OBSERVATION_SIZE), np.float32), np.zeros(len(counts))
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, state = _packed(slot, counts[slot], arrays[:5]), load_state(states[slot], 0, 1)
        rules, path_s, row = rules_of(packed.rules), states[slot, _PATH_S], observations[slot]
        for column in range(_TASK_FEATURE_COUNT):
            row[column] = own_features[slot, at, column]
        features.live_features(packed, at, state, path_s, waits[slot], units[slot], row)
        paid = cost_of(state, rules) - rules.omega * state.failures
        unpaid[slot] = lower_bound(state, path_s, packed.outlook, at, rules) - paid
    return observations, unpaid


@kernel
def _advance(actions: np.ndarray, counts: np.ndarray, placed: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
    states, waits, taken = arrays[5:]
    rewards = np.zeros(len(counts))
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, before, wait = (
            _packed(slot, counts[slot], arrays[:5]),
            load_state(states[slot], 0, 1),
            waits[slot],
        )
        rules, task = rules_of(packed.rules), task_at(packed.tasks, at)
        remote = task.may_offload > 0 and (actions[slot, 0] > 0 or task.may_run_locally == 0)
        steps = min(float(actions[slot, 1]), rules.max_charge_steps)
        state, times = step(before, task, remote, steps, wait[at, READY_S], wait[at, RELEASED_S], rules)
        for edge in range(packed.children.start[at], packed.children.start[at + 1]):
            child = packed.children.tasks[edge]
            wait[child, READY_S] = max(wait[child, READY_S], times.finish_s)
            wait[child, RELEASED_S] = max(wait[child, RELEASED_S], times.release_s)
            wait[child, PARENTS_LEFT] -= 1
        store_state(states[slot], 0, 1, state)
        states[slot, _PATH_S] = extend_path(states[slot, _PATH_S], times, packed.outlook, at)
        taken[slot, at, 0], taken[slot, at, 1] = remote, steps
        rewards[slot] = cost_of(before, rules) - cost_of(state, rules)
        placed[slot] += 1
    return rewards
