"""What a draft decision means for each device: the messages that pass down and up the graph, and the totals.

A draft gives each device a probability of offloading. Costs are divided by a typical task's, as in `features.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.inputs.settings import LARGEST
from mec_rllib.systems.episodes import put_squashed, stacked
from mec_rllib.systems.uav.decision import EDGE, LOCAL
from mec_rllib.systems.uav.features import finishes_and_tails, weighted_costs
from mec_rllib.systems.uav.physics import ALPHA, DELAY_LIMIT_S, ENERGY_LIMIT_J, Packed

_NEARLY_AS_LATE = 0.25  # paths within about this of the longest share the blame for the latency


class DraftFeatures(NamedTuple):
    """A slack is the longest path of all, less the longest through the task with the task at that place."""

    place: float
    local_slack: float
    edge_slack: float
    fits_at_edge: float
    criticality: float  # the share of the longest paths that go through the task
    gain: float  # the energy that offloading saves, less that share of its extra delay
    energy_margin: float
    near_energy_margin: float
    spare_energy: float  # what the limit leaves beyond the least that any plan uses
    delay_margin: float


_COUNT = len(DraftFeatures._fields)
DRAFT_FEATURE_COUNT = 2 * _COUNT  # with the draft's probabilities as they are, and then rounded
ROUNDED_MARGIN = _COUNT + DraftFeatures._fields.index("near_energy_margin")


class Services(NamedTuple):
    """Several services, padded. The shapes are one's."""

    counts: np.ndarray  # ()
    delay: np.ndarray  # (tasks, places), weighted
    energy: np.ndarray  # (tasks, places), weighted
    parent_start: np.ndarray  # (tasks + 1)
    parents: np.ndarray  # (dependencies)
    limits: np.ndarray  # (3), weighted: the limit on the delay, the least energy, and what its limit leaves beyond that

    @classmethod
    def of(cls, services: Sequence[Packed]) -> Self:
        rows = []
        for packed in services:
            (delay, energy, unit), rules = weighted_costs(packed), packed.rules
            least = energy.min(1).sum()
            spare = (1 - rules[ALPHA]) * rules[ENERGY_LIMIT_J] - least
            # A limit that no plan meets is no reason to choose one.
            limits = np.array([rules[ALPHA] * rules[DELAY_LIMIT_S], least, spare if spare >= 0 else LARGEST])
            rows.append((delay / unit, energy / unit, *packed.parents, limits / unit))
        counts = np.array([len(packed.tasks) for packed in services])
        return cls(counts, *map(stacked, zip(*rows, strict=True)))


@kernel
def draft_features(services: Services, drafts: np.ndarray, cautions: np.ndarray) -> np.ndarray:
    """`drafts` is (networks, services, tasks), and the result has one more axis.

    A network's caution is the share of the spare energy that it is not told of.
    """
    features = np.zeros((*drafts.shape, DRAFT_FEATURE_COUNT), np.float32)
    for network in range(len(drafts)):
        for service, count in enumerate(services.counts):
            for is_rounded in range(2):
                draft = drafts[network, service, :count].astype(np.float64)
                if is_rounded:
                    for at in range(count):
                        draft[at] = draft[at] > 0.5
                _describe(services, service, draft, cautions[network], features[network, service], is_rounded * _COUNT)
    return features


@inlined
def _describe(
    services: Services, service: int, draft: np.ndarray, caution: float, rows: np.ndarray, column: int
) -> None:
    delay, energy = services.delay[service], services.energy[service]
    parents = Neighbours(services.parent_start[service], services.parents[service])
    own, used = np.empty(len(draft)), 0.0
    for at, share in enumerate(draft):
        own[at] = (1 - share) * delay[at, LOCAL] + share * delay[at, EDGE]
        used += (1 - share) * energy[at, LOCAL] + share * energy[at, EDGE]
    finish, tail, longest = finishes_and_tails(parents, own)
    criticality = _criticalities(parents, own, finish, longest)
    delay_limit, spare = services.limits[service, 0], (1 - caution) * services.limits[service, 2]
    energy_limit = services.limits[service, 1] + spare
    for at, share in enumerate(draft):
        room = longest - (finish[at] - own[at] + tail[at])
        extra, saved = delay[at, EDGE] - delay[at, LOCAL], energy[at, LOCAL] - energy[at, EDGE]
        features = DraftFeatures(
            place=2 * share - 1,
            local_slack=2 * (room - delay[at, LOCAL]),
            edge_slack=2 * (room - delay[at, EDGE]),
            fits_at_edge=_sign(3 * (room - delay[at, EDGE])),
            criticality=3 * criticality[at],
            gain=saved - criticality[at] * extra,
            energy_margin=2 * _sign((energy_limit - used) / 12),
            near_energy_margin=_sign((energy_limit - used) / 1.5),
            spare_energy=2 * _sign(spare / 20),
            delay_margin=_sign((delay_limit - longest) / 3),
        )
        put_squashed(rows[at], column, features)


@inlined
def _criticalities(parents: Neighbours, own: np.ndarray, finish: np.ndarray, longest: float) -> np.ndarray:
    """One unit flows back from the last tasks to finish, and at each task to the parents that held it up."""
    flow = np.empty(len(own))
    for at in range(len(own)):
        flow[at] = _blame(longest - finish[at])
        for edge in range(parents.start[at], parents.start[at + 1]):
            flow[parents.tasks[edge]] = 0.0
    total = float(flow.sum())
    for at in range(len(own)):
        flow[at] /= total
    for at in range(len(own) - 1, -1, -1):
        start, total = finish[at] - own[at], 0.0
        for edge in range(parents.start[at], parents.start[at + 1]):
            total += _blame(start - finish[parents.tasks[edge]])
        for edge in range(parents.start[at], parents.start[at + 1]):
            flow[parents.tasks[edge]] += flow[at] * _blame(start - finish[parents.tasks[edge]]) / total
    return flow


@inlined
def _blame(lead: float) -> float:
    return 1 / (1 + min(abs(lead) / _NEARLY_AS_LATE, 1e9) ** 2) ** 2


@inlined
def _sign(value: float) -> float:
    """A smooth one, and quicker than tanh."""
    bounded = min(max(value, -1e9), 1e9)
    return bounded / np.sqrt(1 + bounded * bounded)
