"""What happens in a stream: an application arrives, a task is placed, a piece is asked for or arrives, a task finishes.

Links and cores serve first come, first served, so the end of a use is scheduled as soon as it joins its queue.
"""

import numpy as np

from mec_rllib.compiled import lean
from mec_rllib.graphs.pieces import ORIGIN
from mec_rllib.systems.network.physics import TOLERANCE, hop_begin_s, hop_outcome, larger, run_outcome, run_start
from mec_rllib.systems.network.stream import backlogs
from mec_rllib.systems.network.stream.chance import mixed, normal
from mec_rllib.systems.network.stream.heap import schedule
from mec_rllib.systems.network.stream.rates import present_bps, true_hold_s
from mec_rllib.systems.network.stream.records import Live, World
from mec_rllib.systems.network.topology import NONE


@lean
def pass_time(status: np.record, until_s: float) -> None:
    status.accrued_cost += status.cost_per_s * (until_s - status.now_s)
    status.now_s = until_s


@lean
def has_room_for(status: np.record, live: Live, template: np.record, number: int) -> bool:
    return live.spare[number] != NONE or (
        status.applications < len(live.applications)
        and status.tasks + template.tasks <= len(live.tasks)
        and status.fetches + template.fetches <= len(live.fetches)
    )


@lean
def arrive(world: World) -> None:
    status, live, catalogue = world.status[0], world.live, world.catalogue
    arrival = world.truth.arrivals[status.arrived]
    template = catalogue.templates[arrival.template]
    status.newest = _take_records(status, live, template, arrival.template)
    app = live.applications[status.newest]
    app.number, app.template, app.origin, app.arrival_s = status.arrived, arrival.template, arrival.origin, status.now_s
    app.placed, app.undone, app.unplaced_s, app.first_step = 0, template.tasks, template.work_s, status.steps
    app.expected_end_s = status.now_s
    app.latency_weight = 1 - world.terms.phi + world.terms.phi * catalogue.idle_w[arrival.origin]
    status.arrived += 1
    status.steps += template.tasks
    status.cost_per_s += app.latency_weight
    for at in range(template.fetches):
        live.fetches[app.first_fetch + at] = catalogue.fetches[template.first_fetch + at]
        fetch = live.fetches[app.first_fetch + at]
        fetch.task, fetch.maker = fetch.task + app.first_task, _shifted(fetch.maker, app.first_task)
        fetch.piece, fetch.next_handed = fetch.piece + app.first_fetch, _shifted(fetch.next_handed, app.first_fetch)
    for at in range(template.tasks):
        live.tasks[app.first_task + at] = catalogue.tasks[template.first_task + at]
        task = live.tasks[app.first_task + at]
        task.application, task.row = status.newest, template.first_task + at
        task.first_fetch, task.end_fetch = task.first_fetch + app.first_fetch, task.end_fetch + app.first_fetch
        task.first_handed = _shifted(task.first_handed, app.first_fetch)
        if task.unmade == 0:
            _make_ready(status, live, app.first_task + at)


@lean
def _shifted(index: int, by: int) -> int:
    """NONE and ORIGIN stay as they are."""
    return index + by if index >= 0 else index


@lean
def _take_records(status: np.record, live: Live, template: np.record, number: int) -> int:
    spare = live.spare[number]
    if spare != NONE:
        live.spare[number] = live.applications[spare].next_spare
        return spare
    app = live.applications[status.applications]
    app.first_task, app.first_fetch = status.tasks, status.fetches
    status.applications += 1
    status.tasks += template.tasks
    status.fetches += template.fetches
    return status.applications - 1


@lean
def _make_ready(status: np.record, live: Live, index: int) -> None:
    task = live.tasks[index]
    app = live.applications[task.application]
    app.expected_end_s = larger(app.expected_end_s, status.now_s + task.least_s + task.after_s)
    live.ready[status.end_ready] = index
    status.end_ready += 1


@lean
def _queue_ask(status: np.record, live: Live, fetch: int) -> None:
    live.asks[status.end_ask] = fetch
    status.end_ask += 1


@lean
def place(world: World, index: int) -> None:
    """At the task's `choice`. If that is before its parents have finished, only its inputs exist to be asked for."""
    status, live = world.status[0], world.live
    task = live.tasks[index]
    app = live.applications[task.application]
    task.node, task.turn = world.catalogue.hosts[app.origin, task.choice], app.placed
    app.placed += 1
    app.unplaced_s -= task.least_s
    status.placed += 1
    nominal_s = world.catalogue.options[task.row, task.choice].run_s
    world.outlook.backlogs[world.topology.core_start[task.node]].promised_s += nominal_s
    for fetch in range(task.first_fetch, task.end_fetch):
        if task.unmade == 0 or live.fetches[fetch].maker == ORIGIN:
            _queue_ask(status, live, fetch)
    if task.missing == 0:
        _reach_node(world, index)


@lean
def copy_at(live: Live, piece: int, node: int) -> int:
    copy = live.fetches[piece].last_copy
    while copy != NONE and live.copies[copy].node != node:
        copy = live.copies[copy].earlier
    return copy


@lean
def source_of(live: Live, fetch: np.record, origin: int) -> int:
    return origin if fetch.maker == ORIGIN else live.tasks[fetch.maker].node


@lean
def ask(world: World, index: int) -> None:
    """Unless the piece is there, the fetch waits for its next hop, which starts now if it is not booked."""
    live = world.live
    fetch = live.fetches[index]
    task = live.tasks[fetch.task]
    origin = live.applications[task.application].origin
    source, here, there, awaited = source_of(live, fetch, origin), origin if fetch.is_output else task.node, NONE, NONE
    while here != source:  # back along the route, to the last node that has it
        copy = copy_at(live, fetch.piece, here)
        if copy != NONE and live.copies[copy].has_arrived:
            break
        here, there, awaited = world.topology.previous[source, here], here, copy
    if there != NONE:
        fetch.next_waiter = NONE
        if awaited == NONE:
            _send(world, index, here, there)
        else:
            live.fetches[live.copies[awaited].last_waiter].next_waiter = index
            live.copies[awaited].last_waiter = index
    elif fetch.is_output:
        _be_done(world, task.application)
    else:
        task.missing -= 1
        if task.missing == 0:
            _reach_node(world, fetch.task)


@lean
def has_room_for_a_copy(status: np.record, live: Live) -> bool:
    return status.spare_copy != NONE or status.copies < len(live.copies)


@lean
def new_copy(status: np.record, live: Live, piece: int, node: int) -> int:
    index = status.spare_copy
    if index == NONE:
        index = status.copies
        status.copies += 1
    else:
        status.spare_copy = live.copies[index].earlier
    live.copies[index].node, live.copies[index].earlier = node, live.fetches[piece].last_copy
    live.fetches[piece].last_copy = index
    return index


@lean
def _send(world: World, waiter: int, here: int, there: int) -> None:
    status, live, topology, truth = world.status[0], world.live, world.topology, world.truth
    fetch, queue, now_s = live.fetches[waiter], topology.queue[here, there], status.now_s
    index = new_copy(status, live, fetch.piece, there)
    copy = live.copies[index]
    copy.sender, copy.has_arrived, copy.first_waiter, copy.last_waiter = here, False, waiter, waiter

    backlog = world.outlook.backlogs[queue]
    copy.believed_hold_s = 8 * fetch.size_bytes / present_bps(topology, world.rates, here, there, now_s)
    believed_begin_s = hop_begin_s(topology, now_s, now_s + backlogs.wait_s(backlog, now_s))
    copy.believed_arrival_s, _ = hop_outcome(topology, here, there, believed_begin_s, copy.believed_hold_s)
    backlogs.join(backlog, now_s, copy.believed_hold_s, topology.latency_s[here, there])

    begin_s = hop_begin_s(topology, now_s, truth.free_s[queue])
    copy.hold_s = true_hold_s(topology, world.rates, here, there, fetch.size_bytes, begin_s)
    arrival_s, copy.energy_j = hop_outcome(topology, here, there, begin_s, copy.hold_s)
    truth.free_s[queue] = begin_s + copy.hold_s
    truth.busy_s[queue] += copy.hold_s
    schedule(status, live.events, arrival_s, index, True)


@lean
def receive(world: World, index: int) -> None:
    status, live = world.status[0], world.live
    copy = live.copies[index]
    copy.has_arrived = True
    backlog = world.outlook.backlogs[world.topology.queue[copy.sender, copy.node]]
    backlogs.leave(backlog, status.now_s, copy.believed_hold_s)
    backlogs.note_work(backlog, status.now_s, copy.hold_s)
    waiter = copy.first_waiter
    _charge(world, live.tasks[live.fetches[waiter].task].application, copy.energy_j, 0.0)
    while waiter != NONE:
        _queue_ask(status, live, waiter)
        waiter = live.fetches[waiter].next_waiter


@lean
def _reach_node(world: World, index: int) -> None:
    status, topology, truth, beliefs = world.status[0], world.topology, world.truth, world.outlook.backlogs
    task = world.live.tasks[index]
    app, nominal_s = world.live.applications[task.application], world.catalogue.options[task.row, task.choice].run_s
    whole_node = beliefs[topology.core_start[task.node]]
    whole_node.promised_s = whole_node.promised_s - nominal_s if whole_node.promised_s > (1 + 1e-9) * nominal_s else 0.0
    task.believed_core, _ = backlogs.soonest_core(topology, beliefs, task.node, status.now_s)
    backlogs.join(beliefs[task.believed_core], status.now_s, nominal_s, 0.0)

    position, spread = index - app.first_task, world.terms.run_time_noise
    task.run_s = nominal_s
    if spread > 0:
        task.run_s *= np.exp(spread * normal(mixed(world.terms.noise_key, app.number), position) - spread**2 / 2)
    core, start_s = run_start(topology, truth.free_s, task.node, status.now_s)
    truth.free_s[core] = finish_s = start_s + task.run_s
    truth.busy_s[core] += task.run_s
    schedule(status, world.live.events, finish_s, index, False)
    if len(truth.steps) > 0:
        step = truth.steps[app.first_step + task.turn]
        step.position, step.node, step.start_s, step.finish_s = position, task.node, start_s, finish_s


@lean
def finish(world: World, index: int) -> None:
    """First its output is asked for, and then its children go on, in their order."""
    status, live, topology, beliefs = world.status[0], world.live, world.topology, world.outlook.backlogs
    task = live.tasks[index]
    task.has_finished = True
    backlogs.leave(beliefs[task.believed_core], status.now_s, world.catalogue.options[task.row, task.choice].run_s)
    cores = backlogs.cores_of(topology, task.node)
    backlogs.note_work(beliefs[topology.core_start[task.node]], status.now_s, task.run_s / cores)
    energy_j, rent = run_outcome(topology, task.node, task.run_s)
    _charge(world, task.application, energy_j, rent)
    if task.has_output:
        _queue_ask(status, live, task.end_fetch)
    handed = task.first_handed
    while handed != NONE:
        child = live.tasks[live.fetches[handed].task]
        child.unmade -= 1
        if child.node != NONE:
            _queue_ask(status, live, handed)
        elif child.unmade == 0:
            _make_ready(status, live, live.fetches[handed].task)
        handed = live.fetches[handed].next_handed
    if not task.has_output:
        _be_done(world, task.application)


@lean
def _charge(world: World, application: int, energy_j: float, rent: float) -> None:
    """Only once a use has ended, or a reward would tell of the future."""
    outcome = world.truth.outcomes[world.live.applications[application].number]
    outcome.energy_j += energy_j
    outcome.rent += rent
    world.status[0].accrued_cost += world.terms.phi * energy_j + rent


@lean
def _be_done(world: World, application: int) -> None:
    status, live = world.status[0], world.live
    app = live.applications[application]
    app.undone -= 1
    if app.undone > 0:
        return
    outcome = world.truth.outcomes[app.number]
    outcome.latency_s = status.now_s - app.arrival_s
    outcome.energy_j += world.catalogue.idle_w[app.origin] * outcome.latency_s
    status.cost_per_s -= app.latency_weight
    status.accrued_cost += world.terms.omega * (outcome.latency_s > world.terms.deadline_s + TOLERANCE)
    for fetch in range(app.first_fetch, app.first_fetch + world.catalogue.templates[app.template].fetches):
        copy = live.fetches[fetch].last_copy
        while copy != NONE:
            earlier = live.copies[copy].earlier
            live.copies[copy].earlier, status.spare_copy = status.spare_copy, copy
            copy = earlier
    app.next_spare, live.spare[app.template] = live.spare[app.template], application
