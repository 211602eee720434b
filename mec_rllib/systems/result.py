"""A decision, and what comes of it."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.inputs.code import import_object
from mec_rllib.systems.scenario import Scenario

if TYPE_CHECKING:
    from mec_rllib.systems.problem import Problem

Step = dict[str, Any]


class Proof(NamedTuple):
    sentence: str
    optimum: str  # what a comparison calls such a plan


# Among which plans a solver may prove that none is better.
PROOFS = {
    "global": Proof("No plan is better.", "the optimum"),
    "rank-order": Proof("No plan in rank order is better.", "the rank-order optimum"),
    "allocation": Proof(
        "With the scenario's allocation no plan is better; search also moves the shares.",
        "the optimum under the scenario's allocation",
    ),
}


@dataclass(frozen=True)
class Decision:
    """A plan as arrays, indexed by the tasks' positions in their problem. A system may add arrays of its own."""

    places: np.ndarray  # indices into the scenario's places
    order: np.ndarray | None = None  # the positions, as they are served; None is the problem's own order
    proven: str | None = None  # one of PROOFS
    lower_bound: float | None = None


class Outcome(NamedTuple):
    """What a system works out from a decision."""

    cost: float
    latency_s: float
    energy_j: float
    failures: int
    steps: Mapping[str, np.ndarray]  # each step's numbers, such as start_s and finish_s, in the order served
    totals: Mapping[str, float] = {}  # any others of the whole plan


class Scores(NamedTuple):
    """Of many plans: an array each."""

    cost: np.ndarray
    latency_s: np.ndarray
    energy_j: np.ndarray
    failures: np.ndarray


class Activity(NamedTuple):
    """What one resource did for one task."""

    start_s: float
    end_s: float
    task: str
    kind: str  # the task's place, "failed", or a word of the system's own
    lag_s: float = 0.0  # from its end until it takes effect, as a link's latency


class Gauge(NamedTuple):
    """A level over time, such as a battery's."""

    label: str
    times_s: np.ndarray
    levels: np.ndarray


class Result:
    """A scored plan. It is worked out on first use, so that an env can offer one for every episode."""

    def __init__(
        self, problem: Problem, decision: Decision, solver: str | None = None, solve_s: float | None = None
    ) -> None:
        self.problem, self.decision, self.solver, self.solve_s = problem, decision, solver, solve_s

    @cached_property
    def outcome(self) -> Outcome:
        self.problem.require_legal(self.decision)
        return self.problem.run(self.decision)

    @cached_property
    def cost(self) -> float:
        """Under the scenario's `cost` function, if it has one. That function sees the built-in cost here."""
        if self.problem.scenario.cost is None:
            return self.outcome.cost
        built_in = copy.copy(self)
        vars(built_in).update(outcome=self.outcome, cost=self.outcome.cost)
        return checked_cost(self.problem.scenario, built_in)

    @property
    def latency_s(self) -> float:
        return self.outcome.latency_s

    @property
    def energy_j(self) -> float:
        return self.outcome.energy_j

    @property
    def failures(self) -> int:
        return self.outcome.failures

    def __getattr__(self, name: str) -> float:
        """A system's own totals, such as `battery_j`."""
        if name.startswith("_") or name == "outcome" or name not in self.outcome.totals:
            return object.__getattribute__(self, name)  # raises the error that brought us here
        return self.outcome.totals[name]

    @property
    def proven(self) -> str | None:
        """Solvers prove and bound only the built-in cost."""
        return None if self.problem.scenario.cost else self.decision.proven

    @property
    def lower_bound(self) -> float | None:
        return None if self.problem.scenario.cost else self.decision.lower_bound

    @property
    def merit(self) -> tuple[int, float]:
        """Sorts plans: fewer failures first, then lower cost."""
        return self.failures, self.cost

    @property
    def missed(self) -> bool | None:
        """Whether it ends after the scenario's deadline. None if there is no deadline."""
        deadline_s = self.problem.scenario.deadline
        return None if deadline_s is None else self.latency_s > deadline_s + 1e-12

    @property
    def offloaded(self) -> int:
        return int(np.count_nonzero(self.decision.places != self.problem.scenario.origin))

    @cached_property
    def plan(self) -> list[Step]:
        order = self.problem.served(self.decision).tolist()
        ids, names, places = self.problem.ids, self.problem.scenario.places, self.decision.places.tolist()
        plan: list[Step] = [{"id": ids[at], "place": names[places[at]]} for at in order]
        for key, values in self.outcome.steps.items():
            for step, value in zip(plan, np.asarray(values).tolist(), strict=True):
                step[key] = value
        return plan

    @cached_property
    def lanes(self) -> dict[str, list[Activity]]:
        """What each resource did, and when."""
        return self.problem.lanes(self)

    @property
    def utilisation(self) -> dict[str, float]:
        """Each resource's busy time, as a share of the latency."""
        busy_s = {name: sum(one.end_s - one.start_s for one in lane) for name, lane in self.lanes.items()}
        return {name: time_s / (self.latency_s or 1) for name, time_s in busy_s.items()}

    def to_dict(self) -> dict[str, Any]:
        measures = {key: getattr(self, key) for key in ("cost", "latency_s", "energy_j", "failures")}
        found = {key: getattr(self, key) for key in ("solver", "solve_s", "proven", "lower_bound") if self.solver}
        names = {"graph": self.problem.graph.name, "scenario": self.problem.scenario.name}
        return {**names, **measures, **self.outcome.totals, **found, "plan": self.plan}

    def __repr__(self) -> str:
        keys = ("cost", "latency_s", "energy_j", "failures", "solver")
        return f"Result({', '.join(f'{key}={getattr(self, key)!r}' for key in keys)})"

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # it never changes, and wrappers copy every info


def checked_cost(scenario: Scenario, result: object) -> float:
    """By the scenario's own function."""
    cost = import_object(str(scenario.cost))(result)
    if not (isinstance(cost, Real) and math.isfinite(cost)):
        raise InputError(f"the cost {scenario.cost} gave {cost!r:.60}, which is no finite number")
    return float(cost)
