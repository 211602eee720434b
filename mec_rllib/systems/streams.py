"""Streams of applications, as shared code knows them: who places their tasks, and what comes of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from mec_rllib.systems.result import Step, checked_cost
from mec_rllib.systems.scenario import Scenario

USUAL_STREAM_SCENARIO = "campus"
STREAM_MEASURES = ("cost", "latency_s", "latency_p95_s", "latency_p99_s", "energy_j", "failures", "decision_s")
# A stream is overloaded if some resource has more work than time, and its late applications take far longer.
_FULL_SHARE, _LATENCY_GROWTH, _FEWEST_TO_JUDGE = 0.97, 1.5, 30


class Dispatcher(NamedTuple):
    """A solver's name, a user's function from a ready task to a node's name, or a policy's weights."""

    source: str | Callable[[Any], str] | np.ndarray
    effort: int | None = None  # search's, in moves for each application


class Stream(ABC):
    """One draw of the arrivals, the rates and the run times. Every solver meets the same."""

    scenario: Scenario
    times_s: np.ndarray  # of the arrivals

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # it never changes, and wrappers copy every info

    @abstractmethod
    def run(
        self, dispatcher: Dispatcher, name: str, keep_plans: bool, progress: Callable[[float], object]
    ) -> StreamResult:
        """`progress` is told the share that is done."""

    @abstractmethod
    def names_of(self, number: int) -> tuple[str, str]:
        """An application's graph and device."""


class Workload(ABC):
    """Some graphs under a scenario that has arrivals."""

    @property
    @abstractmethod
    def is_random(self) -> bool:
        """Or else every draw is the same."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, from_anywhere: bool = False) -> Stream:
        """Where only some of a file's arrivals are wanted, they are its first or, `from_anywhere`, any run of them."""

    @abstractmethod
    def place(self, graph: Any, posted: dict[str, Any], dispatcher: Dispatcher) -> dict[str, Any]:
        """One ready task of a running application, given the present state of the network."""


@dataclass(eq=False, repr=False)
class StreamResult:
    """The arrays have an entry for each application, in order of arrival. Names in the singular are their means."""

    stream: Stream
    solver: str | None
    early: bool  # whether each application was placed whole as it arrived, and not each task once it was ready
    latencies_s: np.ndarray
    energies_j: np.ndarray
    missed: np.ndarray  # its deadline
    built_in_costs: np.ndarray
    busy_s: dict[str, float]  # of each link, and of a node's mean core
    task_count: int
    decision_s: float  # for each task
    plan_of: Callable[[int], list[Step]] | None  # None if the plans were not kept

    @property
    def times_s(self) -> np.ndarray:
        return self.stream.times_s

    @cached_property
    def costs(self) -> np.ndarray:
        """A scenario's own `cost` function is given each application, with the built-in cost."""
        scenario = self.stream.scenario
        if scenario.cost is None:
            return self.built_in_costs
        applications = (self._application(number, self.built_in_costs) for number in range(len(self.times_s)))
        return np.array([checked_cost(scenario, SimpleNamespace(**one)) for one in applications])

    @property
    def cost(self) -> float:
        return float(self.costs.mean())

    @property
    def latency_s(self) -> float:
        return float(self.latencies_s.mean())

    @property
    def latency_p95_s(self) -> float:
        return float(np.quantile(self.latencies_s, 0.95))

    @property
    def latency_p99_s(self) -> float:
        return float(np.quantile(self.latencies_s, 0.99))

    @property
    def energy_j(self) -> float:
        return float(self.energies_j.mean())

    @property
    def failures(self) -> float:
        """The share of the applications that missed their deadline."""
        return float(self.missed.mean())

    @cached_property
    def utilisation(self) -> dict[str, float]:
        """Each resource's busy time, as a share of the time from the first arrival to the last end."""
        span_s = float((self.times_s + self.latencies_s).max() - self.times_s[0])
        return {name: time_s / (span_s or 1) for name, time_s in self.busy_s.items()}

    @cached_property
    def overloaded(self) -> str | None:
        """The resource that was given more work than it can do, if any. Means then grow with the stream's length."""
        count, span_s = len(self.times_s), self.times_s[-1] - self.times_s[0]
        if count < _FEWEST_TO_JUDGE or not span_s or not self.busy_s:
            return None
        busiest = max(self.busy_s, key=self.busy_s.__getitem__)
        first_s, *_, last_s = (part.mean() for part in np.array_split(self.latencies_s, 3))
        is_full = self.busy_s[busiest] > _FULL_SHARE * span_s
        is_swamped = self.latencies_s.mean() > span_s  # nearly a batch, whose applications may all end together
        return busiest if is_full and (last_s > _LATENCY_GROWTH * first_s or is_swamped) else None

    def summary(self) -> dict[str, Any]:
        counts = {"early": self.early, "applications": len(self.times_s), "tasks": self.task_count}
        measures = {key: getattr(self, key) for key in (*STREAM_MEASURES, "overloaded", "utilisation")}
        return {"solver": self.solver, "scenario": self.stream.scenario.name} | counts | measures

    def applications(self) -> Iterator[dict[str, Any]]:
        """As `stream --json` prints them."""
        return (self._application(number, self.costs) for number in range(len(self.times_s)))

    def _application(self, number: int, costs: np.ndarray) -> dict[str, Any]:
        graph, device = self.stream.names_of(number)
        application = {
            "graph": graph,
            "device": device,
            "time_s": self.times_s.item(number),
            "early": self.early,
            "cost": costs.item(number),
            "latency_s": self.latencies_s.item(number),
            "energy_j": self.energies_j.item(number),
            "failures": int(self.missed[number]),
        }
        return application | ({"plan": self.plan_of(number)} if self.plan_of else {})

    def __repr__(self) -> str:
        keys = ("cost", "latency_s", "energy_j", "failures", "solver")
        return f"StreamResult({', '.join(f'{key}={getattr(self, key)!r}' for key in keys)})"

    def __deepcopy__(self, memo: dict) -> Self:
        return self


def overload_warning(solver: str, resource: str) -> str:
    return (
        f"Under {solver} the load is more than the network can carry: {resource} has more work than time. "
        "Queues keep growing, so the means only grow with the stream's length."
    )
