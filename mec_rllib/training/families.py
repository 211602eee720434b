"""Families: the meta-learner's tasks, each some graphs under a scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from mec_rllib.envs.source import ProblemSource, StreamSource, varied
from mec_rllib.errors import InputError, located
from mec_rllib.graphs.generator import GeneratedGraphs
from mec_rllib.graphs.load import graph_files, read_graphs
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.code import import_object
from mec_rllib.inputs.files import HeldFile
from mec_rllib.policies.policy import network_class
from mec_rllib.registration import STREAM_ENV
from mec_rllib.systems import Scenario, load_scenario, system_of
from mec_rllib.systems.belief import load_belief
from mec_rllib.training.settings import FamilySettings, RunSettings

# Seeds of generated graphs start with these, so that `generate`'s graphs are never training graphs.
_TRAINING, _VALIDATION = 1, 2
_MEASURED_PROBLEMS, _MEASURED_STREAMS = 16, 4
Case = Any  # a Problem or, where a family `is_stream`, a Stream


@dataclass
class Inputs:
    """The user's files and env, read once by the driver. They travel in the config, so workers need no disk."""

    graphs: dict[tuple, list[list[TaskGraph]]] = field(default_factory=dict)
    files: dict[str, HeldFile] = field(default_factory=dict)
    envs: dict[str, EnvSpec] = field(default_factory=dict)

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # RLlib copies its config many times over

    def __repr__(self) -> str:
        return f"Inputs({[key[0] for key in self.graphs]})"

    def scenario(self, values: dict[str, Any]) -> Scenario:
        scenario = load_scenario(values)
        scenario.files.update(self.files)
        self.files.update({name: scenario.file(name) for name in scenario.file_names()})
        return scenario

    def graphs_by_folder(self, source: str, scenario: Scenario, settings: RunSettings) -> list[list[TaskGraph]]:
        options = scenario.read_options(settings.reader)
        if (source, options) not in self.graphs:
            folders: dict[Path, list[Path]] = {}
            files = graph_files(Path(source)) if Path(source).is_dir() else [Path(source)]
            others = {Path(name).resolve() for name in scenario.file_names()}
            for path in (path for path in files if path.resolve() not in others):
                folders.setdefault(path.parent, []).append(path)
            self.graphs[source, options] = [read_graphs(paths, options) for paths in folders.values()]
        return self.graphs[source, options]

    def env(self, env_id: str) -> EnvSpec:
        if env_id not in self.envs:
            module, _, name = env_id.rpartition(":")
            if module:
                import_object(f"{module}:__name__")
            try:
                self.envs[env_id] = gym.spec(name)
            except gym.error.Error as error:
                raise InputError(f"env: {error} Name it as module:id, where the module registers it.") from None
        return self.envs[env_id]


@dataclass
class Family:
    graphs: Sequence[TaskGraph]
    scenario: Scenario
    env_spec: EnvSpec
    objective: dict[str, float] = field(default_factory=dict)  # changes to the scenario, for learning alone
    variation: dict[str, Any] = field(default_factory=dict)  # ProblemSource's `vary` and `size_jitter`
    while_training: dict[str, float] = field(default_factory=dict)
    belief: Scenario | None = None  # what the policy sees, if not the truth
    hidden: Mapping[str, Sequence[float]] = field(default_factory=dict)  # ranges over which its devices' truths differ
    held_out: Sequence[Sequence[TaskGraph]] = ()  # to validate on; none where the graphs are the user's own
    is_stream: bool = False  # its policy is measured on streams, and not on single applications
    _envs: dict[int, VectorEnv] = field(default_factory=dict, init=False, repr=False)

    @property
    def env_settings(self) -> dict[str, Any]:
        return {
            "graphs": self.graphs,
            "scenario": load_scenario(self.scenario, **self.while_training | self.objective),
            **self.variation,
            **({"assume": self.belief} if self.belief else {}),
        }

    def device(self, seed: Sequence[int]) -> Self:
        """The family on one device, whose hidden settings are drawn once for all its episodes."""
        if not self.hidden:
            return self
        rng, weight_key = np.random.default_rng(seed), self.scenario.weight_key
        truth = varied(self.scenario, {key: ends for key, ends in self.hidden.items() if key != weight_key}, rng)
        if weight_key in self.hidden:  # a weight is a share, so its two ends are alike
            low, high = self.hidden[weight_key]
            truth = truth.changed(**{weight_key: rng.uniform(low, high)})
        return replace(self, scenario=truth)

    def env(self, count: int) -> VectorEnv:
        """The config's env, `count` episodes side by side. One with no vector form is stepped in a loop."""
        if count not in self._envs:
            spec, settings = self.env_spec, self.env_settings
            if spec.vector_entry_point is None or spec.additional_wrappers:
                self._envs[count] = gym.vector.SyncVectorEnv([lambda: gym.make(spec, **settings)] * count)
            else:
                env = self._envs[count] = gym.make_vec(spec, count, **settings)
                env.unwrapped.metadata = env.unwrapped.metadata | {"autoreset_mode": gym.vector.AutoresetMode.DISABLED}
        return self._envs[count]

    def draw(self, count: int, seed: int, graphs: Sequence[TaskGraph] | None = None) -> list[Case]:
        kind = StreamSource if self.is_stream else ProblemSource
        source = kind(self.scenario.system, graphs or self.graphs, self.scenario, self.variation.get("vary"))
        return [source.draw(np.random.default_rng([seed, index])) for index in range(count)]

    @cached_property
    def measured_problems(self) -> list[Case]:
        """The same at every iteration, so that the training curve shows the policy and not the draw."""
        if self.is_stream:
            return replace(self, scenario=self.env_settings["scenario"]).draw(_MEASURED_STREAMS, 0)
        return self.draw(_MEASURED_PROBLEMS, 0)

    def validation_problems(self, count: int) -> list[Case]:
        """Fresh graphs where there is a generator, and fresh rates where they vary."""
        if not self.held_out:
            return self.draw(count, 1)
        sources = self.held_out[:count]
        return [problem for graphs in sources for problem in self.draw(count // len(sources), 1, graphs)]


def build_families(settings: RunSettings, inputs: Inputs) -> list[Family]:
    families = [
        family
        for number, listed in enumerate(settings.families, 1)
        for family in _families_of(listed, number, settings, inputs)
    ]
    return [_pooled(families)] if settings.meta.pool or settings.algorithm != "meta" else families


def _families_of(listed: FamilySettings, number: int, settings: RunSettings, inputs: Inputs) -> list[Family]:
    """One for a generator or a folder, or one for each graph where the system learns a service at a time."""
    with located(f"family {number}"):
        scenario = inputs.scenario(settings.scenario | cast(dict, listed.scenario))
        if listed.load != 1 and getattr(scenario, "arrivals_per_s", None):
            scenario = scenario.changed(arrivals_per_s=listed.load * scenario.value_of("arrivals_per_s"))
        for end in range(2):
            scenario.changed(**{key: ends[end] for key, ends in (listed.vary | settings.hidden).items()})
        generator = system_of(scenario).generator_class.parse(listed.generator)
    groups: Sequence[Sequence[TaskGraph]] = [GeneratedGraphs(generator, listed.count, (_TRAINING, listed.seed, number))]
    fresh = GeneratedGraphs(
        generator, listed.count if _is_stream(scenario, settings) else 10**9, (_VALIDATION, listed.seed, number)
    )
    if listed.graphs:
        groups = inputs.graphs_by_folder(listed.graphs, scenario, settings)
    has_services = system_of(scenario).has_services
    if has_services:
        groups = [[graph] for graphs in groups for graph in graphs]
    families = [make_family(graphs, scenario, settings, inputs, listed.vary) for graphs in groups]
    is_one_service = has_services and len(families) == 1  # its policy is for that service alone
    if not listed.graphs and not is_one_service:
        for index, family in enumerate(families):
            family.held_out = [[fresh[index]] if has_services else fresh]
    return families


def _pooled(families: list[Family]) -> Family:
    if any((one.scenario, one.variation) != (families[0].scenario, families[0].variation) for one in families):
        raise InputError("only families with one scenario can be pooled; use learner.inner_lr=0 instead")
    pooled = replace(families[0], graphs=[graph for family in families for graph in family.graphs])
    if any(family.held_out for family in families):
        pooled.held_out = [source for family in families for source in family.held_out or [family.graphs]]
    return pooled


def make_family(
    graphs: Sequence[TaskGraph],
    scenario: Scenario,
    settings: RunSettings,
    inputs: Inputs,
    vary: Mapping[str, Sequence[float]] | None = None,
) -> Family:
    variation = {key: value for key, value in {"vary": vary, "size_jitter": settings.size_jitter}.items() if value}
    for changes in ("objective", "while_training"):
        with located(changes):
            scenario.changed(**getattr(settings, changes))
    if network_class(settings.network).runs_streams:
        for key in ("assume", "objective", "size_jitter"):
            if getattr(settings, key):
                raise InputError(
                    f"`{key}` is not for a dispatcher, which sees the present rates and queues as they are"
                )
    return Family(
        graphs=graphs,
        scenario=scenario,
        env_spec=inputs.env(settings.env or usual_env_id(scenario, settings.network)),
        objective=settings.objective,
        variation=variation,
        while_training=settings.while_training,
        belief=load_belief(settings.assume, scenario).changed(**settings.objective) if settings.assume else None,
        hidden=settings.hidden,
        is_stream=_is_stream(scenario, settings),
    )


def _is_stream(scenario: Scenario, settings: RunSettings) -> bool:
    return scenario.has_arrivals and network_class(settings.network).runs_streams


def usual_env_id(scenario: Scenario, network: dict[str, Any]) -> str:
    return STREAM_ENV if network_class(network).runs_streams else system_of(scenario).env_id
