"""What a policy sees of each device. Each feature is a cost, divided by a typical task's."""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.episodes import put_squashed
from mec_rllib.systems.uav.decision import EDGE, LOCAL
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
    serve,
    share_of,
)


class CostFeatures(NamedTuple):
    """A slack is the longest path of all, less the longest through the task with the task at that place.

    The other tasks are where they are cheapest, where they are fastest, or where a lower weight of delay puts them.
    """

    extra_delay: float
    energy_saved: float
    gain: float
    local_slack_if_cheapest: float
    edge_slack_if_cheapest: float
    local_slack_if_fastest: float
    edge_slack_if_fastest: float
    local_slack_if_between: float
    edge_slack_if_between: float


class LiveFeatures(NamedTuple):
    ready: float
    edge_finish: float
    progress: float
    share_of_delay_limit: float
    share_of_energy_limit: float


TASK_FEATURES = (*CostFeatures._fields, "may_run_locally", "may_offload")
LIVE_FEATURES = LiveFeatures._fields
_TASK_FEATURE_COUNT = len(TASK_FEATURES)


@kernel
def task_features(packed: Packed) -> tuple[np.ndarray, float]:
    """The features, and the typical task's cost."""
    delay, energy, unit = weighted_costs(packed)
    cheapest = _slacks(packed.parents, delay, energy, 1.0)
    fastest = _slacks(packed.parents, delay, energy, 1e6)
    between = _slacks(packed.parents, delay, energy, 0.4)
    features = np.empty((len(delay), _TASK_FEATURE_COUNT), np.float32)
    for at in range(len(delay)):
        extra, saved = (delay[at, EDGE] - delay[at, LOCAL]) / unit, (energy[at, LOCAL] - energy[at, EDGE]) / unit
        costs = CostFeatures(
            extra_delay=extra,
            energy_saved=saved,
            gain=saved - extra,
            local_slack_if_cheapest=cheapest[at, LOCAL] / unit,
            edge_slack_if_cheapest=cheapest[at, EDGE] / unit,
            local_slack_if_fastest=fastest[at, LOCAL] / unit,
            edge_slack_if_fastest=fastest[at, EDGE] / unit,
            local_slack_if_between=between[at, LOCAL] / unit,
            edge_slack_if_between=between[at, EDGE] / unit,
        )
        column = put_squashed(features[at], 0, costs)
        features[at, column] = packed.tasks[at, MAY_RUN_LOCALLY]
        features[at, column + 1] = packed.tasks[at, MAY_OFFLOAD]
    return features, unit


@kernel
def weighted_costs(packed: Packed) -> tuple[np.ndarray, np.ndarray, float]:
    """Each task's weighted delay and energy at each place, and the mean of their least sums."""
    count, alpha = len(packed.tasks), packed.rules[ALPHA]
    delay, energy = np.empty((count, 2)), np.empty((count, 2))
    others_weight, unit = packed.tasks[:, WEIGHT].sum() / 2, 0.0  # about half the tasks get offloaded
    for at in range(count):
        share_hz = share_of(packed, at, max(others_weight, packed.tasks[at, WEIGHT]))
        for place in (LOCAL, EDGE):
            delay_s, energy_j = serve(packed, at, place == EDGE, share_hz)
            delay[at, place], energy[at, place] = alpha * delay_s, (1 - alpha) * energy_j
        for place in (LOCAL, EDGE):
            if not packed.tasks[at, MAY_RUN_LOCALLY + place]:
                delay[at, place], energy[at, place] = delay[at, 1 - place], energy[at, 1 - place]
        unit += min(delay[at, LOCAL] + energy[at, LOCAL], delay[at, EDGE] + energy[at, EDGE]) / count
    return delay, energy, unit or 1.0


@kernel
def _slacks(parents: Neighbours, delay: np.ndarray, energy: np.ndarray, delay_weight: float) -> np.ndarray:
    """(tasks, places), where the others choose by `delay_weight` times the scenario's weight of delay."""
    count = len(delay)
    own, slacks = np.empty(count), np.empty((count, 2))
    for at in range(count):
        remote = (
            delay_weight * delay[at, EDGE] + energy[at, EDGE] <= delay_weight * delay[at, LOCAL] + energy[at, LOCAL]
        )
        own[at] = delay[at, int(remote)]
    finish, tail, longest = finishes_and_tails(parents, own)
    for at in range(count):
        for place in (LOCAL, EDGE):
            slacks[at, place] = longest - (finish[at] - own[at] + delay[at, place] + tail[at])
    return slacks


@kernel
def finishes_and_tails(parents: Neighbours, own: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Given each task's delay: when it finishes, the longest chain after it, and the longest of all."""
    finish, tail, longest = np.empty(len(own)), np.zeros(len(own)), 0.0
    for at in range(len(own)):
        finish[at] = latest_parent(parents, at, finish) + own[at]
        longest = max(longest, finish[at])
    for at in range(len(own) - 1, -1, -1):
        for edge in range(parents.start[at], parents.start[at + 1]):
            tail[parents.tasks[edge]] = max(tail[parents.tasks[edge]], own[at] + tail[at])
    return finish, tail, longest


@inlined
def live_features(
    packed: Packed, at: int, finishes_s: np.ndarray, latency_s: float, energy_j: float, unit: float
) -> LiveFeatures:
    lead_s, per_s = latest_parent(packed.parents, at, finishes_s) - latency_s, packed.rules[ALPHA] / unit
    edge_s, _ = serve(packed, at, True, packed.rules[EDGE_HZ])
    return LiveFeatures(
        ready=lead_s * per_s,
        edge_finish=(lead_s + edge_s) * per_s,
        progress=at / len(packed.tasks),
        share_of_delay_limit=latency_s / (packed.rules[DELAY_LIMIT_S] + 1e-9),
        share_of_energy_limit=energy_j / (packed.rules[ENERGY_LIMIT_J] + 1e-9),
    )
