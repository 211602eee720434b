"""A problem's arrays, and one whole plan through the step function."""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.device_edge.physics import (
    CHARGE_STEP_S,
    JUST_ENOUGH,
    State,
    charge_steps,
    cost_of,
    initial_state,
    larger,
    rules_of,
    step,
    task_at,
)


class Timeline[Value: (float, np.ndarray)](NamedTuple):
    """A step's numbers, or an array of each in the order served."""

    start_s: Value
    sent_s: Value
    computed_s: Value
    finish_s: Value
    charge_s: Value
    battery_j: Value
    failed: Value
    reward: Value


_TIMELINE_ROWS = len(Timeline._fields)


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
def run_plan(
    packed: Packed, order: np.ndarray, offload: np.ndarray, given_steps: np.ndarray
) -> tuple[State, float, np.ndarray]:
    """The final state, the cost, and the rows of a Timeline."""
    rules = rules_of(packed.rules)
    state = initial_state(rules)
    done_s, timeline = np.empty((len(order), 2)), np.empty((_TIMELINE_ROWS, len(order)))
    for turn, at in enumerate(order):
        task, remote, before = task_at(packed.tasks, at), offload[at] > 0, state
        steps = float(given_steps[at])
        if steps == JUST_ENOUGH:
            steps = charge_steps(state, task, remote, 0.0, rules)
        ready_s, released_s = parents_done(packed.parents, at, done_s)
        state, times = step(state, task, remote, steps, ready_s, released_s, rules)
        done_s[at, 0], done_s[at, 1] = times.finish_s, times.release_s
        numbers = Timeline(
            start_s=times.start_s,
            sent_s=times.sent_s,
            computed_s=times.computed_s,
            finish_s=times.finish_s,
            charge_s=steps * CHARGE_STEP_S,
            battery_j=state.battery_j,
            failed=state.failures - before.failures,
            reward=cost_of(before, rules) - cost_of(state, rules),
        )
        for row, value in enumerate(numbers):
            timeline[row, turn] = value
    return state, cost_of(state, rules), timeline
