"""A lower bound on the final cost of a plan that is partly made, if no further task fails.

It is what has been spent, plus the least that each remaining task costs to run, plus the larger of two relaxations:

- path: the dearest chain of tasks, each at its best node, with no queue but the cores' present ones;
- load: the latency is at least any weighted mean of when the cores finish.
"""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import kernel, lean
from mec_rllib.graphs.pieces import ORIGIN
from mec_rllib.systems.network.physics import (
    LATENCY_S,
    Packed,
    State,
    first_free_core,
    larger,
    latency_weight,
    new_state,
    running_cost,
    spent,
    transfer_s,
    way_home_s,
)
from mec_rllib.systems.network.topology import NONE

_MOST_HOSTS_TO_PAIR = 6  # with more, the cheapest way into a node stands for every way, to save time


class Outlook(NamedTuple):
    """What the bound needs that no step changes, and room for its work."""

    least_running_cost: np.ndarray  # (tasks)
    least_load: np.ndarray  # (tasks): its run time, weighted by its node's `load_weight`, where that is least
    load_weight: np.ndarray  # (nodes): of each core; they sum to 1
    inbound_per_byte: np.ndarray  # (nodes): the least cost of a byte from any other host
    inbound_fixed: np.ndarray  # (nodes): and of a piece
    chains: np.ndarray  # (tasks, hosts): the dearest chain that ends in the task at that host
    best_chains: np.ndarray  # (tasks)


@kernel
def outlook_of(packed: Packed) -> Outlook:
    topology, app, weight = packed.topology, packed.application, latency_weight(packed.rules)
    count, nodes = app.run_s.shape
    per_byte, fixed, load_weight = np.full(nodes, np.inf), np.full(nodes, np.inf), np.zeros(nodes)
    all_weights = 0.0
    for node in app.hosts:
        for other in app.hosts:
            if other != node:
                byte = weight * topology.route_s_per_byte[other, node]
                per_byte[node] = min(per_byte[node], byte + packed.rules.phi * topology.route_j_per_byte[other, node])
                fixed[node] = min(fixed[node], weight * topology.route_latency_s[other, node])
        tasks = total_s = 0.0
        for task in range(count):
            if app.run_s[task, node] < np.inf:
                tasks, total_s = tasks + 1, total_s + app.run_s[task, node]
        load_weight[node] = tasks / max(total_s, 1e-100)
        all_weights += load_weight[node] * (topology.core_start[node + 1] - topology.core_start[node])
    least_cost, least_load = np.full(count, np.inf), np.full(count, np.inf)
    for node in app.hosts:
        load_weight[node] /= all_weights
        for task in range(count):
            if app.run_s[task, node] < np.inf:
                least_cost[task] = min(least_cost[task], running_cost(packed, task, node))
                least_load[task] = min(least_load[task], load_weight[node] * app.run_s[task, node])
    chains = np.empty((count, len(app.hosts)))
    return Outlook(least_cost, least_load, load_weight, per_byte, fixed, chains, np.empty(count))


@kernel
def bound_on_all_plans(packed: Packed) -> float:
    is_placed = np.zeros(len(packed.application.run_s), np.bool_)
    return lower_bound(packed, outlook_of(packed), new_state(packed), 0, is_placed)


@lean
def lower_bound(packed: Packed, outlook: Outlook, state: State, turn: int, is_placed: np.ndarray) -> float:
    """Without the cost of the failures so far."""
    topology, app, weight = packed.topology, packed.application, latency_weight(packed.rules)
    dearest, load_s, least_cost = weight * state.totals[turn, LATENCY_S], 0.0, 0.0
    for node in app.hosts:
        for core in range(topology.core_start[node], topology.core_start[node + 1]):
            load_s += outlook.load_weight[node] * state.free_s[core]
    for task in range(len(is_placed)):
        if is_placed[task]:
            continue
        load_s, least_cost = load_s + outlook.least_load[task], least_cost + outlook.least_running_cost[task]
        best = best_with_output = np.inf
        for host, node in enumerate(app.hosts):
            chain = outlook.chains[task, host] = _chain(packed, outlook, state, is_placed, task, host)
            home_j = app.output_bytes[task] * topology.route_j_per_byte[node, topology.origin]
            best = min(best, chain)
            best_with_output = min(
                best_with_output, chain + weight * way_home_s(packed, task, node) + packed.rules.phi * home_j
            )
        outlook.best_chains[task], dearest = best, larger(dearest, best_with_output)
    return spent(packed.rules, state, turn) + least_cost + larger(dearest, weight * load_s)


@lean
def _chain(packed: Packed, outlook: Outlook, state: State, is_placed: np.ndarray, task: int, host: int) -> float:
    """The weighted finish, plus the energy and rent that one chain up to it adds to the tasks' least."""
    topology, app, weight = packed.topology, packed.application, latency_weight(packed.rules)
    node = app.hosts[host]
    if app.run_s[task, node] == np.inf:
        return np.inf
    chain = weight * state.free_s[first_free_core(topology, state.free_s, node)]
    for fetch in range(app.fetch_start[task], app.fetch_start[task + 1]):
        piece = app.fetched[fetch]
        maker, size_bytes = app.maker[piece], app.size_bytes[piece]
        if maker == ORIGIN or is_placed[maker]:
            source, made_s = (topology.origin, 0.0) if maker == ORIGIN else (state.places[maker], state.finish_s[maker])
            arrival = weight * (made_s + transfer_s(topology, source, node, size_bytes))
            if state.last_copy[piece] == NONE:  # otherwise its energy may have been spent already
                arrival += packed.rules.phi * size_bytes * topology.route_j_per_byte[source, node]
        else:
            arrival = _earliest_arrival(packed, outlook, piece, host)
        chain = larger(chain, arrival)
    return chain + weight * app.run_s[task, node] + running_cost(packed, task, node) - outlook.least_running_cost[task]


@lean
def _earliest_arrival(packed: Packed, outlook: Outlook, piece: int, host: int) -> float:
    """As a chain's cost, for a piece whose maker is not yet placed."""
    topology, app, weight = packed.topology, packed.application, latency_weight(packed.rules)
    maker, size_bytes, node = app.maker[piece], app.size_bytes[piece], app.hosts[host]
    arrival = outlook.chains[maker, host]
    if len(app.hosts) > _MOST_HOSTS_TO_PAIR:
        moved = size_bytes * outlook.inbound_per_byte[node] + outlook.inbound_fixed[node]
        return min(arrival, outlook.best_chains[maker] + moved)
    for other, source in enumerate(app.hosts):
        energy_j = size_bytes * topology.route_j_per_byte[source, node]
        moved = weight * transfer_s(topology, source, node, size_bytes) + packed.rules.phi * energy_j
        arrival = min(arrival, outlook.chains[maker, other] + moved)
    return arrival
