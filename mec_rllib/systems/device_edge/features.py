"""What a policy sees: each task's own features, and the live state when its turn comes.

Times are divided by a typical task's time and costs by its cost, so that features are near 1 in any graph.
"""

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.systems.device_edge.bound import (
    LEAST_J,
    LOAD,
    PATH_S,
    TAIL_S,
    bound_parts,
    extend_path,
    owed_steps,
)
from mec_rllib.systems.device_edge.kernels import Packed
from mec_rllib.systems.device_edge.physics import (
    CHARGE_STEP_S,
    Rules,
    State,
    charge_steps,
    larger,
    rules_of,
    smaller,
    step,
    steps_to_gain,
    task_at,
)
from mec_rllib.systems.slots import squash

UPCOMING = 4  # how many of the next tasks are in view
_PLACES = ("local", "edge")

TASK_FEATURES = (
    "local_time", "upload_time", "vm_time", "download_time", "edge_time", "local_over_edge_time",
    "local_over_upload_time", "local_energy_cost", "edge_energy_cost", "extra_energy_cost", "tail_time",
    "slack_time", "chain_time", "load_over_path_cost", "max_delay_time",
    "log_local_over_upload", "parents", "children", "is_entry", "may_run_locally", "may_offload",
    "tasks_left", "latency_weight", "mrlco_timing",
)  # fmt: skip
LIVE_FEATURES = (
    "cpu_time", "up_time", "vm_time", "down_time", "charger_time", "ready_time", "released_time",
    "owed_charging_time", "deadline_time", "battery_in_tasks", "headroom_in_tasks",
    *(
        f"{place}_{name}"
        for place in _PLACES
        for name in ("finish_time", "idle_time", "charging_time", "fails", "bound_rise_cost",
                     "bound_path_cost", "bound_load_cost")
    ),
    "bound_gain_cost",
    *(
        f"next{ahead}_{name}"
        for ahead in range(1, UPCOMING + 1)
        for name in ("ready_time", "released_time", "is_child", "is_free", "local_time", "upload_time")
    ),
)  # fmt: skip
# Not scaled or squashed: what turns a network's outputs into an action.
CONTROLS = (
    "local_allowed", "edge_allowed", "local_enough_steps", "edge_enough_steps", "local_spare_steps",
    "edge_spare_steps", "max_charge_steps", "battery_share", "unit_cost",
)  # fmt: skip
FEATURES = TASK_FEATURES + LIVE_FEATURES
_LIVE, _CONTROL = len(TASK_FEATURES), len(FEATURES)
# The columns of `waits`: what the parents placed so far impose on each task.
READY_S, RELEASED_S, PARENTS_LEFT = range(3)


@kernel
def typical_task(packed: Packed) -> np.ndarray:
    """The units of time, energy and cost."""
    rules, time_s = rules_of(packed.rules), 0.0
    for at in range(len(packed.tasks)):
        task = task_at(packed.tasks, at)
        edge_s = task.upload_s + task.vm_s + task.download_s
        time_s += min(task.local_s, edge_s) if task.may_offload else task.local_s
    time_s = time_s / len(packed.tasks) or 1.0
    energy_j = packed.outlook[0, LEAST_J] / len(packed.tasks) or time_s
    return np.array([time_s, energy_j, (1 - rules.phi) * time_s + rules.phi * energy_j])


@kernel
def task_features(packed: Packed, units: np.ndarray) -> np.ndarray:
    rules, count, outlook, parents = rules_of(packed.rules), len(packed.tasks), packed.outlook, packed.parents
    unit_s, unit_cost = units[0], units[2]
    features, head_s = np.empty((count, len(TASK_FEATURES)), np.float32), np.zeros(count)
    for at in range(count):
        task = task_at(packed.tasks, at)
        edge_s = task.upload_s + task.vm_s + task.download_s
        for parent in parents.tasks[parents.start[at] : parents.start[at + 1]]:
            head_s[at] = max(head_s[at], head_s[parent])
        head_s[at] += min(task.local_s, task.upload_s if rules.mrlco_timing else edge_s)
        path = rules.phi * outlook[at, LEAST_J] + (1 - rules.phi) * outlook[at, PATH_S]
        per_j = rules.phi / unit_cost
        row = (
            task.local_s / unit_s, task.upload_s / unit_s, task.vm_s / unit_s, task.download_s / unit_s,
            edge_s / unit_s, (task.local_s - edge_s) / unit_s, (task.local_s - task.upload_s) / unit_s,
            task.local_j * per_j, task.edge_j * per_j, 4 * (task.edge_j - task.local_j) * per_j,
            outlook[at, TAIL_S] / unit_s / 2,
            (outlook[0, PATH_S] - head_s[at] - outlook[at, TAIL_S]) / unit_s,
            (outlook[at, PATH_S] - outlook[at, TAIL_S]) / unit_s,
            (outlook[at, LOAD:].max() - path) / unit_cost,
            1 / (1 + task.max_delay_s / unit_s),
            np.log((task.local_s + unit_s / 100) / (task.upload_s + unit_s / 100)),
            (parents.start[at + 1] - parents.start[at]) / 3,
            (packed.children.start[at + 1] - packed.children.start[at]) / 3,
            task.is_entry, task.may_run_locally, task.may_offload, (count - at) / 8,
            (1 - rules.phi) * unit_s / unit_cost, rules.mrlco_timing,
        )  # fmt: skip
        for column, value in enumerate(row):
            features[at, column] = squash(value)
    return features


@inlined
def _put(row: np.ndarray, column: int, values: tuple) -> int:
    for value in values:
        row[column] = squash(value)
        column += 1
    return column


@kernel
def live_features(
    packed: Packed,
    at: int,
    state: State,
    path_s: float,
    waits: np.ndarray,
    units: np.ndarray,
    row: np.ndarray,
) -> None:
    """Fill `row`, after the task's own features, for the task at position `at`."""
    rules, task, outlook = rules_of(packed.rules), task_at(packed.tasks, at), packed.outlook
    per_s, per_j, per_cost = 1 / units[0], 1 / units[1], 1 / units[2]
    now_s, ready_s, released_s = state.latency_s, waits[at, READY_S], waits[at, RELEASED_S]
    owed = owed_steps(state, outlook, at, rules)
    column = _put(row, _LIVE, (
        (state.cpu_s - now_s) * per_s, (state.up_s - now_s) * per_s, (state.vm_s - now_s) * per_s,
        (state.down_s - now_s) * per_s, (state.charger_s - now_s) * per_s if owed else 0.0,
        (ready_s - now_s) * per_s, (released_s - now_s) * per_s, owed * CHARGE_STEP_S * per_s,
        1 / (1 + larger(rules.deadline_s - now_s, 0.0) * per_s),
        state.battery_j * per_j / 2 if owed else 0.0,
        (rules.battery_capacity_j - state.battery_j) * per_j / 4 if owed else 0.0,
    ))  # fmt: skip
    path, load = bound_parts(state, path_s, outlook, at, rules)
    bound, gain = larger(path, load), 0.0
    for place in range(2):
        remote = place == 1
        enough = charge_steps(state, task, remote, 0.0, rules)
        after, times = step(state, task, remote, enough, ready_s, released_s, rules)
        path, load = bound_parts(after, extend_path(path_s, times, outlook, at), outlook, at + 1, rules)
        rise = (larger(path, load) - bound) * per_cost
        gain += -rise if remote else rise
        column = _put(row, column, (
            (times.finish_s - now_s) * per_s, (times.start_s - (state.up_s if remote else state.cpu_s)) * per_s,
            enough * CHARGE_STEP_S * per_s, after.failures - state.failures,
            3 * rise, (path - bound) * per_cost, (load - bound) * per_cost,
        ))  # fmt: skip
        row[_CONTROL + place] = task.may_offload if remote else task.may_run_locally
        row[_CONTROL + 2 + place] = enough
        row[_CONTROL + 4 + place] = _spare_steps(state, after, enough, outlook, at, rules)
    column = _put(row, column, (3 * gain,))
    _upcoming(packed, at, now_s, waits, per_s, row[column:])
    row[_CONTROL + 6] = rules.max_charge_steps
    row[_CONTROL + 7] = state.battery_j / larger(rules.battery_capacity_j, 1e-30)
    row[_CONTROL + 8] = units[2]


@inlined
def _spare_steps(before: State, after: State, enough: float, outlook: np.ndarray, at: int, rules: Rules) -> float:
    """The most extra charging that could be of use: none unless the rest of the graph must charge."""
    room = steps_to_gain(rules.battery_capacity_j - before.battery_j, rules)
    return larger(
        smaller(owed_steps(after, outlook, at + 1, rules), smaller(room, rules.max_charge_steps) - enough),
        0.0,
    )


@inlined
def _upcoming(packed: Packed, at: int, now_s: float, waits: np.ndarray, per_s: float, row: np.ndarray) -> None:
    column = 0
    for ahead in range(at + 1, min(at + 1 + UPCOMING, len(packed.tasks))):
        is_child = 0.0
        for edge in range(packed.children.start[at], packed.children.start[at + 1]):
            is_child += packed.children.tasks[edge] == ahead
        task = task_at(packed.tasks, ahead)
        column = _put(row, column, (
            (waits[ahead, READY_S] - now_s) * per_s, (waits[ahead, RELEASED_S] - now_s) * per_s, is_child,
            1.0 if waits[ahead, PARENTS_LEFT] == 0 else 0.0, task.local_s * per_s, task.upload_s * per_s,
        ))  # fmt: skip
