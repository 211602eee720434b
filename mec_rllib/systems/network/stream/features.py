"""What a policy sees of each choice for a ready task. It means the same on any network, with any number of nodes.

A time counts as its cost. The unit of cost is the task's own, at the choice that looks best in the long run.
"""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import lean
from mec_rllib.graphs.pieces import ORIGIN
from mec_rllib.systems.episodes import put_squashed
from mec_rllib.systems.network.physics import hop_outcome, larger
from mec_rllib.systems.network.stream import backlogs
from mec_rllib.systems.network.stream.prospects import least_left_s, promised_s
from mec_rllib.systems.network.stream.rates import present_bps
from mec_rllib.systems.network.stream.records import World
from mec_rllib.systems.network.topology import NONE

_MOST_LOOKED_AT = 8  # of a task's rivals, its children and each one's pieces, so that a decision's time is bounded


class OwnFeatures(NamedTuple):
    is_allowed: float  # all the features are 0 where it is not
    extra_cost: float  # greedy's estimate, above its least
    is_local: float
    fetch_time: float
    link_wait: float
    core_wait: float
    run_time: float
    way_home: float  # of its output
    spent: float  # its energy and rent


class CrowdFeatures(NamedTuple):
    """What it takes from other applications."""

    link_time: float
    crowded_link_time: float  # weighted by each link's load
    shared_link_time: float  # for pieces that other tasks need too
    crowded_run_time: float
    node_load: float
    promised_work: float


class ApplicationFeatures(NamedTuple):
    onward_cost: float  # above its least
    delay: float  # of the application's expected end
    slack: float  # until that end
    chain_after: float  # at this node's speed
    work_left: float  # likewise, for each core
    partner_wait: float  # from its finish until that of its most urgent child's other parents, of those placed
    deadline_used: float  # the share of it that is gone by the soonest end


class PieceFeatures(NamedTuple):
    """Of the pieces that it makes."""

    cost_to_origin: float
    cost_to_server: float  # the one that looks best
    cost_to_partners: float  # to where most of its children's other pieces are
    partner_share: float  # of those pieces' bytes, the share that is here


class SettingFeatures(NamedTuple):
    """The same for all its choices."""

    uplink_level: float  # the logarithm of the present rate towards that server, over its usual one
    uplink_load: float
    latency_share: float  # of the unit of cost
    unplaced_partners: float  # its most urgent child's other parents that have no place yet


class RivalFeatures(NamedTuple):
    """Of the application's other tasks that are ready now, and come after this one."""

    other_ready_tasks: float
    rivals_work: float  # at that server
    rivals_link_time: float  # if all their pieces took that first link
    work_share: float  # its own, against theirs on average
    bytes_share: float
    rival_chain: float  # the longest, against its own


_GROUPS = OwnFeatures, CrowdFeatures, ApplicationFeatures, PieceFeatures, SettingFeatures, RivalFeatures
FEATURES = tuple(name for group in _GROUPS for name in group._fields)
IS_ALLOWED, EXTRA_COST = FEATURES.index("is_allowed"), FEATURES.index("extra_cost")


class _Bearings(NamedTuple):
    """What all of a task's choices are measured against."""

    least_cost: float
    least_onward_cost: float
    best: int  # the choice that looks best in the long run
    server: int  # and the best but for the origin, unless there is none


class _Partners(NamedTuple):
    """The makers of the other pieces that a task's children need."""

    choice: int  # that has the most of their bytes
    total_bytes: float
    finish_s: float  # for the most urgent child: the last expected finish, and how many are not placed
    unplaced: int


@lean
def describe(world: World, index: int) -> None:
    """Fill the outlook's `features` from its `prospects`."""
    status, topology, outlook, options = world.status[0], world.topology, world.outlook, world.catalogue.options
    task, now_s = world.live.tasks[index], status.now_s
    app = world.live.applications[task.application]
    template, hosts = world.catalogue.templates[app.template], world.catalogue.hosts[app.origin]
    bearings = _bearings(outlook.prospects, options[task.row], template.choices)
    partners = _find_partners(world, index)
    best = outlook.prospects[bearings.best]
    per_cost = 1 / larger(best.own_cost + template.unit_cost, 1e-300)
    per_s, server = app.latency_weight * per_cost, hosts[bearings.server]
    uplink_level, uplink_load, uplink_bps = _uplink(world, app.origin, server, template.chain_s)
    setting = SettingFeatures(uplink_level, 2 * uplink_load, best.done_s * per_s, partners.unplaced / 2)
    rivals = _rivals(world, task, bearings.server, per_s, uplink_bps)
    for choice in range(len(outlook.features)):
        prospect, row = outlook.prospects[choice], outlook.features[choice]
        if choice >= template.choices or prospect.own_cost == np.inf:
            row[:] = 0
            continue
        node, option = hosts[choice], options[task.row, choice]
        own = OwnFeatures(
            is_allowed=1.0,
            extra_cost=(prospect.own_cost + prospect.penalty - bearings.least_cost) * per_cost,
            is_local=1.0 if choice == 0 else 0.0,
            fetch_time=prospect.ready_s * per_s,
            link_wait=prospect.link_wait_s * per_s,
            core_wait=(prospect.start_s - prospect.ready_s) * per_s,
            run_time=option.run_s * per_s,
            way_home=(prospect.done_s - prospect.finish_s) * per_s,
            spent=prospect.spent * per_cost,
        )
        node_load = backlogs.load(outlook.backlogs[topology.core_start[node]], now_s, template.chain_s)
        crowd = CrowdFeatures(
            link_time=prospect.hold_s * per_s,
            crowded_link_time=2 * prospect.crowded_hold_s * per_s,
            shared_link_time=prospect.shared_hold_s * per_s,
            crowded_run_time=2 * option.run_s * node_load * per_s,
            node_load=2 * node_load,
            promised_work=promised_s(world, node) * per_s,
        )
        slowness, end_s = _slowness(task, option), now_s + least_left_s(task, prospect)
        application = ApplicationFeatures(
            onward_cost=(option.onward_cost - bearings.least_onward_cost) * per_cost,
            delay=larger(end_s - app.expected_end_s, 0.0) * per_s,
            slack=larger(app.expected_end_s - end_s, 0.0) * per_s,
            chain_after=task.after_s * slowness * per_s / 2,
            work_left=(app.unplaced_s - task.least_s) * slowness / backlogs.cores_of(topology, node) * per_s / 4,
            partner_wait=larger(partners.finish_s - now_s - prospect.finish_s, 0.0) * per_s,
            deadline_used=(end_s - app.arrival_s) / larger(world.terms.deadline_s, 1e-300),
        )
        partners_node = hosts[partners.choice] if partners.total_bytes else node
        pieces = PieceFeatures(
            cost_to_origin=_carrying_cost(world, task, node, app.origin) * per_cost,
            cost_to_server=_carrying_cost(world, task, node, server) * per_cost,
            cost_to_partners=_carrying_cost(world, task, node, partners_node) * per_cost,
            partner_share=prospect.partner_bytes / partners.total_bytes if partners.total_bytes else 0.0,
        )
        column = put_squashed(row, 0, own)
        column = put_squashed(row, column, crowd)
        column = put_squashed(row, column, application)
        column = put_squashed(row, column, pieces)
        column = put_squashed(row, column, setting)
        put_squashed(row, column, rivals)


@lean
def _bearings(prospects: np.ndarray, options: np.ndarray, choices: int) -> _Bearings:
    least_cost = least_onward_cost = best_total = server_total = np.inf
    best = server = 0
    for choice in range(choices):
        own_cost = prospects[choice].own_cost
        if own_cost == np.inf:
            continue
        least_cost = min(least_cost, own_cost + prospects[choice].penalty)
        least_onward_cost = min(least_onward_cost, options[choice].onward_cost)
        total = own_cost + options[choice].onward_cost
        if total < best_total:
            best, best_total = choice, total
        if choice > 0 and total < server_total:
            server, server_total = choice, total
    return _Bearings(least_cost, least_onward_cost, best, server)


@lean
def _find_partners(world: World, index: int) -> _Partners:
    """It also adds up each prospect's `partner_bytes`."""
    live, prospects = world.live, world.outlook.prospects
    handed, most, total_bytes, finish_s, unplaced = live.tasks[index].first_handed, 0, 0.0, 0.0, 0
    for turn in range(_MOST_LOOKED_AT):
        if handed == NONE:
            break
        child = live.tasks[live.fetches[handed].task]
        for at in range(child.first_fetch, min(child.end_fetch, child.first_fetch + _MOST_LOOKED_AT)):
            fetch, choice = live.fetches[at], 0
            if fetch.maker != ORIGIN:
                partner = live.tasks[fetch.maker]
                if partner.node == NONE:
                    unplaced += turn == 0 and fetch.maker != index
                    continue
                choice = partner.choice
                if turn == 0 and not partner.has_finished:
                    finish_s = larger(finish_s, partner.expected_finish_s)
            prospects[choice].partner_bytes += fetch.size_bytes
            total_bytes += fetch.size_bytes
            most = choice if prospects[choice].partner_bytes > prospects[most].partner_bytes else most
        handed = live.fetches[handed].next_handed
    return _Partners(most, total_bytes, finish_s, unplaced)


@lean
def _rivals(world: World, task: np.record, server: int, per_s: float, uplink_bps: float) -> RivalFeatures:
    status, live = world.status[0], world.live
    count = min(status.end_ready - status.next_ready - 1, _MOST_LOOKED_AT)
    work_s = fetched_bytes = chain_s = 0.0
    for at in range(status.next_ready + 1, status.next_ready + 1 + count):
        rival = live.tasks[live.ready[at]]
        work_s, fetched_bytes = work_s + rival.least_s, fetched_bytes + rival.fetched_bytes
        chain_s = larger(chain_s, rival.least_s + rival.after_s)
    return RivalFeatures(
        other_ready_tasks=count / 3,
        rivals_work=work_s * _slowness(task, world.catalogue.options[task.row, server]) * per_s / 2,
        rivals_link_time=8 * fetched_bytes / uplink_bps * per_s / 2,
        work_share=_contrast(count * task.least_s, work_s),
        bytes_share=_contrast(count * task.fetched_bytes, fetched_bytes),
        rival_chain=_contrast(chain_s, task.least_s + task.after_s),
    )


@lean
def _slowness(task: np.record, option: np.record) -> float:
    return option.run_s / task.least_s if task.least_s > 0 else 1.0


@lean
def _contrast(first: float, second: float) -> float:
    """From -2 to 2."""
    return 2 * (first - second) / (first + second) if first + second > 0 else 0.0


@lean
def _carrying_cost(world: World, task: np.record, source: int, there: int) -> float:
    """Of the pieces that the task makes, at the present rates and with no queues."""
    topology, app, cost = world.topology, world.live.applications[task.application], 0.0
    while there != source and task.first_handed != NONE:
        here = topology.previous[source, there]
        hold_s = 8 * task.made_bytes / present_bps(topology, world.rates, here, there, world.status[0].now_s)
        time_s, energy_j = hop_outcome(topology, here, there, 0.0, hold_s)
        cost, there = cost + app.latency_weight * time_s + world.terms.phi * energy_j, here
    return cost


@lean
def _uplink(world: World, origin: int, there: int, chain_s: float) -> tuple[float, float, float]:
    """The level, the load and the present rate of the first link towards a node."""
    topology, now_s = world.topology, world.status[0].now_s
    if there == origin:
        return 0.0, 0.0, np.inf
    while topology.previous[origin, there] != origin:
        there = topology.previous[origin, there]
    bps = present_bps(topology, world.rates, origin, there, now_s)
    load = backlogs.load(world.outlook.backlogs[topology.queue[origin, there]], now_s, chain_s) * topology.contention
    return np.log(bps / topology.bps[origin, there]), load, bps
