"""UAV plans made one device at a time, many side by side."""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems import spaces
from mec_rllib.systems.episodes import SQUASH_LIMIT, GraphView, StackedEpisodes, once_per_problem, put_squashed
from mec_rllib.systems.uav import features
from mec_rllib.systems.uav.decision import UavDecision
from mec_rllib.systems.uav.physics import (
    EDGE_HZ,
    MAY_OFFLOAD,
    MAY_RUN_LOCALLY,
    TASK_COLUMNS,
    Packed,
    latest_parent,
    merit_of,
    serve,
    weighted,
)
from mec_rllib.systems.uav.problem import UavProblem
from mec_rllib.systems.uav.scenario import UavScenario

OBSERVATION_SIZE = len(features.TASK_FEATURES) + len(features.LIVE_FEATURES)
RATE_BPS = TASK_COLUMNS  # a view's sizes are the packed tasks' columns, and then this
_TASK_FEATURE_COUNT = len(features.TASK_FEATURES)
_LATENCY_S, _ENERGY_J, _PAID, _UNIT_COST = range(4)


class Slots(NamedTuple):
    """The shapes are one slot's."""

    tasks: np.ndarray  # (tasks, TASK_COLUMNS)
    parent_start: np.ndarray  # (tasks + 1)
    parents: np.ndarray  # (dependencies)
    rules: np.ndarray  # (RULES)
    task_features: np.ndarray  # (tasks, TASK_FEATURES)
    totals: np.ndarray  # (4): the latency and energy so far, the cost that the rewards have paid, and a typical task's
    finishes_s: np.ndarray  # (tasks)
    places: np.ndarray  # (tasks)


class UavEpisodes(StackedEpisodes[Slots]):
    """One service under one draw of the rates, a device a step, parents first.

    Observation: `TASK_FEATURES`, then `LIVE_FEATURES`, of `features.py`.
    Action: 0 for local and 1 for edge. A pin or an outage overrides it.
    Reward: minus the weighted delay and energy added, as if the task had the whole edge CPU. The last step settles the
        real shares and the penalties.
    """

    task_feature_names = features.TASK_FEATURES

    @staticmethod
    @once_per_problem
    def start(problem: UavProblem) -> Slots:
        packed, totals = problem.packed, np.zeros(4)
        task_features, totals[_UNIT_COST] = features.task_features(packed)
        return Slots(
            tasks=packed.tasks,
            parent_start=packed.parents.start,
            parents=packed.parents.tasks,
            rules=packed.rules,
            task_features=task_features,
            totals=totals,
            finishes_s=np.zeros(len(problem)),
            places=np.zeros(len(problem), np.int8),
        )

    @staticmethod
    def view(problem: UavProblem) -> GraphView:
        sizes = np.concatenate([problem.packed.tasks, problem.rates_bps[:, None]], axis=1)
        task_features = UavEpisodes.start(problem).task_features
        return GraphView(task_features, problem.parents, problem.children, sizes, problem.packed.rules)

    @staticmethod
    def observation_space(scenario: UavScenario, most_tasks: int | None) -> spaces.Box:
        return spaces.Box(-SQUASH_LIMIT, SQUASH_LIMIT, (OBSERVATION_SIZE,))

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return _observe(self.counts, self.placed, self.slots), {}

    def step(self, actions: np.ndarray) -> np.ndarray:
        return _advance(actions, self.counts, self.placed, self.slots)

    def decision(self, slot: int) -> UavDecision:
        return UavDecision(self.slots.places[slot, : len(self.problems[slot])].copy())


def packed_of(view: GraphView) -> Packed:
    return Packed(np.ascontiguousarray(view.sizes[:, :TASK_COLUMNS]), view.parents, view.settings)


@inlined
def _packed(slots: Slots, slot: int, count: int) -> Packed:
    parents = Neighbours(slots.parent_start[slot], slots.parents[slot])
    return Packed(slots.tasks[slot, :count], parents, slots.rules[slot])


@kernel
def _observe(counts: np.ndarray, placed: np.ndarray, slots: Slots) -> np.ndarray:
    observations = np.zeros((len(counts), OBSERVATION_SIZE), np.float32)
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, totals = _packed(slots, slot, counts[slot]), slots.totals[slot]
        for column in range(_TASK_FEATURE_COUNT):
            observations[slot, column] = slots.task_features[slot, at, column]
        live = features.live_features(
            packed, at, slots.finishes_s[slot], totals[_LATENCY_S], totals[_ENERGY_J], totals[_UNIT_COST]
        )
        put_squashed(observations[slot], _TASK_FEATURE_COUNT, live)
    return observations


@kernel
def _advance(actions: np.ndarray, counts: np.ndarray, placed: np.ndarray, slots: Slots) -> np.ndarray:
    rewards = np.zeros(len(counts))
    for slot, at in enumerate(placed):
        if at == counts[slot]:
            continue
        packed, totals, finishes_s = _packed(slots, slot, counts[slot]), slots.totals[slot], slots.finishes_s[slot]
        remote = packed.tasks[at, MAY_OFFLOAD] > 0 and (actions[slot] > 0 or packed.tasks[at, MAY_RUN_LOCALLY] == 0)
        slots.places[slot, at] = remote
        delay_s, energy_j = serve(packed, at, remote, packed.rules[EDGE_HZ])
        finishes_s[at] = latest_parent(packed.parents, at, finishes_s) + delay_s
        totals[_LATENCY_S] = max(totals[_LATENCY_S], finishes_s[at])
        totals[_ENERGY_J] += energy_j
        cost = weighted(packed.rules, totals[_LATENCY_S], totals[_ENERGY_J])
        placed[slot] += 1
        if placed[slot] == counts[slot]:  # only now are the shares known
            _, cost = merit_of(packed, slots.places[slot], np.empty((3, counts[slot])))
        rewards[slot], totals[_PAID] = totals[_PAID] - cost, cost
    return rewards
