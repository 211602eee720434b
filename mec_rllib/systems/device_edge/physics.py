"""The device-edge model: one step, written once.

Everything here works on tuples of scalars and has no loops, so that callers can vectorise across plans.
"""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import inlined

TOLERANCE = 1e-12
CHARGE_STEP_S = 0.01
JUST_ENOUGH = -1


class Rules(NamedTuple):
    phi: float
    omega: float
    harvest_w: float
    battery_capacity_j: float
    battery_j: float
    max_charge_steps: float
    deadline_s: float
    mrlco_timing: float  # 0 or 1; a float so that the tuple is a row of an array


class Task[Value: (float, np.ndarray)](NamedTuple):
    """One task's numbers or, outside the kernels, an array of each."""

    local_s: Value
    upload_s: Value
    vm_s: Value
    download_s: Value
    local_j: Value
    edge_j: Value
    max_delay_s: Value
    is_entry: Value
    may_run_locally: Value
    may_offload: Value


class State(NamedTuple):
    """When each resource is next free, and the totals so far."""

    cpu_s: float
    up_s: float
    vm_s: float
    down_s: float
    charger_s: float
    battery_j: float
    latency_s: float
    energy_j: float
    failures: float


class Times(NamedTuple):
    start_s: float  # before charging
    sent_s: float  # these two mean nothing for a local task
    computed_s: float
    finish_s: float
    release_s: float  # when an offloaded child may upload: finish_s, but for MRLCO's timing


STATE_SIZE = len(State._fields)


@inlined
def rules_of(row: np.ndarray) -> Rules:
    return Rules(
        phi=row[0],
        omega=row[1],
        harvest_w=row[2],
        battery_capacity_j=row[3],
        battery_j=row[4],
        max_charge_steps=row[5],
        deadline_s=row[6],
        mrlco_timing=row[7],
    )


@inlined
def task_at(tasks: np.ndarray, at: int) -> Task:
    return Task(
        local_s=tasks[at, 0],
        upload_s=tasks[at, 1],
        vm_s=tasks[at, 2],
        download_s=tasks[at, 3],
        local_j=tasks[at, 4],
        edge_j=tasks[at, 5],
        max_delay_s=tasks[at, 6],
        is_entry=tasks[at, 7],
        may_run_locally=tasks[at, 8],
        may_offload=tasks[at, 9],
    )


@inlined
def load_state(flat: np.ndarray, at: int, stride: int) -> State:
    return State(
        cpu_s=flat[at],
        up_s=flat[at + stride],
        vm_s=flat[at + 2 * stride],
        down_s=flat[at + 3 * stride],
        charger_s=flat[at + 4 * stride],
        battery_j=flat[at + 5 * stride],
        latency_s=flat[at + 6 * stride],
        energy_j=flat[at + 7 * stride],
        failures=flat[at + 8 * stride],
    )


@inlined
def store_state(flat: np.ndarray, at: int, stride: int, state: State) -> None:
    flat[at] = state.cpu_s
    flat[at + stride] = state.up_s
    flat[at + 2 * stride] = state.vm_s
    flat[at + 3 * stride] = state.down_s
    flat[at + 4 * stride] = state.charger_s
    flat[at + 5 * stride] = state.battery_j
    flat[at + 6 * stride] = state.latency_s
    flat[at + 7 * stride] = state.energy_j
    flat[at + 8 * stride] = state.failures


@inlined
def larger(first: float, second: float) -> float:
    """One instruction, where `max` also looks for NaN."""
    return first if first > second else second


@inlined
def smaller(first: float, second: float) -> float:
    return first if first < second else second


@inlined
def idle_state(battery_j: float) -> State:
    return State(
        cpu_s=0.0,
        up_s=0.0,
        vm_s=0.0,
        down_s=0.0,
        charger_s=0.0,
        battery_j=battery_j,
        latency_s=0.0,
        energy_j=0.0,
        failures=0.0,
    )


@inlined
def initial_state(rules: Rules) -> State:
    return idle_state(rules.battery_j)


@inlined
def cost_of(state: State, rules: Rules) -> float:
    return rules.phi * state.energy_j + (1 - rules.phi) * state.latency_s + rules.omega * state.failures


@inlined
def steps_to_gain(energy_j: float, rules: Rules) -> float:
    steps_per_j = 1 / (rules.harvest_w * CHARGE_STEP_S) if rules.harvest_w > 0 else 0.0
    return np.ceil(larger(energy_j - TOLERANCE, 0.0) * steps_per_j)


@inlined
def charge_steps(state: State, task: Task, offload: bool, extra_steps: float, rules: Rules) -> float:
    """Just enough charging for the task, plus `extra_steps`, within the limit."""
    needed_j = smaller(task.edge_j if offload else task.local_j, rules.battery_capacity_j)
    enough = smaller(steps_to_gain(needed_j - state.battery_j, rules), rules.max_charge_steps)
    return smaller(larger(enough + extra_steps, 0.0), rules.max_charge_steps)


@inlined
def step(
    state: State, task: Task, offload: bool, steps: float, ready_s: float, released_s: float, rules: Rules
) -> tuple[State, Times]:
    """Serve one task. `ready_s` is its parents' latest finish_s, and `released_s` their latest release_s."""
    mrlco = rules.mrlco_timing > 0
    charge_s = steps * CHARGE_STEP_S
    start_s = larger(larger(state.up_s, released_s) if offload else larger(state.cpu_s, ready_s), state.charger_s)
    charged_s = start_s + charge_s
    sent_s = charged_s + task.upload_s
    computed_s = larger(state.vm_s, sent_s) + task.vm_s
    received_s = (computed_s if mrlco else larger(state.down_s, computed_s)) + task.download_s
    finish_s = received_s if offload else charged_s + task.local_s
    holds_uplink = offload & ~(mrlco & (task.is_entry > 0))

    used_j = task.edge_j if offload else task.local_j
    battery_j = smaller(state.battery_j + rules.harvest_w * charge_s, rules.battery_capacity_j)
    failed = (
        (used_j > battery_j + TOLERANCE)
        | (finish_s - ready_s > task.max_delay_s + TOLERANCE)
        | (finish_s > rules.deadline_s + TOLERANCE)
    )
    after = State(
        cpu_s=state.cpu_s if offload else finish_s,
        up_s=sent_s if holds_uplink else state.up_s,
        vm_s=computed_s if offload else state.vm_s,
        down_s=received_s if offload else state.down_s,
        charger_s=charged_s if steps > 0 else state.charger_s,
        battery_j=larger(battery_j - used_j, 0.0),
        latency_s=larger(state.latency_s, finish_s),
        energy_j=state.energy_j + used_j,
        failures=state.failures + (1.0 if failed else 0.0),
    )
    return after, Times(start_s, sent_s, computed_s, finish_s, sent_s if mrlco & offload else finish_s)
