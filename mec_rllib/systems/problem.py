"""One graph under one scenario and one draw of its link rates."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mec_rllib.compiled import inlined, kernel
from mec_rllib.errors import InputError, listing, tell_once, unknown
from mec_rllib.graphs.ordering import in_rank_order
from mec_rllib.graphs.task_graph import Neighbours, TaskGraph
from mec_rllib.systems.result import Activity, Decision, Gauge, Outcome, Result, Scores, Step
from mec_rllib.systems.scenario import Scenario


class Limit(NamedTuple):
    """Something that a plan can fail."""

    name: str
    is_on_time: bool  # or else on energy

    @property
    def best_energy_weight(self) -> float:
        return 0.0 if self.is_on_time else 1.0


class Problem(ABC):
    """A system must write `run`. Tasks go by their *position* in `task_order`, in which parents come first."""

    step_keys: ClassVar[tuple[str, ...]] = ("start_s", "finish_s")  # what a step may hold beside its id and place
    place_type: ClassVar[type] = np.int32
    reading: int | None = None  # which of a trace's readings gave its rates

    def __init__(self, graph: TaskGraph, scenario: Scenario, rank_by_s: np.ndarray | None = None) -> None:
        """With `rank_by_s`, each task's own time, long chains go first. Without, the file's order does."""
        self.graph, self.scenario = graph, scenario
        if ignored := scenario.what_is_ignored(graph):
            tell_once(ignored)
        self.rank_by_s = np.zeros(len(graph)) if rank_by_s is None else rank_by_s
        self.task_order, self.parents, self.children = in_rank_order(graph.edges, self.rank_by_s)
        self.pins_allow = self._places_that_pins_allow()  # (tasks, places)
        self.allowed = self.pins_allow  # less those that cannot be reached

    def __len__(self) -> int:
        return len(self.graph)

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # it never changes, and wrappers copy every info

    @cached_property
    def ids(self) -> list[str]:
        return [self.graph.ids[index] for index in self.task_order.tolist()]

    @abstractmethod
    def run(self, decision: Any) -> Outcome:
        """The system's physics, for a decision that is legal."""

    def simulate(self, decision: Decision, solver: str | None = None, solve_s: float | None = None) -> Result:
        """Refuses an illegal decision, whoever made it."""
        result = Result(self, decision, solver, solve_s)
        _ = result.outcome
        return result

    def score(self, places: np.ndarray) -> np.ndarray:
        """The cost of each row of places, in the problem's own order."""
        return self._scored(places, 1)[0]

    def scores(self, places: np.ndarray) -> Scores:
        return Scores(*self._scored(places, len(Scores._fields)))

    def _scored(self, places: np.ndarray, parts: int) -> np.ndarray:
        scores = np.empty((parts, len(places)))
        (Problem if self.scenario.cost else type(self)).fill_scores(self, places, scores)
        return scores

    def fill_scores(self, places: np.ndarray, scores: np.ndarray) -> None:
        """`scores` has a column for each plan, and a row for its cost alone or for each of Scores."""
        self.require_allowed(places)
        for plan, row in enumerate(places):
            result = self.simulate(self.decision(row))
            scores[:, plan] = [getattr(result, part) for part in Scores._fields[: len(scores)]]

    def lanes(self, result: Result) -> dict[str, list[Activity]]:
        """By default each place is one resource."""
        lanes: dict[str, list[Activity]] = {place: [] for place in self.scenario.places}
        for step in result.plan:
            lanes[step["place"]].append(Activity(step["start_s"], step["finish_s"], step["id"], step["place"]))
        return lanes

    def gauge(self, result: Result) -> Gauge | None:
        return None

    @property
    def unit_cost(self) -> float:
        """A typical task's cost, by which learners scale their rewards."""
        return 1.0

    # Making decisions.

    def decision(self, places: Any) -> Decision:
        """These places, or one for all, with everything else left to the system. Pins and outages overrule them."""
        return Decision(self.honouring_pins(places))

    def honouring_pins(self, places: Any) -> np.ndarray:
        wanted: np.ndarray = np.asarray(places, self.place_type)
        is_allowed = self.allowed[np.arange(len(self)), wanted]
        return np.where(is_allowed, wanted, wanted if is_allowed.all() else self._fallback_places())

    def _fallback_places(self) -> np.ndarray:
        """The origin where it is allowed, and otherwise the first place that is."""
        origin = self.scenario.origin
        return np.where(self.allowed[:, origin], origin, self.allowed.argmax(1)).astype(self.place_type)

    def served(self, decision: Decision) -> np.ndarray:
        return np.arange(len(self)) if decision.order is None else decision.order

    def best_of(self, decisions: Sequence[Any]) -> Any:
        """The first of those with the fewest failures, and then the least cost."""
        if len(decisions) == 1:
            return decisions[0]
        return min(decisions, key=lambda decision: self.simulate(decision).merit)

    def read_steps(self, steps: list[Step], places: np.ndarray, order: np.ndarray) -> tuple[Self, Decision]:
        """A user's plan, whose `steps` are by position. A plan that brings its own rates gives its own problem."""
        return self, Decision(places, order)

    # Checking them.

    def require_legal(self, decision: Any) -> None:
        """The kernels do not check their indices."""
        order, places = self.served(decision), decision.places
        if order.shape != (len(self),) or places.shape != (len(self),) or not _parents_first(self.parents, order):
            raise InputError("the plan must list every task once, parents first")
        if not _all_allowed(self.allowed, places):
            self.require_allowed(places)

    def require_allowed(self, places: np.ndarray) -> None:
        """`places` is one row, or many."""
        names = self.scenario.places
        if not np.isin(places, range(len(names))).all():
            raise InputError(
                f"every place must be {listing((f'{at} ({name})' for at, name in enumerate(names)), 6, ' or ')}"
            )
        refused = ~self.allowed[np.arange(len(self)), places.astype(np.int64)]
        if refused.any():
            first = tuple(np.argwhere(refused)[0])
            raise InputError(f"task {self.ids[first[-1]]!r} {self._why_not(first[-1], int(places[first]))}")

    def _why_not(self, position: int, place: int) -> str:
        if self.pins_allow[position, place]:
            return f"cannot run on {self.scenario.places[place]}: {self.why_unreachable(place)}"
        return f"is pinned to {' or '.join(self.graph.pins[int(self.task_order[position])])}"

    def why_unreachable(self, place: int) -> str:
        return "its link rate is 0"

    def is_in_outage(self, place: int) -> bool:
        """Whether a place that cannot be reached could be at other link rates."""
        return True

    def _places_that_pins_allow(self) -> np.ndarray:
        allowed = np.ones((len(self), len(self.scenario.places)), bool)
        if not self.graph.pins:
            return allowed
        rows: dict[tuple[str, ...], np.ndarray] = {}
        for task, pin in self.graph.pins.items():
            if pin not in rows:
                rows[pin] = np.any([self.places_named(name, self.graph.ids[task]) for name in pin], axis=0)
            allowed[task] = rows[pin]
        return allowed[self.task_order]

    def places_named(self, pin: str, task_id: str) -> np.ndarray:
        if pin not in self.scenario.places:
            raise InputError(f"{self.graph.name}: task {task_id!r}: {unknown('pin', pin, self.scenario.places)}")
        return np.array([place == pin for place in self.scenario.places])

    def restrict_to(self, is_reachable: np.ndarray) -> None:
        """Leave only these places: a flag for each, or for each position and place."""
        self.allowed = self.pins_allow & is_reachable
        if not (has_a_place := self.allowed.any(axis=1)).all():
            position = int(has_a_place.argmin())
            pin = self.graph.pins.get(int(self.task_order[position]))
            causes = listing(
                dict.fromkeys(map(self.why_unreachable, np.flatnonzero(self.pins_allow[position]).tolist())), 3, "; "
            )
            where = f"is pinned to the {' or '.join(pin)}" if pin else "needs a place"
            raise InputError(f"{self.graph.name}: task {self.ids[position]!r} {where}, but {causes or 'there is none'}")

    # The same graph and draw, posed otherwise.

    def under(self, scenario: Any) -> Self:
        return type(self)(self.graph, scenario)

    def ranked_by(self, own_s: np.ndarray) -> Self:
        """With its tasks in the order that these times give. Needed only where the scenario decides the order."""
        raise InputError(f"the {self.scenario.system} system cannot take its tasks in another scenario's order")

    def adopted(self, decision: Any, made_for: Self) -> Any:
        """A decision that was made for this graph under another scenario, and so perhaps in another order."""
        theirs = np.argsort(made_for.task_order)[self.task_order]  # their position of each of our positions
        arrays = {
            field.name: values[theirs]
            for field in fields(decision)
            if isinstance(values := getattr(decision, field.name), np.ndarray)
        }
        arrays["places"] = self.honouring_pins(arrays["places"])
        arrays["order"] = np.argsort(theirs)[made_for.served(decision)]
        return replace(decision, proven=None, lower_bound=None, **arrays)

    def limits(self) -> tuple[Limit, ...]:
        return ()

    def posed(self, energy_weight: float | None, limits: Sequence[Limit]) -> Self:
        """With only these of its limits and, unless it is None, another weight. Decisions carry over."""
        return self if energy_weight is None else self.under(self.scenario.with_energy_weight(energy_weight))

    def fingerprint(self) -> bytes:
        """What seeds its solvers. It leaves out the weights and the limits, so that `posed` problems share it."""
        return self.graph.cycles.tobytes() + self.graph.edges.tobytes()

    # Where each task has a link of its own.

    def scenario_as_drawn(self) -> Scenario:
        """With this draw's rates in it, for a user's solver."""
        return self.scenario

    def has_rates_of(self, other: Self) -> bool:
        return True

    def with_task_rates(self, rates_bps: Mapping[str, float]) -> Self:
        raise InputError(f"in the {self.scenario.system} system a task has no link rate of its own")


@kernel
def _parents_first(parents: Neighbours, order: np.ndarray) -> bool:
    is_placed = np.zeros(len(order), np.bool_)
    for at in order:
        if not 0 <= at < len(order) or is_placed[at]:
            return False
        for edge in range(parents.start[at], parents.start[at + 1]):
            if not is_placed[parents.tasks[edge]]:
                return False
        is_placed[at] = True
    return True


@kernel
def _all_allowed(allowed: np.ndarray, places: np.ndarray) -> bool:
    refused = 0
    for at, place in enumerate(places):
        refused += not (0 <= place < allowed.shape[1] and allowed[at, place])
    return refused == 0


@inlined
def put_scores(scores: np.ndarray, plan: int, cost: float, latency_s: float, energy_j: float, failures: float) -> None:
    scores[0, plan] = cost
    if len(scores) > 1:
        scores[1, plan], scores[2, plan], scores[3, plan] = latency_s, energy_j, failures
