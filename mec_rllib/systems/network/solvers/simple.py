"""Baselines that go through the tasks once, in rank order."""

import numpy as np

from mec_rllib.compiled import kernel, lean
from mec_rllib.systems.methods import Request
from mec_rllib.systems.network.physics import Packed, State, latency_weight, new_state, rewind, spent, step
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.result import Decision


def local(problem: NetworkProblem) -> Decision:
    return problem.decision(problem.scenario.origin)


def edge(problem: NetworkProblem) -> Decision:
    """On the nearest edge server. Where a pin bars that, on the nearest other server, or else at the origin."""
    preferred = np.append(problem.network.nearest_first(problem.scenario), problem.origin)
    return problem.decision(preferred[problem.allowed[:, preferred].argmax(1)])


def at_random(problem: NetworkProblem, request: Request) -> Decision:
    draws = np.random.default_rng(request.seed).random(problem.allowed.shape)
    return problem.decision(np.where(problem.allowed, draws, -1).argmax(1))


def greedy(problem: NetworkProblem) -> Decision:
    """Each task where its own cost is least, given the queues and the data that the earlier ones have left."""
    return Decision(greedy_places(problem.packed, np.arange(len(problem))))


@kernel
def greedy_places(packed: Packed, order: np.ndarray) -> np.ndarray:
    state = new_state(packed)
    for turn, task in enumerate(order):
        step(packed, state, turn, task, cheapest_node(packed, state, turn, task))
    return state.places


@lean
def cheapest_node(packed: Packed, state: State, turn: int, task: int, frugal: bool = True) -> int:
    """By whether the task would fail, and then by when it is done and, if `frugal`, its energy and its rent."""
    app, weight = packed.application, latency_weight(packed.rules)
    least, best = (np.inf, np.inf, np.inf), app.hosts[0]
    for node in app.hosts:
        if app.run_s[task, node] < np.inf:
            tried = step(packed, state, turn, task, node)
            own = (
                1.0 if tried.failed else 0.0,
                spent(packed.rules, state, turn + 1) + weight * tried.done_s if frugal else 0.0,
                tried.done_s,
            )
            rewind(state, turn)
            if own < least:
                least, best = own, node
    return best
