"""An RLlib AlgorithmConfig that holds RunSettings. They alone say what is learned, and RLlib's settings follow."""

import copy
from collections.abc import Mapping
from typing import Any, ClassVar, Self, cast

from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.tune.search.variant_generator import parse_spec_vars

from mec_rllib.errors import InputError, located
from mec_rllib.graphs.generator import GeneratedGraphs
from mec_rllib.graphs.write import native_document
from mec_rllib.policies.card import PolicyCard
from mec_rllib.policies.network import NetworkSettings
from mec_rllib.policies.policy import network_class
from mec_rllib.systems import make_problems, system_of
from mec_rllib.training.aliases import Alias, EvaluationInterval
from mec_rllib.training.families import Family, Inputs, build_families
from mec_rllib.training.rllib_settings import require_unchanged
from mec_rllib.training.settings import RunSettings, read_settings
from mec_rllib.training.typed import Origin

# Not the families: they would carry the trainer's file paths to whoever is given the policy.
KEPT_IN_A_POLICY = {"name", "algorithm", "env", "size_jitter", "while_training", "learner", "adapt", "meta"}
_AS_EXPORTED = "aliases_as_exported"


class RunConfig(AlgorithmConfig):
    """`settings` is plain data, so Tune can search over anything in it. `validate` takes up any change to it."""

    algorithm_name: ClassVar[str]  # as the settings have it
    instead: ClassVar[Mapping[str, str]]  # our settings, by the pattern of RLlib's that they replace
    own_attributes: ClassVar[tuple[str, ...]] = (
        "settings",
        "inputs",
        "origin",
        "aliases_used",
        "fitted",
        "applied",
        "derived",
    )

    seed = Alias("seed")
    evaluation_interval = EvaluationInterval("eval_every")

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class=algo_class)
        self.settings: dict[str, Any] = {}
        self.inputs = Inputs()
        self.origin: Origin | None = None
        self.aliases_used: frozenset[str] = frozenset()
        self.fitted: dict[str, float] = {}  # RLlib's settings that suit the machine
        self.applied: dict[str, Any] | None = None  # the settings, when they were last applied
        self.derived: dict[str, Any] = {}  # and what that made of RLlib's

    def learner_settings(self, settings: RunSettings) -> dict[str, Any]:
        """The `learner` section, checked and with its defaults."""
        raise NotImplementedError

    def derive(self, families: list[Family]) -> dict[str, Any]:
        """RLlib's settings that follow from ours, apart from the aliases."""
        raise NotImplementedError

    def learner_additions(self) -> list[str]:
        return []

    def apply(self, settings: RunSettings, families: list[Family] | None = None) -> Self:
        """Check the settings, fill in their defaults, and make RLlib's follow. `families` replace their own."""
        with located(settings.name):
            if settings.algorithm != self.algorithm_name:
                raise InputError(f"a loaded config's algorithm cannot change; load one for {settings.algorithm}")
            families = families or build_families(settings, self.inputs)
            network = _network_settings(settings, families).model_dump(mode="json")
            settings = settings.model_copy(update={"network": network, "learner": self.learner_settings(settings)})
        if settings.eval_graphs:
            self.inputs.graphs_by_folder(settings.eval_graphs, self.inputs.scenario(settings.scenario), settings)
        self.settings = settings.model_dump(mode="json")
        self.applied = copy.deepcopy(self.settings)
        self.derived = self.derive(families)
        for name, value in self.derived.items():
            setattr(self, name, copy.copy(value))  # RLlib's methods change a mapping in place
        return self

    def validate(self) -> None:
        if not self.in_evaluation:  # that is RLlib's own copy of a config which has passed
            self._require_rllib_settings_unchanged()
            if is_search_space(self.settings):
                return  # each trial's config is validated, once Tune has drawn its values
            if self.settings != self.applied:
                self._apply_changes()
        super().validate()

    def _require_rllib_settings_unchanged(self) -> None:
        values = {name: value for name, value in vars(self).items() if name not in self.own_attributes}
        expected = vars(type(self)()) | self.derived
        for attributes in (values, expected):  # `to_dict` turns a policy's spec into a mapping
            attributes["policies"] = set(attributes["policies"])
        require_unchanged(values, expected, self.instead)

    def _apply_changes(self) -> None:
        try:
            self.apply(read_settings(self.settings, {}))
        except InputError as error:
            used = [alias for alias in self.aliases() if alias.name in self.aliases_used]
            notes = [f"RLlib's `{alias.name}` sets {alias.key_in(self.settings)}" for alias in used]
            raise InputError("; ".join([str(error), *notes])) from None

    @classmethod
    def aliases(cls) -> list[Alias]:
        return [one for parent in cls.__mro__ for one in vars(parent).values() if isinstance(one, Alias)]

    def to_dict(self) -> dict[str, Any]:
        """With RLlib's names too. A search space appears once, under the name that it was given by."""
        values, exported = super().to_dict(), {}
        for alias in self.aliases():
            value = alias.read(self)
            if not is_search_space(value):
                values[alias.name] = exported[alias.name] = value
            elif alias.name in self.aliases_used:
                values[alias.name] = copy.deepcopy(value)
                alias.store(values["settings"], None)
        return values | {_AS_EXPORTED: exported}

    def update_from_dict(self, config_dict: Mapping[str, Any] | AlgorithmConfig) -> Self:
        """An alias that is still as `to_dict` gave it must not undo a change to the settings."""
        values = dict(config_dict.items())
        for name, exported in values.pop(_AS_EXPORTED, {}).items():
            if name in values and values[name] == exported:
                del values[name]
        self.settings = copy.deepcopy(values.pop("settings", self.settings))
        self.aliases_used = values.pop("aliases_used", self.aliases_used)
        return super().update_from_dict(values)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        if "applied" not in state:  # 0.1.0's checkpoint, where RLlib's settings did not follow ours
            state = {"class": state["class"], "settings": state["settings"]}
        return super().from_state(state)

    def run_settings(self) -> RunSettings:
        return RunSettings.parse(self.settings)

    def families(self) -> list[Family]:
        return build_families(self.run_settings(), self.inputs)

    def card(self, families: list[Family] | None = None) -> PolicyCard:
        settings = self.run_settings()
        family, *others = families or self.families()
        is_one_service = system_of(family.scenario).has_services and not others and len(family.graphs) == 1
        network = network_class(settings.network).settings_class.parse(settings.network)
        return PolicyCard(
            network=settings.network,
            scenario=settings.scenario,
            assume=cast(dict | None, settings.assume),
            objective=settings.objective,
            additions=settings.additions(network.additions() + self.learner_additions()),
            service=native_document(family.graphs[0]) if is_one_service else None,
            config=settings.model_dump(mode="json", include=KEPT_IN_A_POLICY),
        )


def is_search_space(value: object) -> bool:
    """Whether it is, or holds, one of Tune's."""
    _, sampled, grids = parse_spec_vars({"value": value})
    return bool(sampled or grids)


def _network_settings(settings: RunSettings, families: list[Family]) -> NetworkSettings:
    with located("network"):
        kind = network_class(settings.network)
        network = kind.settings_class.parse(settings.network)
    sizes = set()
    for family in families:
        if family.scenario.system != kind.system:
            raise InputError(f"this config is for {kind.system} scenarios, not {family.scenario.system}")
        graphs = family.graphs[:1] if isinstance(family.graphs, GeneratedGraphs) else family.graphs
        for graph in graphs:
            sizes.add(len(make_problems([graph], family.scenario, draws=1)[0]))
    return network.fitted_to(sizes)
