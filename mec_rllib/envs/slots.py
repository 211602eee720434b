"""What the single and the vector env share: their settings, their spaces, and episodes side by side."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from mec_rllib.envs.graph_observation import GraphObserver, Observation, Sizes, action_limits, graph_space
from mec_rllib.envs.source import ProblemSource
from mec_rllib.errors import unknown
from mec_rllib.graphs.load import GraphsLike
from mec_rllib.output import printable
from mec_rllib.systems import Problem, Result, ScenarioLike, system_of
from mec_rllib.systems.belief import in_order_of, load_belief
from mec_rllib.systems.episodes import Episodes

RENDER_MODES = ["ansi", "rgb_array"]


class Slots(ABC):
    """Each slot plays one of its source's draws."""

    source: Any
    observation_space: spaces.Space

    def __init__(self, observation: str, action: str, render_mode: str | None, render_modes: list[str]) -> None:
        _require_one_of("observation", observation, ["flat", "graph"])
        _require_one_of("action", action, ["full", "place"])
        _require_one_of("render_mode", render_mode or render_modes[0], render_modes)
        self.render_mode = render_mode

    def set_action_space(self, space: spaces.Discrete | spaces.MultiDiscrete) -> None:
        self.action_space, self._action_limits = space, action_limits(space).astype(np.uint64)

    def checked(self, actions: np.ndarray, count: int) -> np.ndarray:
        """The kernels do not check their indices."""
        space = self.action_space
        whole = np.ascontiguousarray(actions, np.int64)
        is_shaped = actions.shape == (count, *(space.shape or ()))
        is_whole = actions.dtype == np.int64 or np.array_equal(whole, actions)
        # Read as unsigned, a negative action is a huge one.
        if not (is_shaped and is_whole) or np.count_nonzero(whole.view(np.uint64) >= self._action_limits):
            raise ValueError(f"each action must be in {space}")
        return whole

    @abstractmethod
    def start(self, problems: Sequence[Any]) -> None: ...

    @abstractmethod
    def restart(self, slot: int, problem: Any) -> None: ...

    @abstractmethod
    def problem(self, slot: int) -> Any:
        """As the policy sees it."""

    @property
    @abstractmethod
    def done(self) -> np.ndarray: ...

    @abstractmethod
    def observe(self) -> tuple[Observation, dict[str, np.ndarray]]:
        """The observations, and what goes into the infos."""

    @abstractmethod
    def masks(self) -> np.ndarray: ...

    @abstractmethod
    def step(self, actions: np.ndarray) -> tuple[np.ndarray, dict[int, Any]]:
        """The rewards, and the result of each slot that this step finished."""

    @abstractmethod
    def render(self, slot: int) -> Any: ...


class EnvSlots(Slots):
    """An episode plans one graph. Its arguments are the envs'."""

    def __init__(
        self,
        graphs: GraphsLike | None = None,
        scenario: ScenarioLike = None,
        *,
        system: str | None = None,
        observation: Literal["flat", "graph"] = "flat",
        action: Literal["full", "place"] = "full",
        render_mode: str | None = None,
        vary: Mapping[str, Sequence[float]] | None = None,
        size_jitter: float = 0.0,
        assume: ScenarioLike = None,
    ) -> None:
        super().__init__(observation, action, render_mode, RENDER_MODES)
        self.source = ProblemSource(system, graphs, scenario, vary, size_jitter=size_jitter)
        self.takes_places = action == "place"
        self.belief = None if assume is None else load_belief(assume, self.source.scenario)
        widest = self.belief or self.source.extremes[1]
        self.episodes_class = system_of(widest).episodes_class
        self.most_tasks: int | None = None
        if observation == "graph" or self.episodes_class.picks_tasks:
            self.most_tasks, most_edges = self.source.largest()
        full = self.episodes_class.action_space(widest, self.most_tasks)
        self.set_action_space(spaces.Discrete(len(widest.places)) if self.takes_places else full)
        flat = self.episodes_class.observation_space(widest, self.most_tasks)
        self.observation_space = flat
        self.observer: GraphObserver | None = None
        if observation == "graph":
            view = self.episodes_class.view(self.source.example())
            sizes = Sizes(self.most_tasks or 1, most_edges or 1, len(widest.places), int(self._action_limits[0]))
            space = graph_space(view, sizes, flat, full if self.episodes_class.keeps_history else None)
            self.observation_space, self.observer = space, GraphObserver(space)

    def start(self, problems: Sequence[Problem]) -> None:
        """`episodes` gives all that is observed. `truth` takes the same actions, and gives the rewards."""
        seen = [self._as_seen(problem) for problem in problems]
        self.episodes = self.truth = self.episodes_class(seen, self.most_tasks)
        if self.belief:
            self.truth = self.episodes_class(list(map(in_order_of, seen, problems, strict=True)), self.most_tasks)
        if self.observer:
            self.observer.clear(len(seen))
            for slot, problem in enumerate(seen):
                self.observer.show(slot, problem, self.episodes.view(problem))

    def restart(self, slot: int, problem: Problem) -> None:
        seen = self._as_seen(problem)
        self.episodes.restart(slot, seen)
        if self.belief:
            self.truth.restart(slot, in_order_of(seen, problem))
        if self.observer:
            self.observer.show(slot, seen, self.episodes.view(seen))

    def problem(self, slot: int) -> Problem:
        return self.episodes.problems[slot]

    @property
    def done(self) -> np.ndarray:
        return self.episodes.done

    def _as_seen(self, problem: Problem) -> Problem:
        return problem.under(self.belief) if self.belief else problem

    def observe(self) -> tuple[Observation, dict[str, np.ndarray]]:
        flat, infos = self.episodes.observe()
        if self.episodes.picks_tasks:  # most such actions are not legal
            infos["action_mask"] = self.masks()
        return self.observer.observe(
            self.episodes.current_tasks(), flat, self.masks()
        ) if self.observer else flat, infos

    def masks(self) -> np.ndarray:
        return self.episodes.place_masks() if self.takes_places else self.episodes.action_masks()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, dict[int, Result]]:
        episodes, actions = self.episodes, self.checked(actions, len(self.episodes.problems))
        ending = [slot for slot, left in enumerate((episodes.counts - episodes.placed).tolist()) if left == 1]
        rewards = self._advance(episodes, actions)
        if self.belief:
            rewards = self._advance(self.truth, actions)
        if self.observer:
            self.observer.record(episodes)
        results = {}
        for slot in ending:
            problem = self.truth.problems[slot]
            result = results[slot] = Result(problem, self.truth.decision(slot))
            if problem.scenario.cost:  # the last reward makes up the difference
                rewards[slot] += result.outcome.cost - result.cost
        return rewards, results

    def _advance(self, episodes: Episodes, actions: np.ndarray) -> np.ndarray:
        return episodes.step(episodes.actions_for(actions) if self.takes_places else actions)

    def render(self, slot: int) -> str | np.ndarray | None:
        """The tasks placed so far: as lines of text, or as a Gantt chart."""
        if self.render_mode is None:
            return None
        problem, decision = self.truth.problems[slot], self.truth.decision(slot)
        result = problem.simulate(replace(decision, places=problem.honouring_pins(decision.places)))
        placed = {problem.ids[at] for at in self.episodes.placed_tasks(slot)}
        if self.render_mode == "ansi":
            steps = [f"{printable(step['id'])}: {step['place']}" for step in result.plan if step["id"] in placed]
            return "\n".join([f"{printable(problem.graph.name)}: {len(placed)} of {len(problem)} tasks placed", *steps])
        from mec_rllib.evaluation.drawings import gantt_pixels

        return gantt_pixels(result, placed)


def _require_one_of(what: str, given: str, known: list[str]) -> None:
    if given not in known:
        raise unknown(what, given, known)
