"""The events that are to come, soonest first and, at one instant, in the order in which they were scheduled."""

import numpy as np

from mec_rllib.compiled import lean


@lean
def _is_before(event: np.record, time_s: float, sequence: int) -> bool:
    return (event.time_s < time_s) | ((event.time_s == time_s) & (event.sequence < sequence))


@lean
def schedule(status: np.record, events: np.ndarray, time_s: float, subject: int, is_hop: bool) -> None:
    at = status.events
    while at > 0 and events[(at - 1) >> 1].time_s > time_s:
        events[at] = events[(at - 1) >> 1]
        at = (at - 1) >> 1
    event = events[at]
    event.time_s, event.sequence, event.subject, event.is_hop = time_s, status.sequence, subject, is_hop
    status.events += 1
    status.sequence += 1


@lean
def drop_first(status: np.record, events: np.ndarray) -> None:
    status.events -= 1
    last, at = events[status.events], 0
    while 2 * at + 1 < status.events:
        child = 2 * at + 1
        if child + 1 < status.events and _is_before(events[child + 1], events[child].time_s, events[child].sequence):
            child += 1
        if not _is_before(events[child], last.time_s, last.sequence):
            break
        events[at] = events[child]
        at = child
    events[at] = last
