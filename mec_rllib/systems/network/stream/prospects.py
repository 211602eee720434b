"""What would follow from each choice for a ready task, by the present rates and queues."""

import numpy as np

from mec_rllib.compiled import lean
from mec_rllib.systems.network.physics import hop_begin_s, hop_outcome, larger, run_outcome
from mec_rllib.systems.network.stream import backlogs
from mec_rllib.systems.network.stream.events import copy_at, source_of
from mec_rllib.systems.network.stream.rates import present_bps
from mec_rllib.systems.network.stream.records import World
from mec_rllib.systems.network.topology import NONE


@lean
def look_ahead(world: World, index: int) -> None:
    """Fill the outlook's `prospects`."""
    status, live, topology, terms = world.status[0], world.live, world.topology, world.terms
    task = live.tasks[index]
    app = live.applications[task.application]
    template = world.catalogue.templates[app.template]
    for choice in range(template.choices):
        prospect, run_s = world.outlook.prospects[choice], world.catalogue.options[task.row, choice].run_s
        prospect.own_cost, prospect.penalty, prospect.partner_bytes = np.inf, 0.0, 0.0
        if run_s == np.inf:
            continue
        node = world.catalogue.hosts[app.origin, choice]
        status.stamp += 1
        prospect.ready_s = prospect.spent = prospect.link_wait_s = 0.0
        prospect.hold_s = prospect.crowded_hold_s = prospect.shared_hold_s = 0.0
        for at in range(task.first_fetch, task.end_fetch):
            fetch = live.fetches[at]
            source = source_of(live, fetch, app.origin)
            if source != node:
                there_s = _fetched_s(world, prospect, fetch, source, node, 0.0, template.chain_s)
                prospect.ready_s = larger(prospect.ready_s, there_s)
        prospect.start_s = larger(prospect.ready_s, node_wait_s(world, node))
        prospect.finish_s = prospect.done_s = prospect.start_s + run_s
        energy_j, rent = run_outcome(topology, node, run_s)
        prospect.spent += terms.phi * energy_j + rent
        if task.has_output and node != app.origin:
            output = live.fetches[task.end_fetch]
            prospect.done_s = _fetched_s(world, prospect, output, node, app.origin, prospect.finish_s, template.chain_s)
        prospect.own_cost = prospect.spent + app.latency_weight * prospect.done_s
        if status.now_s - app.arrival_s + least_left_s(task, prospect) > terms.deadline_s:
            prospect.penalty = terms.omega


@lean
def least_left_s(task: np.record, prospect: np.record) -> float:
    """Until the application can end."""
    return larger(prospect.done_s, prospect.finish_s + task.after_s)


@lean
def promised_s(world: World, node: int) -> float:
    """For each of its cores."""
    topology = world.topology
    return world.outlook.backlogs[topology.core_start[node]].promised_s / backlogs.cores_of(topology, node)


@lean
def node_wait_s(world: World, node: int) -> float:
    """Unless promised work counts, every task goes to the same idle node. Among several cores it delays less."""
    _, wait_s = backlogs.soonest_core(world.topology, world.outlook.backlogs, node, world.status[0].now_s)
    share = 1.0 if backlogs.cores_of(world.topology, node) == 1 else world.terms.promised_share
    return wait_s + share * promised_s(world, node)


@lean
def _fetched_s(
    world: World, prospect: np.record, fetch: np.record, source: int, node: int, made_s: float, chain_s: float
) -> float:
    """When the piece would be at `node`. Its hops are added to the prospect, and hold up the prospect's later ones."""
    status, topology, outlook = world.status[0], world.topology, world.outlook
    here, hops, at_s, now_s = node, 0, made_s, status.now_s
    while here != source:
        copy = copy_at(world.live, fetch.piece, here)
        if copy != NONE:
            held = world.live.copies[copy]
            at_s = 0.0 if held.has_arrived else larger(held.believed_arrival_s - now_s, 0.0)
            break
        outlook.path[hops] = here
        here, hops = topology.previous[source, here], hops + 1
    for step in range(hops - 1, -1, -1):
        there = outlook.path[step]
        backlog, trial = outlook.backlogs[topology.queue[here, there]], outlook.trials[topology.queue[here, there]]
        hold_s = 8 * fetch.size_bytes / present_bps(topology, world.rates, here, there, now_s)
        begin_s = hop_begin_s(
            topology, at_s, trial.free_s if trial.stamp == status.stamp else backlogs.wait_s(backlog, now_s)
        )
        if trial.stamp != status.stamp:
            prospect.link_wait_s += begin_s - at_s
        trial.stamp, trial.free_s = status.stamp, begin_s + hold_s
        at_s, energy_j = hop_outcome(topology, here, there, begin_s, hold_s)
        prospect.spent += world.terms.phi * energy_j
        if world.terms.wants_features:
            prospect.hold_s += hold_s
            prospect.crowded_hold_s += hold_s * backlogs.load(backlog, now_s, chain_s) * topology.contention
            prospect.shared_hold_s += hold_s * fetch.is_shared
        here = there
    return at_s
