"""`exact` and `search`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import threaded_map
from mec_rllib.systems.limits import search_within_limits
from mec_rllib.systems.methods import Request
from mec_rllib.systems.network.bound import bound_on_all_plans
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.network.solvers.annealing import Schedule, anneal
from mec_rllib.systems.network.solvers.branch_and_bound import branch_and_bound, twins_of
from mec_rllib.systems.network.solvers.starts import first_plans, fixed_orders
from mec_rllib.systems.result import Decision

_EXACT_STEPS = 400_000_000  # nodes x tasks x hosts, by default
_MOST_TASKS_FOR_ALL_STEPS = 50  # beyond this the budget only ever reaches a plan's last few tasks
_ROUNDING = 1e-12

_MOVES_PER_TASK, _MOST_STEPS = 16_000, 300_000_000
_FEWEST_MOVES_PER_TASK_IN_A_RUN = 200
_TEMPERATURE_SPREAD, _COOLING = 4, 20


class _Stage(NamedTuple):
    """Runs side by side, from the best plans so far."""

    runs: int
    share_of_moves: float
    heat: float  # a typical first temperature, as a share of the cost for each task


class _Style(NamedTuple):
    """No one way to anneal suits every graph, so the runs take turns with these, and the next stage keeps the best."""

    mean_done_weight: float
    replace_share: float
    fixed_order: int | None = None  # which of `fixed_orders` the run keeps


_STAGES = (_Stage(18, 0.3, 0.8), _Stage(10, 0.4, 1.2), _Stage(4, 0.2, 0.3), _Stage(2, 0.1, 0.1))
_STYLES = (
    _Style(0.1, 0.03),
    _Style(0.02, 0.1),
    _Style(0.0, 0.0, fixed_order=0),
    _Style(0.0, 0.0, fixed_order=1),
    _Style(0.3, 0.3),
    _Style(0.0, 0.2),
)


def default_effort(problem: NetworkProblem) -> int:
    """A move takes time in proportion to the tasks and their pieces, and some moves try every host."""
    app = problem.packed.application
    steps_in_a_move = len(problem) + len(app.fetched) + 4 * len(app.hosts)
    return min(_MOVES_PER_TASK * len(problem), _MOST_STEPS // steps_in_a_move)


def exact(problem: NetworkProblem, request: Request) -> Decision:
    """The best of all plans, if the budget is enough."""
    start = search(problem, Request(effort=default_effort(problem) // 10 if request.budget != 0 else 0))
    if start.proven and request.budget != 0:
        return start
    order, places = problem.served(start).copy(), start.places.copy()
    usual = _EXACT_STEPS // (len(problem) * len(problem.packed.application.hosts))
    usual = usual * _MOST_TASKS_FOR_ALL_STEPS // max(len(problem), _MOST_TASKS_FOR_ALL_STEPS)
    is_covered = branch_and_bound(
        problem.packed, twins_of(problem), order, places, usual if request.budget is None else request.budget
    )
    return Decision(places, order, "global" if is_covered or start.proven else None)


def search(problem: NetworkProblem, request: Request) -> Decision:
    """Annealing over order and place from several simple plans, and never worse than any of them."""
    moves = default_effort(problem) if request.effort is None else request.effort

    def starts(posed: NetworkProblem) -> list[Decision]:
        return [replace(request.start, proven=None)] if request.start else first_plans(posed, moves, request.seed)

    found = search_within_limits(problem, starts, lambda posed, plans: _improved(posed, plans, moves, request.seed))
    result, bound = problem.simulate(found), bound_on_all_plans(problem.packed)
    is_best = not result.failures and result.cost <= bound * (1 + _ROUNDING)
    return replace(found, lower_bound=min(bound, result.cost), proven="global" if is_best else None)


def _improved(problem: NetworkProblem, starts: Sequence[Decision], moves: int, seed: int) -> Decision:
    rng, bound = np.random.default_rng(seed), bound_on_all_plans(problem.packed) * (1 + _ROUNDING)
    plans = sorted(map(problem.simulate, starts), key=lambda result: result.merit)
    orders, styles = fixed_orders(problem), list(_STYLES)
    for stage in _STAGES:
        best = plans[0]
        if best.merit <= (0, bound):
            break
        stage_moves = int(moves * stage.share_of_moves)
        runs = max(2, min(stage.runs, stage_moves // (_FEWEST_MOVES_PER_TASK_IN_A_RUN * len(problem))))
        unit = (best.cost - problem.scenario.omega * best.failures) / len(problem)
        # With few moves for each task there is no time to cool down again.
        heat = stage.heat * unit * min(1, stage_moves / runs / len(problem) / 300)
        jobs, styles = [], list(islice(cycle(styles), runs))
        for index, style in enumerate(styles):
            hot = heat * _TEMPERATURE_SPREAD ** rng.uniform(-1, 1) + 1e-300
            schedule = Schedule(
                moves=stage_moves // runs,
                hot=hot,
                cold=hot / _COOLING,
                failure_cost=unit * (1000 if index % 2 else 2),  # every other run stays clear of plans that fail
                mean_done_weight=style.mean_done_weight,
                replace_share=style.replace_share,
                reorders=style.fixed_order is None,
                good_enough=bound,
            )
            start = plans[rng.integers(min(len(plans), runs // 2)) if index else 0].decision
            if style.fixed_order is not None:
                start = Decision(start.places, orders[style.fixed_order])
            jobs.append((start, schedule, int(rng.integers(2**62))))
        found = [problem.simulate(one) for one in threaded_map(lambda job: _annealed(problem, *job), jobs)]
        plans = sorted([best, *found], key=lambda result: result.merit)
        styles = [style for _, style in sorted(zip(found, styles, strict=True), key=lambda run: run[0].merit)]
    return plans[0].decision


def _annealed(problem: NetworkProblem, start: Decision, schedule: Schedule, seed: int) -> Decision:
    order, places = problem.served(start).copy(), start.places.copy()
    anneal(problem.packed, order, places, schedule, seed)
    return Decision(places, order)
