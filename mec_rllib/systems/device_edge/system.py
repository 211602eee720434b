"""One device, one edge VM and a wireless charger: MTD3CO's system."""

import numpy as np

from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems.device_edge.episodes import DeviceEdgeEpisodes
from mec_rllib.systems.device_edge.problem import DeviceEdgeProblem
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario
from mec_rllib.systems.device_edge.solvers import heuristics, optimisers
from mec_rllib.systems.draws import TracedSystem
from mec_rllib.systems.methods import at_random, everywhere


class DeviceEdge(TracedSystem):
    scenario_class = DeviceEdgeScenario
    problem_class = DeviceEdgeProblem
    episodes_class = DeviceEdgeEpisodes
    env_id = "mec_rllib/DeviceEdge-v0"
    usual_scenario = packaged_defaults = "device-edge"
    solvers = {
        "local": everywhere("local"),
        "edge": everywhere("edge"),
        "random": at_random,
        "greedy": lambda problem, request: heuristics.greedy(problem),
        "heft": lambda problem, request: heuristics.heft(problem),
        "lookahead": lambda problem, request: heuristics.lookahead(problem),
        "exact": lambda problem, request: optimisers.exact(problem, request.budget),
        "search": optimisers.search,
    }
    usual_solvers = ("greedy", "heft", "lookahead", "exact", "search")

    def facts(self, graph: TaskGraph, scenario: DeviceEdgeScenario) -> dict[str, float | None]:
        """Every task's computing on the device, against every task's transfers."""
        local_s = graph.cycles.sum() / scenario.device_hz
        transfer_s = np.nan
        if scenario.link_is_up:
            upload_s = 8 * graph.upload_bytes.sum() / scenario.uplink_bps
            transfer_s = upload_s + 8 * graph.download_bytes.sum() / scenario.downlink_bps
        times = {"local_computing_s": local_s, "transfer_s": transfer_s}
        return {key: None if np.isnan(time_s) else float(time_s) for key, time_s in times.items()}

    def assumptions(self) -> list[str]:
        return ["The model sends every offloaded task's result back to the device, even between two offloaded tasks."]
