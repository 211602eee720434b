"""What a system is. Shared code knows a system only through this."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.graphs.generator import ApplicationGenerator, Generator
from mec_rllib.graphs.task_graph import SIZES, TaskGraph
from mec_rllib.systems.episodes import Episodes
from mec_rllib.systems.methods import Method, at_random, plain_search
from mec_rllib.systems.outline import Outline
from mec_rllib.systems.plain_episodes import PlainEpisodes
from mec_rllib.systems.problem import Problem
from mec_rllib.systems.result import Decision
from mec_rllib.systems.scenario import Scenario
from mec_rllib.systems.streams import Dispatcher, Workload


class System:
    """A system must give its `scenario_class` and `problem_class`. The rest has a plain default."""

    scenario_class: ClassVar[type[Scenario]]
    problem_class: ClassVar[type[Problem]]
    episodes_class: ClassVar[type[Episodes]] = PlainEpisodes
    generator_class: ClassVar[type[Generator]] = ApplicationGenerator
    env_id: ClassVar[str] = "mec_rllib/Offloading-v0"
    usual_scenario: ClassVar[str | None] = None  # what its env takes if it is given none
    packaged_defaults: ClassVar[str | None] = None  # a scenario that gives every setting its value

    solvers: ClassVar[Mapping[str, Method]] = {"random": at_random, "search": plain_search}
    usual_solvers: ClassVar[tuple[str, ...]] = ()  # those that `evaluate` compares by default, if not all
    usual_stream_solvers: ClassVar[tuple[str, ...]] = ()
    has_services: ClassVar[bool] = False  # one graph is planned again and again, and so learned by itself

    def scenario_in(self, document: dict[str, Any]) -> dict[str, Any] | None:
        """The settings in a JSON file of another format, if it is one that this system reads."""
        return None

    def rates_vary(self, scenario: Any) -> bool:
        return False

    def draws(self, graph: TaskGraph, scenario: Any, rng: np.random.Generator, in_order: bool) -> Iterator[Problem]:
        """Where rates vary, the graph under one draw after another. `in_order` takes a trace from its start.

        An env pickles the iterator, so it must not be a generator.
        """
        raise NotImplementedError

    def problem(self, graph: TaskGraph, scenario: Any) -> Problem:
        """Where rates do not vary."""
        if scenario.trace_file:
            raise InputError(f"the {scenario.system} system reads no trace")
        return self.problem_class(graph, scenario)

    def draw_count(self, graph: TaskGraph, scenario: Any, usual: int) -> int:
        """How many draws to take where rates vary, unless the user says."""
        return min(usual, len(scenario.readings())) if scenario.trace_file else usual

    def workload(self, graphs: Sequence[TaskGraph], scenario: Any) -> Workload:
        """For streams of applications."""
        raise InputError(f"the {scenario.system} system has no streams; use a network scenario, such as campus")

    def dispatched(self, problem: Any, dispatcher: Dispatcher, name: str) -> Decision:
        """One application's plan, by a solver that places ready tasks."""
        raise InputError(f"{name} places the tasks of network scenarios, not {problem.scenario.system}")

    def reference_budget(self, tasks: int) -> int:
        """The nodes that `exact` gets for each of a training run's validation problems."""
        return 1_000_000

    def outline(self, scenario: Any) -> Outline | None:
        """The scenario's nodes and links, for `inspect`."""
        return None

    def missing(self, graph: TaskGraph) -> list[str]:
        """What the graph still needs before it can be planned."""
        return list(dict.fromkeys(filter(None, map(graph.lacks, SIZES))))

    def facts(self, graph: TaskGraph, scenario: Any) -> dict[str, float | None]:
        """What `inspect` adds to a graph's own."""
        return {}

    def assumptions(self) -> list[str]:
        """What `inspect` says that a user might not expect."""
        return []
