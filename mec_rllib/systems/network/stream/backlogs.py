"""What a solver knows of each queue: the nominal times of what has joined it, and when things were seen to leave."""

import numpy as np

from mec_rllib.compiled import lean
from mec_rllib.systems.network.physics import larger
from mec_rllib.systems.network.topology import Topology

_KEPT_SHARE = 0.99  # a load is over about the last hundred uses
_CHAINS_OF_CALM = 4  # a load starts as if the resource had been idle for this many of the application's longest chains
LONG_SPAN_S = 2.0**200  # over such a span, a load is exactly the one that was given


@lean
def wait_s(backlog: np.record, now_s: float) -> float:
    """Until it is free. A use that is overdue is taken to last as long again."""
    if backlog.count == 0:
        return 0.0
    behind_first_s = backlog.pending_s * (backlog.count - 1) / backlog.count
    overdue_s = now_s - backlog.free_s - backlog.lag_s
    return behind_first_s + overdue_s if overdue_s > 0 else larger(backlog.free_s - now_s, 0.0)


@lean
def join(backlog: np.record, now_s: float, nominal_s: float, lag_s: float) -> None:
    backlog.free_s = now_s + wait_s(backlog, now_s) + nominal_s
    backlog.count += 1
    backlog.pending_s += nominal_s
    backlog.lag_s, backlog.last_end_s = lag_s, now_s + nominal_s


@lean
def leave(backlog: np.record, now_s: float, nominal_s: float) -> None:
    backlog.count -= 1
    backlog.pending_s = larger(backlog.pending_s - nominal_s, 0.0) if backlog.count > 0 else 0.0
    backlog.free_s = larger(now_s - backlog.lag_s + backlog.pending_s, backlog.last_end_s)


@lean
def note_work(backlog: np.record, now_s: float, work_s: float) -> None:
    """A use has ended, so its true time is now known."""
    backlog.recent_work_s = _KEPT_SHARE * backlog.recent_work_s + work_s
    backlog.recent_span_s = _KEPT_SHARE * backlog.recent_span_s + now_s - backlog.noted_s
    backlog.noted_s = now_s


@lean
def load(backlog: np.record, now_s: float, chain_s: float) -> float:
    """The share of the time for which it has lately been busy."""
    span_s = backlog.recent_span_s + now_s - backlog.noted_s + _CHAINS_OF_CALM * chain_s
    return backlog.recent_work_s / span_s if span_s > 0 else 0.0


@lean
def soonest_core(topology: Topology, backlogs: np.ndarray, node: int, now_s: float) -> tuple[int, float]:
    """The core that seems to be free first, and the wait for it."""
    best, least_s = topology.core_start[node], np.inf
    for core in range(topology.core_start[node], topology.core_start[node + 1]):
        own_s = wait_s(backlogs[core], now_s)
        if own_s < least_s or (own_s == 0 and backlogs[core].count == 0):
            best, least_s = core, own_s
        if backlogs[core].count == 0:
            break
    return best, least_s


@lean
def cores_of(topology: Topology, node: int) -> int:
    return topology.core_start[node + 1] - topology.core_start[node]
