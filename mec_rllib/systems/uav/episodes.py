"""UAV plans made one device at a time, many side by side, and what a policy sees of each device."""

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.base import Decision
from mec_rllib.systems.slots import Episodes, once_per_problem, squash
from mec_rllib.systems.uav.physics import (
    ALPHA,
    DELAY_LIMIT_S,
    EDGE_HZ,
    ENERGY_LIMIT_J,
    MAY_OFFLOAD,
    MAY_RUN_LOCALLY,
    WEIGHT,
    Packed,
    latest_parent,
    merit_of,
    serve,
    share_of,
    weighted,
)
from mec_rllib.systems.uav.problem import UavProblem

# Each is a cost, divided by a typical task's. A slack compares the longest path through the task, with the
# task at that place, against the longest path of all, when the other tasks follow a rule.
TASK_FEATURES = (
    "extra_delay", "energy_saved", "gain",
    *(f"{place}_slack_if_{rule}" for rule in ("cheapest", "fastest", "between") for place in ("local", "edge")),
    "may_run_locally", "may_offload",
)  # fmt: skip
LIVE_FEATURES = ("ready", "edge_finish", "progress", "share_of_delay_limit", "share_of_energy_limit")
OBSERVATION_SIZE = len(TASK_FEATURES) + len(LIVE_FEATURES)
_LIVE = len(TASK_FEATURES)
_DELAY_WEIGHTS = (1.0, 1e6, 0.4)  # of the three rules, relative to the scenario's
_LATENCY_S, _ENERGY_J, _PAID, _UNIT = range(4)


def task_features(problem: UavProblem) -> np.ndarray:
    return _start_arrays(problem)[-1]


@once_per_problem
def _start_arrays(problem: UavProblem) -> tuple[np.ndarray, ...]:
    packed, count = problem.packed, len(problem)
    features, unit = _task_features(packed)
    return (
        packed.tasks, *packed.parents, packed.rules, np.array([0, 0, 0, unit]), np.zeros(count),
        np.zeros(count, np.int8), features,
    )  # fmt: skip


class UavEpisodes(Episodes):
    def start_arrays(self, problem: UavProblem) -> tuple[np.ndarray, ...]:
        return _start_arrays(problem)

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return _observe(self.counts, self.placed, *self.arrays), {}

    def step(self, actions: np.ndarray) -> np.ndarray:
        return _advance(actions, self.counts, self.placed, *self.arrays[:7])

    def decisions(self) -> list[Decision]:
        return [Decision(taken[:count].copy()) for taken, count in zip(self.arrays[6], self.counts, strict=True)]


@kernel
def _task_features(packed: Packed) -> tuple[np.ndarray, float]:
    count, alpha, parents = len(packed.tasks), packed.rules[ALPHA], packed.parents
    delay, energy = np.empty((count, 2)), np.empty((count, 2))  # both weighted
    others_weight, unit = packed.tasks[:, WEIGHT].sum() / 2, 0.0  # about half the tasks get offloaded
    for at in range(count):
        for place in range(2):
            share_hz = share_of(packed, at, max(others_weight, packed.tasks[at, WEIGHT]))
            delay_s, energy_j = serve(packed, at, place == 1, share_hz)
            delay[at, place], energy[at, place] = alpha * delay_s, (1 - alpha) * energy_j
        for place in range(2):
            if not packed.tasks[at, MAY_RUN_LOCALLY + place]:
                delay[at, place], energy[at, place] = delay[at, 1 - place], energy[at, 1 - place]
        unit += min(delay[at, 0] + energy[at, 0], delay[at, 1] + energy[at, 1]) / count
    unit = unit or 1.0

    features = np.empty((count, len(TASK_FEATURES)), np.float32)
    for at in range(count):
        extra, saved = (delay[at, 1] - delay[at, 0]) / unit, (energy[at, 0] - energy[at, 1]) / unit
        features[at, 0], features[at, 1], features[at, 2] = (
            squash(extra),
            squash(saved),
            squash(saved - extra),
        )
        features[at, -2], features[at, -1] = packed.tasks[at, MAY_RUN_LOCALLY], packed.tasks[at, MAY_OFFLOAD]
    for rule, weight in enumerate(_DELAY_WEIGHTS):
        own, finish, tail = np.empty(count), np.empty(count), np.zeros(count)
        for at in range(count):
            remote = weight * delay[at, 1] + energy[at, 1] <= weight * delay[at, 0] + energy[at, 0]
            own[at] = delay[at, int(remote)]
            finish[at] = latest_parent(parents, at, finish) + own[at]
        longest = finish.max()
        for at in range(count - 1, -1, -1):
            for edge in range(parents.start[at], parents.start[at + 1]):
                tail[parents.tasks[edge]] = max(tail[parents.tasks[edge]], own[at] + tail[at])
            for place in range(2):
                through = finish[at] - own[at] + delay[at, place] + tail[at]
                features[at, 3 + 2 * rule + place] = squash((longest - through) / unit)
    return features, unit


@inlined
def _packed(slot: int, count: int, arrays: tuple) -> Packed:
    tasks, parent_start, parents, rules = arrays
    return Packed(tasks[slot, :count], Neighbours(parent_start[slot], parents[slot]), rules[slot])


@kernel
def _observe(counts: np.ndarray, placed: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
    totals, finishes_s, _, own_features = arrays[4:]
    observations = np.zeros((len(counts), OBSERVATION_SIZE), np.float32)
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, total = _packed(slot, counts[slot], arrays[:4]), totals[slot]
        lead_s = latest_parent(packed.parents, at, finishes_s[slot]) - total[_LATENCY_S]
        per_s = packed.rules[ALPHA] / total[_UNIT]
        live = (
            lead_s * per_s, (lead_s + serve(packed, at, True, packed.rules[EDGE_HZ])[0]) * per_s, at / counts[slot],
            total[_LATENCY_S] / (packed.rules[DELAY_LIMIT_S] + 1e-9),
            total[_ENERGY_J] / (packed.rules[ENERGY_LIMIT_J] + 1e-9),
        )  # fmt: skip
        for column in range(_LIVE):
            observations[slot, column] = own_features[slot, at, column]
        for column, value in enumerate(live):
            observations[slot, _LIVE + column] = squash(value)
    return observations


@kernel
def _advance(actions: np.ndarray, counts: np.ndarray, placed: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
    totals, finishes_s, taken = arrays[4:]
    rewards = np.zeros(len(counts))
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, total = _packed(slot, counts[slot], arrays[:4]), totals[slot]
        remote = packed.tasks[at, MAY_OFFLOAD] > 0 and (actions[slot] > 0 or packed.tasks[at, MAY_RUN_LOCALLY] == 0)
        taken[slot, at] = remote
        delay_s, energy_j = serve(packed, at, remote, packed.rules[EDGE_HZ])
        finishes_s[slot, at] = latest_parent(packed.parents, at, finishes_s[slot]) + delay_s
        total[_LATENCY_S] = max(total[_LATENCY_S], finishes_s[slot, at])
        total[_ENERGY_J] += energy_j
        cost = weighted(packed.rules, total[_LATENCY_S], total[_ENERGY_J])
        placed[slot] += 1
        if placed[slot] == counts[slot]:  # only now are the shares known
            cost = merit_of(packed, taken[slot], np.empty((3, counts[slot])))[1]
        rewards[slot], total[_PAID] = total[_PAID] - cost, cost
    return rewards
