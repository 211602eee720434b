"""A stream's state, as arrays of records. Kernels read a record's fields as attributes, and Python by their names.

A task's *choices* are the nodes that its application may use: its own device, and then the servers, nearest first.
"""

from typing import NamedTuple

import numpy as np

from mec_rllib.systems.network.topology import Topology

INDEX, LONG, REAL, FLAG = np.int32, np.int64, np.float64, np.bool_
# Who places a ready task. For ASK the loop stops.
LOCAL, EDGE, RANDOM, GREEDY, LEARNED, ASK = range(6)
# Why the loop has stopped.
RUNNING, TASK_IS_READY, APPLICATION_ARRIVED, NEEDS_ROOM, ENDED = range(5)


def record(**fields: type) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# A graph, packed for devices of one kind.
TEMPLATE = record(
    first_task=INDEX,
    tasks=INDEX,
    first_fetch=INDEX,
    fetches=INDEX,
    choices=INDEX,
    work_s=REAL,  # its tasks' least run times, added up
    chain_s=REAL,  # and along its longest chain
    unit_cost=REAL,  # of a typical task, where it is cheapest
)
# In a catalogue, indices count from the template's first task and first fetch. An arrival copies and shifts them.
TASK = record(
    first_fetch=INDEX,
    end_fetch=INDEX,  # if the task has an output, that is the fetch at this index
    first_handed=INDEX,  # the first fetch of one of its pieces, or NONE
    unmade=INDEX,  # its fetches whose makers have not finished
    missing=INDEX,  # its fetches that have not reached its node
    row=INDEX,  # in `options`
    application=INDEX,
    choice=INDEX,
    node=INDEX,  # NONE until it is placed
    believed_core=INDEX,
    turn=INDEX,  # how many of its application's tasks were placed before it
    has_output=FLAG,
    has_finished=FLAG,
    fetched_bytes=REAL,
    made_bytes=REAL,  # its pieces, each once
    least_s=REAL,  # its least run time
    after_s=REAL,  # the longest chain of those after it
    expected_finish_s=REAL,  # as it was estimated when the task was placed
    run_s=REAL,  # with its noise, which no solver may read
)
FETCH = record(
    task=INDEX,
    maker=INDEX,  # a task, or ORIGIN
    piece=INDEX,  # the first fetch of the same piece, which stands for it
    next_handed=INDEX,  # the next fetch from the same maker, or NONE
    next_waiter=INDEX,  # the next fetch that waits for the same hop, or NONE
    last_copy=INDEX,  # where the piece's chain of copies starts, or NONE
    is_shared=FLAG,
    is_output=FLAG,
    size_bytes=REAL,
)
# A task at one of its choices.
OPTION = record(
    run_s=REAL,  # infinite where it may not run
    onward_cost=REAL,  # of the dearest chain after it, if each of those went to its best place and met no queue
)
ARRIVAL = record(time_s=REAL, template=INDEX, origin=INDEX)
OUTCOME = record(latency_s=REAL, energy_j=REAL, rent=REAL)
STEP = record(position=INDEX, node=INDEX, start_s=REAL, finish_s=REAL)
APPLICATION = record(
    number=INDEX,  # among the arrivals
    template=INDEX,
    origin=INDEX,
    first_task=INDEX,
    first_fetch=INDEX,
    placed=INDEX,
    undone=INDEX,
    next_spare=INDEX,
    first_step=LONG,
    arrival_s=REAL,
    latency_weight=REAL,
    unplaced_s=REAL,  # the least run times of the tasks that are still to be placed
    expected_end_s=REAL,  # by the estimates that were made as its tasks were placed
)
# A piece at a node other than its source, or on its last hop there.
COPY = record(
    node=INDEX,
    sender=INDEX,
    earlier=INDEX,  # the piece's copy before it or, in the spare ones, the next of those
    first_waiter=INDEX,
    last_waiter=INDEX,
    has_arrived=FLAG,
    believed_hold_s=REAL,
    believed_arrival_s=REAL,
    hold_s=REAL,  # no solver may read these two
    energy_j=REAL,
)
EVENT = record(time_s=REAL, sequence=LONG, subject=INDEX, is_hop=FLAG)  # a copy arrives, or a task finishes
# What can be known of a core's or a link's queue without knowing the future.
BACKLOG = record(
    count=LONG,
    pending_s=REAL,  # the nominal times of what is in it
    free_s=REAL,
    lag_s=REAL,  # from the end of a use until it is seen to have ended
    last_end_s=REAL,  # the earliest at which the last to join can end
    # The rest is the whole node's, in its first core.
    promised_s=REAL,  # the run times of tasks that are placed there, and still wait for data
    recent_work_s=REAL,
    recent_span_s=REAL,
    noted_s=REAL,
)
# What would follow from one choice for a ready task. Times count from now.
PROSPECT = record(
    ready_s=REAL,
    start_s=REAL,
    finish_s=REAL,
    done_s=REAL,
    spent=REAL,  # the cost of its energy and rent
    hold_s=REAL,  # of its hops
    crowded_hold_s=REAL,  # each weighted by its link's load
    shared_hold_s=REAL,  # of the pieces that other tasks need too
    link_wait_s=REAL,
    partner_bytes=REAL,  # of the other pieces that its children need, those that are made at this choice
    own_cost=REAL,  # infinite where it may not run
    penalty=REAL,  # if the application would then miss its deadline
)
TRIAL = record(stamp=LONG, free_s=REAL)  # a link's queue, as the prospect with that stamp would leave it
# One directed link whose rate changes. Its slots are numbered from time 0.
CHANNEL = record(
    first_rate=INDEX,  # in `table`
    rates=INDEX,  # 0 if it fades
    key=np.uint64,  # of its random numbers
    median_bps=REAL,
    fading=REAL,
    period_s=REAL,  # of all its rates or, if it fades, of one slot
    period_bits=REAL,
    offset_s=REAL,
    slot=LONG,  # the one that was last looked at, with its end and its rate
    slot_end_s=REAL,
    slot_bps=REAL,
)
RATE = record(end_s=REAL, bps=REAL)
STATUS = record(
    stop=INDEX,
    answer=INDEX,  # the choice for the task that was ready, or NONE
    now_s=REAL,
    arrived=INDEX,
    newest=INDEX,  # the application that arrived last
    events=INDEX,
    sequence=LONG,
    next_ask=INDEX,  # `asks` and `ready` are queues, each from its `next_` up to its `end_`
    end_ask=INDEX,
    next_ready=INDEX,
    end_ready=INDEX,
    applications=INDEX,  # how many of each kind of record have ever been used
    tasks=INDEX,
    fetches=INDEX,
    copies=INDEX,
    spare_copy=INDEX,
    steps=LONG,
    placed=LONG,
    stamp=LONG,
    accrued_cost=REAL,  # of all the applications so far
    cost_per_s=REAL,  # of the latency of those in progress
    timed=LONG,  # how many decisions took
    deciding_ns=LONG,
)


class Catalogue(NamedTuple):
    templates: np.ndarray
    tasks: np.ndarray
    fetches: np.ndarray
    options: np.ndarray  # (tasks, most choices)
    hosts: np.ndarray  # (nodes, most choices): the node of each of an origin's choices
    idle_w: np.ndarray  # (nodes)


class Rates(NamedTuple):
    channel: np.ndarray  # (from, to): NONE where the rate is always `bps`
    channels: np.ndarray
    table: np.ndarray


class Live(NamedTuple):
    """The applications in progress. One that ends leaves its records to the next of its template."""

    applications: np.ndarray
    tasks: np.ndarray
    fetches: np.ndarray
    copies: np.ndarray
    events: np.ndarray  # a heap
    asks: np.ndarray  # the fetches that go on at this instant
    ready: np.ndarray  # the tasks that are placed at this instant
    spare: np.ndarray  # (templates): an application that has ended, or NONE


class Truth(NamedTuple):
    """What holds the future, and so is hidden from solvers."""

    arrivals: np.ndarray
    outcomes: np.ndarray
    steps: np.ndarray  # each application's, in the order placed; empty if they are not kept
    free_s: np.ndarray  # (resources)
    busy_s: np.ndarray  # (resources)


class Outlook(NamedTuple):
    """What solvers go by, and their room to work in."""

    backlogs: np.ndarray  # (resources)
    trials: np.ndarray  # (resources)
    path: np.ndarray  # (nodes): one route
    prospects: np.ndarray  # (most choices)
    features: np.ndarray  # (most choices, features)
    weights: np.ndarray  # a policy's
    hidden: np.ndarray  # (its units)
    timespec: np.ndarray


class Terms(NamedTuple):
    phi: float
    omega: float
    deadline_s: float
    run_time_noise: float
    noise_key: np.uint64
    choice_key: np.uint64
    rule: int
    stops_at_arrivals: bool
    wants_features: bool
    promised_share: float  # how much of the work that is promised to a node counts as ahead in its queue


class World(NamedTuple):
    """One stream, as the kernels see it."""

    status: np.ndarray  # (1)
    terms: Terms
    topology: Topology
    catalogue: Catalogue
    rates: Rates
    live: Live
    truth: Truth
    outlook: Outlook
