"""The event loop, and the solvers that it runs without stopping."""

import numpy as np
from numba.typed import List

from mec_rllib.compiled import clock_ns, kernel, lean
from mec_rllib.systems.network.physics import larger
from mec_rllib.systems.network.stream import events
from mec_rllib.systems.network.stream.chance import uniform
from mec_rllib.systems.network.stream.features import describe
from mec_rllib.systems.network.stream.heap import drop_first
from mec_rllib.systems.network.stream.prospects import least_left_s, look_ahead
from mec_rllib.systems.network.stream.records import (
    APPLICATION_ARRIVED,
    ASK,
    EDGE,
    ENDED,
    GREEDY,
    LEARNED,
    NEEDS_ROOM,
    RANDOM,
    RUNNING,
    TASK_IS_READY,
    World,
)
from mec_rllib.systems.network.stream.scorer import best_scored
from mec_rllib.systems.network.topology import NONE

_TIMED_EVERY = 8  # decisions; reading the clock takes longer than some do


@kernel
def list_of(world: World, count: int) -> List:
    """Python would take longer to hand a world to a kernel than the kernel takes to step it. A list is handed whole."""
    worlds = List()
    for _ in range(count):
        worlds.append(world)
    return worlds


@kernel
def put(worlds: List, slot: int, world: World) -> None:
    worlds[slot] = world


@kernel
def advance(worlds: List, most_tasks: int) -> bool:
    """Each one that is RUNNING, until it stops or has placed `most_tasks` more. Returns whether any needs room."""
    needs_room = False
    for world in worlds:
        status = world.status[0]
        last = status.placed + most_tasks
        while status.stop == RUNNING and status.placed < last:
            status.stop = _one_step(world)
        needs_room |= status.stop == NEEDS_ROOM
    return needs_room


@lean
def _one_step(world: World) -> int:
    """At one instant: first the pieces that are asked for, then the ready tasks, then an arrival, then an event."""
    status, live, arrivals = world.status[0], world.live, world.truth.arrivals
    if status.next_ask < status.end_ask:
        if not events.has_room_for_a_copy(status, live):
            return NEEDS_ROOM
        events.ask(world, live.asks[status.next_ask])
        status.next_ask += 1
        return RUNNING
    status.next_ask = status.end_ask = 0
    if status.next_ready < status.end_ready:
        index = live.ready[status.next_ready]
        if live.tasks[index].choice == NONE and not _choose(world, index):
            return TASK_IS_READY
        events.place(world, index)
        status.next_ready += 1
        return RUNNING
    status.next_ready = status.end_ready = 0
    if status.arrived < len(arrivals) and (
        status.events == 0 or arrivals[status.arrived].time_s <= live.events[0].time_s
    ):
        arrival = arrivals[status.arrived]
        if not events.has_room_for(status, live, world.catalogue.templates[arrival.template], arrival.template):
            return NEEDS_ROOM
        events.pass_time(status, arrival.time_s)
        events.arrive(world)
        return APPLICATION_ARRIVED if world.terms.stops_at_arrivals else RUNNING
    if status.events == 0:
        return ENDED
    subject, is_hop = live.events[0].subject, live.events[0].is_hop
    events.pass_time(status, live.events[0].time_s)
    drop_first(status, live.events)
    if is_hop:
        events.receive(world, subject)
    else:
        events.finish(world, subject)
    return RUNNING


@lean
def _choose(world: World, index: int) -> bool:
    """Give a ready task its choice, unless that must be asked for."""
    status, terms, outlook, task = world.status[0], world.terms, world.outlook, world.live.tasks[index]
    app = world.live.applications[task.application]
    options, choices = world.catalogue.options[task.row], world.catalogue.templates[app.template].choices
    if status.answer != NONE:
        is_allowed = status.answer < choices and options[status.answer].run_s < np.inf
        task.choice, status.answer = status.answer if is_allowed else _first_allowed(options, choices, 0), NONE
    else:
        is_timed = status.placed % _TIMED_EVERY == 0 or terms.rule == ASK
        began_ns = clock_ns(outlook.timespec) if is_timed else 0
        if terms.rule == GREEDY or terms.wants_features:
            look_ahead(world, index)
        if terms.wants_features:
            describe(world, index)
        if terms.rule == LEARNED:
            task.choice = best_scored(outlook.weights, outlook.features, outlook.hidden)
        elif terms.rule == GREEDY:
            task.choice = _cheapest(outlook.prospects, choices)
        elif terms.rule == RANDOM:
            task.choice = _drawn(options, choices, uniform(terms.choice_key, app.first_step + index - app.first_task))
        elif terms.rule != ASK:
            task.choice = _first_allowed(options, choices, 1 if terms.rule == EDGE else 0)
        if is_timed:
            status.deciding_ns += clock_ns(outlook.timespec) - began_ns
            status.timed += 1
    if task.choice != NONE and terms.wants_features:
        prospect = outlook.prospects[task.choice]
        task.expected_finish_s = status.now_s + prospect.finish_s
        app.expected_end_s = larger(app.expected_end_s, status.now_s + least_left_s(task, prospect))
    return task.choice != NONE


@lean
def _first_allowed(options: np.ndarray, choices: int, first: int) -> int:
    for choice in range(first, choices):
        if options[choice].run_s < np.inf:
            return choice
    return 0


@lean
def _drawn(options: np.ndarray, choices: int, share: float) -> int:
    allowed = 0
    for choice in range(choices):
        allowed += options[choice].run_s < np.inf
    choice = _first_allowed(options, choices, 0)
    for _ in range(int(share * allowed)):
        choice = _first_allowed(options, choices, choice + 1)
    return choice


@lean
def _cheapest(prospects: np.ndarray, choices: int) -> int:
    """Among equals, as when only energy counts, the one that is done first."""
    best, least = 0, (np.inf, np.inf)
    for choice in range(choices):
        prospect = prospects[choice]
        if prospect.own_cost < np.inf and (prospect.own_cost + prospect.penalty, prospect.done_s) < least:
            best, least = choice, (prospect.own_cost + prospect.penalty, prospect.done_s)
    return best
