"""Early solvers: they place a whole application as it arrives, as one plan against the present rates and queues."""

import numpy as np
from numba.typed import List

from mec_rllib.compiled import clock_ns, inlined, kernel, lean
from mec_rllib.systems.network.physics import (
    LATENCY_S,
    TOLERANCE,
    Packed,
    State,
    latency_weight,
    new_state,
    rewind,
    spent,
    step,
)
from mec_rllib.systems.network.solvers.simple import cheapest_node
from mec_rllib.systems.network.stream import backlogs
from mec_rllib.systems.network.stream.chance import mixed, uniform
from mec_rllib.systems.network.stream.prospects import promised_s
from mec_rllib.systems.network.stream.rates import present_bps
from mec_rllib.systems.network.stream.records import World
from mec_rllib.systems.network.topology import NONE

USUAL_MOVES_PER_TASK = 30
_FIRST_TEMPERATURE = 0.03  # as a share of the cost
_SHARE_WITH_NEIGHBOURS, _SHARE_OF_SWAPS = 0.25, 0.3


@kernel
def place_newest(worlds: List, packed: Packed, searches: bool, moves: int) -> None:
    """`packed` is for the application's own device, and has rates that may be overwritten."""
    world = worlds[0]
    status, began_ns = world.status[0], clock_ns(world.outlook.timespec)
    state, count, hosts = new_state(packed), len(packed.application.run_s), packed.application.hosts
    _take_in_the_present(world, packed, state)
    for task in range(count):
        step(packed, state, task, task, cheapest_node(packed, state, task, task, searches))
    places = state.places
    if searches:
        key = mixed(world.terms.choice_key, status.arrived)
        places = _searched(packed, state, moves, key, world.terms.deadline_s)
    first_task = world.live.applications[status.newest].first_task
    for task in range(count):
        choice = 0
        while hosts[choice] != places[task]:
            choice += 1
        world.live.tasks[first_task + task].choice, world.live.ready[task] = choice, first_task + task
    status.end_ready = count
    status.timed += count
    status.deciding_ns += clock_ns(world.outlook.timespec) - began_ns


@lean
def _take_in_the_present(world: World, packed: Packed, state: State) -> None:
    topology, beliefs, now_s = world.topology, world.outlook.backlogs, world.status[0].now_s
    for source in packed.application.hosts:
        for core in range(topology.core_start[source], topology.core_start[source + 1]):
            ahead_s = world.terms.promised_share * promised_s(world, source)
            state.free_s[core] = backlogs.wait_s(beliefs[core], now_s) + ahead_s
        for there in packed.application.hosts:
            while topology.previous[source, there] != NONE:
                here = topology.previous[source, there]
                packed.topology.bps[here, there] = present_bps(topology, world.rates, here, there, now_s)
                state.free_s[topology.queue[here, there]] = backlogs.wait_s(beliefs[topology.queue[here, there]], now_s)
                there = here


@lean
def _cost(packed: Packed, state: State, turn: int, deadline_s: float) -> float:
    """It only grows from turn to turn."""
    rules, latency_s = packed.rules, state.totals[turn, LATENCY_S]
    return (
        spent(rules, state, turn)
        + latency_weight(rules) * latency_s
        + rules.omega * (latency_s > deadline_s + TOLERANCE)
    )


@lean(inline=False)
def _served(packed: Packed, state: State, places: np.ndarray, first: int, limit: float, deadline_s: float) -> float:
    """Serve `places` from the task `first` on. The cost, or infinity as soon as it is over `limit`."""
    rewind(state, first)
    for task in range(first, len(places)):
        step(packed, state, task, task, places[task])
        if _cost(packed, state, task + 1, deadline_s) > limit:
            return np.inf
    return _cost(packed, state, len(places), deadline_s)


@inlined
def _searched(packed: Packed, state: State, moves: int, key: np.uint64, deadline_s: float) -> np.ndarray:
    """Annealing over places, from the best of the plan in `state` and of those that keep to one node."""
    app, count = packed.application, len(state.places)
    start = count - count  # Numba would compile `_served` again for a literal 0
    best, least = state.places.copy(), _cost(packed, state, count, deadline_s)
    places = best.copy()
    for node in app.hosts:
        for task in range(count):
            places[task] = node if app.run_s[task, node] < np.inf else best[task]
        cost = _served(packed, state, places, start, least, deadline_s)
        if cost < least:
            best, least = places.copy(), cost
    current, current_cost, served_to = best.copy(), least, start
    for move in range(moves if len(app.hosts) > 1 else 0):
        for task in range(count):
            places[task] = current[task]
        first = _move(packed, places, mixed(key, move))
        limit = current_cost - _FIRST_TEMPERATURE * least * (1 - move / moves) * np.log(uniform(key, move))
        cost = _served(packed, state, places, min(first, served_to), limit, deadline_s)
        served_to = first
        if cost <= limit:
            current, places, current_cost, served_to = places, current, cost, count
            if cost < least:
                best, least = current.copy(), cost
    return best


@lean
def _move(packed: Packed, places: np.ndarray, key: np.uint64) -> int:
    """A task goes alone, with its parents, with its children, or in a swap. Returns the first that may have moved."""
    app, kind = packed.application, uniform(key, 0)
    first = task = int(uniform(key, 1) * len(places))
    old, node = places[task], app.hosts[int(uniform(key, 2) * (len(app.hosts) - 1))]
    node = app.hosts[-1] if node == old else node
    if app.run_s[task, node] < np.inf:
        places[task] = node
    if kind < _SHARE_WITH_NEIGHBOURS:
        near = app.parents if kind < _SHARE_WITH_NEIGHBOURS / 2 else app.children
        for other in near.tasks[near.start[task] : near.start[task + 1]]:
            if app.run_s[other, node] < np.inf:
                places[other], first = node, min(first, other)
    elif kind < _SHARE_WITH_NEIGHBOURS + _SHARE_OF_SWAPS:
        for other in range(task + 1, len(places)):
            if places[other] == node and app.run_s[other, old] < np.inf:
                places[other] = old
                break
    return first
