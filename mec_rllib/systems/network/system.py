"""Devices, edge servers and clouds, joined by links."""

from collections.abc import Sequence
from typing import Any

from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems.draws import TracedSystem
from mec_rllib.systems.network import dagbench
from mec_rllib.systems.network.episodes import NetworkEpisodes
from mec_rllib.systems.network.generator import NetworkGenerator
from mec_rllib.systems.network.outline import outline_of
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.network.scenario import NetworkScenario
from mec_rllib.systems.network.solvers import list_scheduling, optimisers, simple
from mec_rllib.systems.outline import Outline
from mec_rllib.systems.result import Decision
from mec_rllib.systems.streams import Dispatcher, Workload


class NetworkSystem(TracedSystem):
    scenario_class = NetworkScenario
    problem_class = NetworkProblem
    episodes_class = NetworkEpisodes
    generator_class = NetworkGenerator
    env_id = "mec_rllib/Network-v0"
    usual_scenario = "phone-edge"
    solvers = {
        "local": lambda problem, request: simple.local(problem),
        "edge": lambda problem, request: simple.edge(problem),
        "random": simple.at_random,
        "greedy": lambda problem, request: simple.greedy(problem),
        "heft": lambda problem, request: list_scheduling.heft(problem),
        "cpop": lambda problem, request: list_scheduling.cpop(problem),
        "peft": lambda problem, request: list_scheduling.peft(problem),
        "exact": optimisers.exact,
        "search": optimisers.search,
    }
    usual_solvers = ("local", "edge", "greedy", "heft", "peft", "search")
    usual_stream_solvers = ("local", "edge", "greedy", "heft", "search", "pretrained")

    def workload(self, graphs: Sequence[TaskGraph], scenario: NetworkScenario) -> Workload:
        from mec_rllib.systems.network.stream.workload import NetworkWorkload

        return NetworkWorkload(graphs, scenario)

    def dispatched(self, problem: NetworkProblem, dispatcher: Dispatcher, name: str) -> Decision:
        from mec_rllib.systems.network.stream.dispatching import planned_by

        return planned_by(dispatcher, name, problem)

    def scenario_in(self, document: dict[str, Any]) -> dict[str, Any] | None:
        return dagbench.scenario_values(document) if "task_graph" in document else None

    def outline(self, scenario: NetworkScenario) -> Outline:
        return outline_of(scenario)

    def missing(self, graph: TaskGraph) -> list[str]:
        reasons = [None if graph.seconds else graph.lacks("cycles"), graph.remedies.get("pieces")]
        return [reason for reason in reasons if reason]

    def assumptions(self) -> list[str]:
        return ["Data goes to a node once and stays there. Inputs start at the device, and outputs return to it."]
