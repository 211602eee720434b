"""`Stream-v0`: an episode is one stream of applications, and a step places one ready task.

Action: a *choice*. 0 is the application's own device, and the rest are its servers, nearest first. One that the
    mask bars gives way to the first that it allows.
Observation: the features of each choice (see `systems/network/stream/features.py`), flattened. The graph observation is
    of the ready task's application, and its `places` are choices.
Reward: minus the cost that all the applications run up until the next decision, divided by their number.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import numpy as np
from gymnasium import spaces

from mec_rllib.envs.graph_observation import GraphObserver, Observation, Sizes, graph_space
from mec_rllib.envs.single import OffloadingEnv
from mec_rllib.envs.slots import Slots
from mec_rllib.envs.source import StreamSource
from mec_rllib.envs.vector import OffloadingVectorEnv
from mec_rllib.graphs.load import GraphsLike
from mec_rllib.output import printable
from mec_rllib.systems import ScenarioLike
from mec_rllib.systems.episodes import SQUASH_LIMIT, GraphView
from mec_rllib.systems.network.episodes import NetworkEpisodes
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.network.scenario import NetworkScenario
from mec_rllib.systems.network.stream import records
from mec_rllib.systems.network.stream.catalogue import Origins
from mec_rllib.systems.network.stream.dispatching import ASKING
from mec_rllib.systems.network.stream.features import FEATURES, IS_ALLOWED
from mec_rllib.systems.network.stream.ready_task import ReadyTask
from mec_rllib.systems.network.stream.simulation import Simulations
from mec_rllib.systems.network.stream.workload import NetworkStream
from mec_rllib.systems.streams import USUAL_STREAM_SCENARIO, StreamResult

RENDER_MODES = ["ansi"]


class StreamSlots(Slots):
    """Its arguments are the envs'."""

    def __init__(
        self,
        graphs: GraphsLike | None = None,
        scenario: ScenarioLike = None,
        *,
        system: str = "network",
        observation: Literal["flat", "graph"] = "flat",
        action: Literal["full", "place"] = "full",  # the same here
        render_mode: str | None = None,
        vary: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        super().__init__(observation, action, render_mode, RENDER_MODES)
        self.source = StreamSource(system, graphs, scenario or USUAL_STREAM_SCENARIO, vary)
        self.choices = max(Origins(cast(NetworkScenario, one)).most_choices for one in self.source.extremes)
        self.set_action_space(spaces.Discrete(self.choices))
        flat = spaces.Box(-SQUASH_LIMIT, SQUASH_LIMIT, (self.choices * len(FEATURES),))
        self.observation_space, self.observer = flat, None
        if observation == "graph":
            most_tasks, most_edges = self.source.largest()
            view = NetworkEpisodes.view(cast(NetworkProblem, self.source.example()))
            view = view._replace(sizes=np.empty((0, self.choices)))
            self.observation_space = graph_space(
                view, Sizes(most_tasks, most_edges or 1, self.choices, self.choices), flat, None
            )
            self.observer = GraphObserver(self.observation_space)

    def start(self, problems: Sequence[NetworkStream]) -> None:
        self.streams = list(problems)
        self.simulations = Simulations([stream.setup for stream in problems], ASKING, True, self.choices)
        self.per_application = np.array([1 / len(stream.times_s) for stream in problems])
        self.rewarded = np.zeros(len(problems))  # minus the sum of each slot's rewards so far
        self.simulations.advance()
        if self.observer:
            self.observer.clear(len(problems))

    def restart(self, slot: int, problem: NetworkStream) -> None:
        self.streams[slot], self.per_application[slot], self.rewarded[slot] = problem, 1 / len(problem.times_s), 0
        self.simulations.restart(slot, problem.setup)
        self.simulations.advance()

    def problem(self, slot: int) -> NetworkStream:
        return self.streams[slot]

    @property
    def done(self) -> np.ndarray:
        return self.simulations.stops == records.ENDED

    def masks(self) -> np.ndarray:
        """An episode that has ended keeps its last."""
        return self.simulations.features[:, :, IS_ALLOWED] > 0

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, dict[int, StreamResult]]:
        simulations, actions = self.simulations, self.checked(actions, len(self.streams))
        is_waiting = simulations.stops == records.TASK_IS_READY
        simulations.answers[:] = actions
        simulations.stops[is_waiting] = records.RUNNING
        simulations.advance()
        cost, results = simulations.status["accrued_cost"] * self.per_application, {}
        cost[~is_waiting] = self.rewarded[~is_waiting]
        for slot in (is_waiting & self.done).nonzero()[0].tolist():
            results[slot] = simulations.result(slot, self.streams[slot])
            cost[slot] = results[slot].cost  # the last reward makes up for rounding, and for a cost of the user's own
        rewards, self.rewarded = self.rewarded - cost, cost
        return rewards, results

    def observe(self) -> tuple[Observation, dict[str, np.ndarray]]:
        flat, masks = self.simulations.features.reshape(len(self.streams), -1).copy(), self.masks()
        if not self.observer:
            return flat, {"action_mask": masks}
        for slot in np.flatnonzero(~self.done).tolist():
            self._show_application(self.observer, slot)
        return self.observer.observe(self.observer.held["current_task"], flat, masks), {"action_mask": masks}

    def ready_task(self, slot: int) -> ReadyTask:
        return ReadyTask(self.streams[slot].setup, self.simulations.worlds[slot])

    def _show_application(self, observer: GraphObserver, slot: int) -> None:
        world = self.simulations.worlds[slot]
        index = world.live.ready[world.status["next_ready"][0]]
        app = world.live.applications[world.live.tasks[index]["application"]]
        template = self.streams[slot].setup.templates[app["template"]]
        run_s = np.zeros((len(template.tasks), self.choices))
        run_s[:, : template.options.shape[1]] = np.nan_to_num(template.options["run_s"], posinf=0)
        view: GraphView = NetworkEpisodes.view(template.problem)._replace(sizes=run_s)
        observer.show(slot, template.problem, view)
        observer.held["places"][slot, : len(run_s)] = world.live.tasks["choice"][app["first_task"] :][: len(run_s)]
        observer.held["current_task"][slot] = index - app["first_task"]

    def render(self, slot: int) -> Any:
        if self.render_mode is None:
            return None
        status = self.simulations.status[slot]
        line = f"{status['now_s']:.6g} s: {status['arrived']} applications arrived, {status['placed']} tasks placed"
        if self.done[slot]:
            return line
        task = self.ready_task(slot)
        return f"{line}\n" + printable(f"{task.device}: {task.id} of {task.graph.name} is ready")


class StreamEnv(OffloadingEnv):
    slots_class = StreamSlots
    metadata = OffloadingEnv.metadata | {"render_modes": RENDER_MODES}


class StreamVectorEnv(OffloadingVectorEnv):
    slots_class = StreamSlots
    metadata = OffloadingVectorEnv.metadata | {"render_modes": RENDER_MODES}
