"""The network model: one hop, one run and one step of a plan, each written once.

A `State` logs what each step takes, so that a solver can try steps and take them back, and a chart can show them.
"""

from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import kernel, lean
from mec_rllib.graphs.pieces import ORIGIN
from mec_rllib.graphs.task_graph import Neighbours
from mec_rllib.systems.network.topology import NONE, Topology

TOLERANCE = 1e-12
# The columns of a State's `totals`, `marks`, `uses`, `use_times_s` and `copies`.
LATENCY_S, ENERGY_J, RENT, FAILURES, SUM_OF_DONE_S = range(5)
USES, COPIES = range(2)
RESOURCE, FROM_NODE, TO_NODE = range(3)
WAS_FREE_S, BEGIN_S, END_S = range(3)
PIECE, NODE, EARLIER_COPY = range(3)


class Application(NamedTuple):
    """A graph on a topology, with its tasks by position."""

    run_s: np.ndarray  # (tasks, nodes); infinite where the task may not run
    hosts: np.ndarray  # the nodes where some task may run
    parents: Neighbours
    children: Neighbours
    fetch_start: np.ndarray  # (tasks + 1): a task fetches the pieces in `fetched` from its entry up to the next
    fetched: np.ndarray
    maker: np.ndarray  # (pieces): a position, or ORIGIN
    size_bytes: np.ndarray  # (pieces)
    is_shared: np.ndarray  # (pieces): whether several tasks fetch it, so that its copies are worth remembering
    output_bytes: np.ndarray  # (tasks)
    max_delay_s: np.ndarray  # (tasks)


class Rules(NamedTuple):
    phi: float
    omega: float
    deadline_s: float
    idle_w: float  # the origin's


class Packed(NamedTuple):
    """A problem as the kernels see it."""

    topology: Topology
    application: Application
    rules: Rules
    resource_count: int
    most_hops: int  # on any route between hosts


class State(NamedTuple):
    """A plan that is partly served. A *use* is one task on a core or one hop on a link."""

    free_s: np.ndarray  # (resources): when each is next free
    places: np.ndarray  # (tasks)
    finish_s: np.ndarray  # (tasks)
    totals: np.ndarray  # (turns + 1, 5): before each turn
    marks: np.ndarray  # (turns + 1, 2): how many uses and copies there were before each turn
    counts: np.ndarray  # (2): how many there are now
    uses: np.ndarray  # (uses, 3)
    use_times_s: np.ndarray  # (uses, 3)
    copies: np.ndarray  # (copies, 3): a shared piece at a node other than its source
    copy_times_s: np.ndarray  # (copies): when it arrives there
    last_copy: np.ndarray  # (pieces): where each piece's chain of copies starts, or NONE
    path: np.ndarray  # (nodes): room for one route


class Step(NamedTuple):
    start_s: float
    finish_s: float
    done_s: float  # when its output, if any, is at the origin
    failed: bool


@kernel
def new_state(packed: Packed) -> State:
    app = packed.application
    count, most_uses = len(app.run_s), len(app.run_s) + (len(app.fetched) + len(app.run_s)) * packed.most_hops
    most_copies = 0
    for piece in app.fetched:
        most_copies += packed.most_hops * app.is_shared[piece]
    return State(
        free_s=np.zeros(packed.resource_count),
        places=np.zeros(count, np.int32),
        finish_s=np.zeros(count),
        totals=np.zeros((count + 1, 5)),
        marks=np.zeros((count + 1, 2), np.int64),
        counts=np.zeros(2, np.int64),
        uses=np.empty((most_uses, 3), np.int64),
        use_times_s=np.empty((most_uses, 3)),
        copies=np.empty((most_copies, 3), np.int64),
        copy_times_s=np.empty(most_copies),
        last_copy=np.full(len(app.maker), NONE),
        path=np.empty(len(packed.topology.hz), np.int64),
    )


@lean
def larger(first: float, second: float) -> float:
    """One instruction, where `max` also looks for NaN."""
    return first if first > second else second


@lean
def _occupy(state: State, resource: int, here: int, there: int, begin_s: float, hold_s: float) -> float:
    use, end_s = np.uint64(state.counts[USES]), begin_s + hold_s  # unsigned indices skip the test for wrapping
    state.uses[use, RESOURCE], state.uses[use, FROM_NODE], state.uses[use, TO_NODE] = resource, here, there
    state.use_times_s[use, WAS_FREE_S] = state.free_s[np.uint64(resource)]
    state.use_times_s[use, BEGIN_S], state.use_times_s[use, END_S] = begin_s, end_s
    state.free_s[np.uint64(resource)] = end_s
    state.counts[USES] += 1
    return end_s


@lean
def hop_begin_s(topology: Topology, ready_s: float, queue_free_s: float) -> float:
    return larger(ready_s, queue_free_s) if topology.contention else ready_s


@lean
def hop_outcome(topology: Topology, here: int, there: int, begin_s: float, hold_s: float) -> tuple[float, float]:
    """When the piece arrives, and the energy that it takes."""
    link = np.uint64(here), np.uint64(there)
    power_w = topology.send_w[link[0]] + topology.receive_w[link[1]]
    return begin_s + hold_s + topology.latency_s[link], power_w * hold_s


@lean
def hop(
    topology: Topology, state: State, here: int, there: int, size_bytes: float, ready_s: float
) -> tuple[float, float]:
    link = np.uint64(here), np.uint64(there)
    queue, hold_s = topology.queue[link], 8 * size_bytes / topology.bps[link]
    begin_s = hop_begin_s(topology, ready_s, state.free_s[np.uint64(queue)])
    _occupy(state, queue, here, there, begin_s, hold_s)
    return hop_outcome(topology, here, there, begin_s, hold_s)


@lean
def first_free_core(topology: Topology, free_s: np.ndarray, node: int) -> int:
    core = topology.core_start[np.uint64(node)]
    for other in range(core + 1, topology.core_start[np.uint64(node + 1)]):
        if free_s[np.uint64(core)] == 0:
            break
        if free_s[np.uint64(other)] < free_s[np.uint64(core)]:
            core = other
    return core


@lean
def run_start(topology: Topology, free_s: np.ndarray, node: int, ready_s: float) -> tuple[int, float]:
    """The core that a task gets, and when."""
    core = first_free_core(topology, free_s, node)
    return core, larger(ready_s, free_s[np.uint64(core)])


@lean
def run_outcome(topology: Topology, node: int, run_s: float) -> tuple[float, float]:
    """The energy and the rent."""
    return topology.compute_w[np.uint64(node)] * run_s, topology.cost_per_s[np.uint64(node)] * run_s


@lean
def run(topology: Topology, state: State, node: int, run_s: float, ready_s: float) -> tuple[float, float]:
    """The start and the finish."""
    core, start_s = run_start(topology, state.free_s, node, ready_s)
    return start_s, _occupy(state, core, node, node, start_s, run_s)


@lean
def copy_at(state: State, piece: int, node: int) -> int:
    copy = state.last_copy[np.uint64(piece)]
    while copy != NONE and state.copies[np.uint64(copy), NODE] != node:
        copy = state.copies[np.uint64(copy), EARLIER_COPY]
    return copy


@lean
def send(
    topology: Topology, state: State, shared_piece: int, size_bytes: float, source: int, node: int, ready_s: float
) -> tuple[float, float]:
    """When a piece is at `node`, and the energy. `shared_piece` is NONE for one that nothing else fetches."""
    here, hops, energy_j = node, 0, 0.0
    while here != source:  # back along the route, to the last node that has it
        copy = NONE if shared_piece == NONE else copy_at(state, shared_piece, here)
        if copy != NONE:
            ready_s = state.copy_times_s[copy]
            break
        state.path[np.uint64(hops)] = here
        here, hops = topology.previous[np.uint64(source), np.uint64(here)], hops + 1
    for index in range(hops - 1, -1, -1):
        there = state.path[np.uint64(index)]
        ready_s, hop_j = hop(topology, state, here, there, size_bytes, ready_s)
        here, energy_j = there, energy_j + hop_j
        if shared_piece != NONE:
            copy = state.counts[COPIES]
            state.copies[copy, PIECE], state.copies[copy, NODE] = shared_piece, there
            state.copies[copy, EARLIER_COPY], state.copy_times_s[copy] = state.last_copy[shared_piece], ready_s
            state.last_copy[shared_piece], state.counts[COPIES] = copy, copy + 1
    return ready_s, energy_j


@lean
def step(packed: Packed, state: State, turn: int, task: int, node: int) -> Step:
    """Serve one task. The state must stand before `turn`, and then stands before the next."""
    topology, app, at = packed.topology, packed.application, np.uint64(task)
    ready_s = parents_s = energy_j = 0.0
    for fetch in range(np.uint64(app.fetch_start[at]), np.uint64(app.fetch_start[np.uint64(task + 1)])):
        piece = np.uint64(app.fetched[fetch])
        maker, source, there_s = app.maker[piece], topology.origin, 0.0
        if maker != ORIGIN:
            source, there_s = state.places[np.uint64(maker)], state.finish_s[np.uint64(maker)]
            parents_s = larger(parents_s, there_s)
        if source != node:
            shared_piece = app.fetched[fetch] if app.is_shared[piece] else NONE
            there_s, sent_j = send(topology, state, shared_piece, app.size_bytes[piece], source, node, there_s)
            energy_j += sent_j
        ready_s = larger(ready_s, there_s)
    run_s = app.run_s[at, np.uint64(node)]
    start_s, finish_s = run(topology, state, node, run_s, ready_s)
    run_j, rent = run_outcome(topology, node, run_s)
    state.places[at], state.finish_s[at] = node, finish_s
    done_s = finish_s
    if app.output_bytes[at] > 0 and node != topology.origin:
        done_s, sent_j = send(topology, state, NONE, app.output_bytes[at], node, topology.origin, finish_s)
        energy_j += sent_j
    failed = (done_s - parents_s > app.max_delay_s[at] + TOLERANCE) | (done_s > packed.rules.deadline_s + TOLERANCE)

    totals, before, after = state.totals, np.uint64(turn), np.uint64(turn + 1)
    totals[after, LATENCY_S] = larger(totals[before, LATENCY_S], done_s)
    totals[after, ENERGY_J] = totals[before, ENERGY_J] + energy_j + run_j
    totals[after, RENT] = totals[before, RENT] + rent
    totals[after, FAILURES] = totals[before, FAILURES] + failed
    totals[after, SUM_OF_DONE_S] = totals[before, SUM_OF_DONE_S] + done_s
    state.marks[after, USES], state.marks[after, COPIES] = state.counts[USES], state.counts[COPIES]
    return Step(start_s, finish_s, done_s, failed)


@lean
def rewind(state: State, turn: int) -> None:
    """Take back `turn` and all the turns after it."""
    for use in range(state.counts[USES] - 1, state.marks[turn, USES] - 1, -1):
        state.free_s[np.uint64(state.uses[np.uint64(use), RESOURCE])] = state.use_times_s[np.uint64(use), WAS_FREE_S]
    for copy in range(state.counts[COPIES] - 1, state.marks[turn, COPIES] - 1, -1):
        state.last_copy[state.copies[copy, PIECE]] = state.copies[copy, EARLIER_COPY]
    state.counts[USES], state.counts[COPIES] = state.marks[turn, USES], state.marks[turn, COPIES]


@lean
def latency_weight(rules: Rules) -> float:
    """The cost of a second, the origin's idle energy included."""
    return 1 - rules.phi + rules.phi * rules.idle_w


@lean
def spent(rules: Rules, state: State, turn: int) -> float:
    """The cost so far of everything but latency and failures."""
    return rules.phi * state.totals[turn, ENERGY_J] + state.totals[turn, RENT]


@lean
def merit(rules: Rules, state: State, turn: int) -> tuple[float, float]:
    """The failures and the cost before `turn`."""
    failures, latency_s = state.totals[turn, FAILURES], state.totals[turn, LATENCY_S]
    return failures, spent(rules, state, turn) + latency_weight(rules) * latency_s + rules.omega * failures


@lean
def running_cost(packed: Packed, task: int, node: int) -> float:
    """Of the energy and the rent."""
    per_s = packed.rules.phi * packed.topology.compute_w[node] + packed.topology.cost_per_s[node]
    return per_s * packed.application.run_s[task, node]


@lean
def transfer_s(topology: Topology, source: int, node: int, size_bytes: float) -> float:
    """Along a route whose links are all free."""
    route = np.uint64(source), np.uint64(node)
    return size_bytes * topology.route_s_per_byte[route] + topology.route_latency_s[route]


@lean
def way_home_s(packed: Packed, task: int, node: int) -> float:
    size_bytes = packed.application.output_bytes[task]
    return transfer_s(packed.topology, node, packed.topology.origin, size_bytes) if size_bytes > 0 else 0.0
