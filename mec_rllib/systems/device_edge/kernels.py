"""Whole plans through the step function: one in detail, or many at once."""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.device_edge.physics import (
    CHARGE_STEP_S,
    JUST_ENOUGH,
    STATE_SIZE,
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

LANES = 64
_READY, _RELEASED, _PLACE = ((STATE_SIZE + row) * LANES for row in range(3))
TIMELINE = ("start_s", "sent_s", "computed_s", "finish_s", "charge_s", "battery_j", "failed", "reward")


class Packed(NamedTuple):
    """A problem as the kernels see it, with its tasks in rank order."""

    tasks: np.ndarray  # rows of Task
    parents: Neighbours
    children: Neighbours
    outlook: np.ndarray
    rules: np.ndarray


@inlined
def parents_done(parents: Neighbours, at: int, done_s: np.ndarray) -> tuple[float, float]:
    """`ready_s` and `released_s`, from the (finish_s, release_s) rows of `done_s`."""
    ready_s = released_s = 0.0
    for edge in range(parents.start[at], parents.start[at + 1]):
        parent = np.uint64(parents.tasks[np.uint64(edge)])  # unsigned indices skip the test for wrapping
        ready_s, released_s = larger(ready_s, done_s[parent, 0]), larger(released_s, done_s[parent, 1])
    return ready_s, released_s


@kernel
def run_plan(packed: Packed, order: np.ndarray, offload: np.ndarray, given_steps: np.ndarray) -> tuple:
    """The final state, the cost, and a row of TIMELINE for each step."""
    rules = rules_of(packed.rules)
    state = initial_state(rules)
    done_s, timeline = np.empty((len(order), 2)), np.empty((len(order), len(TIMELINE)))
    for row, at in enumerate(order):
        task, remote, before = task_at(packed.tasks, at), offload[at] > 0, state
        steps = float(given_steps[at])
        if steps == JUST_ENOUGH:
            steps = charge_steps(state, task, remote, 0.0, rules)
        ready_s, released_s = parents_done(packed.parents, at, done_s)
        state, times = step(state, task, remote, steps, ready_s, released_s, rules)
        done_s[at, 0], done_s[at, 1] = times.finish_s, times.release_s
        failed, reward = state.failures - before.failures, cost_of(before, rules) - cost_of(state, rules)
        for column, value in enumerate((*times[:4], steps * CHARGE_STEP_S, state.battery_j, failed, reward)):
            timeline[row, column] = value
    return state, cost_of(state, rules), timeline


@kernel
def score_plans(packed: Packed, offload: np.ndarray, costs: np.ndarray) -> bool:
    """Fill `costs`, charging just enough. Returns whether every entry was 0 or 1, and allowed.

    LANES plans go side by side, so that each inner loop becomes vector instructions.
    """
    rules, count = rules_of(packed.rules), len(packed.tasks)
    lanes = np.empty(_PLACE + LANES)  # one array at constant offsets, so that LLVM sees no aliasing
    done_s = np.empty((count, 2 * LANES))
    block = np.zeros((LANES, count), np.uint8)
    block_entries, entries = block.reshape(-1), offload.reshape(-1)
    stray = 0
    for first in range(0, len(offload), LANES):
        width = min(LANES, len(offload) - first)
        given = entries[first * count : (first + width) * count]
        for index in range(len(given)):
            block_entries[index] = given[index] == 1
            stray += (given[index] != 0) & (given[index] != 1)
        for lane in range(LANES):
            store_state(lanes, lane, LANES, initial_state(rules))
        for at in range(count):
            task = task_at(packed.tasks, at)
            for lane in range(LANES):
                lanes[_PLACE + lane] = block[lane, at]
            if not (task.may_run_locally and task.may_offload):
                for lane in range(width):
                    stray += lanes[_PLACE + lane] != task.may_offload
            for lane in range(2 * LANES):
                lanes[_READY + lane] = 0.0
            for edge in range(packed.parents.start[at], packed.parents.start[at + 1]):
                parent = np.uint64(packed.parents.tasks[edge])
                for lane in range(2 * LANES):
                    lanes[_READY + lane] = larger(lanes[_READY + lane], done_s[parent, lane])
            for lane in range(LANES):
                state, remote = load_state(lanes, lane, LANES), lanes[_PLACE + lane] > 0
                steps = charge_steps(state, task, remote, 0.0, rules)
                state, times = step(
                    state, task, remote, steps, lanes[_READY + lane], lanes[_RELEASED + lane], rules
                )
                store_state(lanes, lane, LANES, state)
                lanes[_READY + lane], lanes[_RELEASED + lane] = times.finish_s, times.release_s
            for lane in range(2 * LANES):
                done_s[at, lane] = lanes[_READY + lane]
        for lane in range(width):
            costs[first + lane] = cost_of(load_state(lanes, lane, LANES), rules)
    return stray == 0
