"""The cost of many plans at once. LANES of them go side by side, so each inner loop is vector instructions."""

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.device_edge.kernels import Packed
from mec_rllib.systems.device_edge.physics import (
    STATE_SIZE,
    Rules,
    State,
    Task,
    charge_steps,
    cost_of,
    initial_state,
    larger,
    load_state,
    rules_of,
    step,
    store_state,
    task_at,
)
from mec_rllib.systems.problem import put_scores

LANES = 64
# All of a block's numbers are in one array, at constant offsets, so that LLVM sees no aliasing.
_READY, _PLACE, _SIZE = ((STATE_SIZE + row) * LANES for row in (0, 2, 3))
# LLVM turns `x = y if c else x` into a masked store, which is slow on AMD. Adding this hides the pattern.
_PLAIN_STORE = 0.0
_AS_FLOAT = np.array([0.0, 1.0])  # a look-up is quicker than a conversion
_LIMIT_FIELDS = tuple(State._fields.index(name) for name in ("charger_s", "battery_j", "failures"))


@kernel
def score_plans(packed: Packed, can_fail: bool, offload: np.ndarray, start: int, end: int, scores: np.ndarray) -> bool:
    """Those from `start` up to `end`, charging just enough. Returns whether every entry was 0 or 1, and allowed."""
    rules, count = rules_of(packed.rules), len(packed.tasks)
    lanes, done_s = np.zeros(_SIZE), np.empty((count, 2 * LANES))
    block = np.zeros((LANES, count), np.uint8)
    block_entries, entries = block.reshape(-1), offload.reshape(-1)
    stray = 0
    for first in range(start, end, LANES):
        width = min(LANES, end - first)
        given = entries[first * count : (first + width) * count]
        for index in range(len(given)):
            block_entries[index] = given[index] == 1
            stray += (given[index] != 0) & (given[index] != 1)
        for lane in range(LANES):
            store_state(lanes, lane, LANES, initial_state(rules))
        for at in range(count):
            task = task_at(packed.tasks, at)
            for lane in range(LANES):
                lanes[_PLACE + lane] = _AS_FLOAT[block[lane, at]]
            if not (task.may_run_locally and task.may_offload):
                for lane in range(width):
                    stray += lanes[_PLACE + lane] != task.may_offload
            # Constant flags let LLVM drop from the step whatever this problem cannot need.
            if can_fail:
                _serve(lanes, done_s, packed.parents, at, task, rules, True, 2 * LANES)
            elif rules.mrlco_timing:
                _serve(lanes, done_s, packed.parents, at, _unlimited(task), _free(rules, 1.0), False, 2 * LANES)
            else:
                _serve(lanes, done_s, packed.parents, at, _unlimited(task), _free(rules, 0.0), False, LANES)
        for lane in range(width):
            last = load_state(lanes, lane, LANES)
            put_scores(scores, first + lane, cost_of(last, rules), last.latency_s, last.energy_j, last.failures)
    return stray == 0


@inlined
def _unlimited(task: Task) -> Task:
    return Task(
        local_s=task.local_s,
        upload_s=task.upload_s,
        vm_s=task.vm_s,
        download_s=task.download_s,
        local_j=task.local_j,
        edge_j=task.edge_j,
        max_delay_s=np.inf,
        is_entry=task.is_entry,
        may_run_locally=task.may_run_locally,
        may_offload=task.may_offload,
    )


@inlined
def _free(rules: Rules, mrlco_timing: float) -> Rules:
    return Rules(
        phi=rules.phi,
        omega=rules.omega,
        harvest_w=0.0,
        battery_capacity_j=np.inf,
        battery_j=np.inf,
        max_charge_steps=0.0,
        deadline_s=np.inf,
        mrlco_timing=mrlco_timing,
    )


@inlined
def _serve(
    lanes: np.ndarray,
    done_s: np.ndarray,
    parents: Neighbours,
    at: int,
    task: Task,
    rules: Rules,
    can_fail: bool,
    kept: int,
) -> None:
    """One task in every lane. `kept` is LANES where release_s is finish_s, and otherwise twice that."""
    for lane in range(kept):
        lanes[_READY + lane] = 0.0
    for edge in range(parents.start[at], parents.start[at + 1]):
        parent = np.uint64(parents.tasks[edge])
        for lane in range(kept):
            lanes[_READY + lane] = larger(lanes[_READY + lane], done_s[parent, lane]) + _PLAIN_STORE
    for lane in range(LANES):
        state, remote = load_state(lanes, lane, LANES), lanes[_PLACE + lane] > 0
        steps = charge_steps(state, task, remote, 0.0, rules) if can_fail else 0.0
        ready_s, released_s = lanes[_READY + lane], lanes[_READY + kept - LANES + lane]
        state, times = step(state, task, remote, steps, ready_s, released_s, rules)
        for index in range(STATE_SIZE):
            if can_fail or index not in _LIMIT_FIELDS:
                lanes[index * LANES + lane] = state[index] + _PLAIN_STORE
        lanes[_READY + kept - LANES + lane] = times.release_s
        lanes[_READY + lane] = times.finish_s
    for lane in range(kept):
        done_s[np.uint64(at), lane] = lanes[_READY + lane]
