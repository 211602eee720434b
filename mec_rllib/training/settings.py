"""A training config, as its YAML file has it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.generator import Range
from mec_rllib.inputs.settings import Count, Fraction, Number, Seconds, Settings, Whole, merged, read_layered
from mec_rllib.systems import Scenario, load_scenario
from mec_rllib.systems.belief import load_belief
from mec_rllib.systems.scenario import CODE_KEYS


class FamilySettings(Settings):
    graphs: str | None = None  # a graph, a folder of graphs, or a folder of such folders, each a family
    generator: dict[str, Any] = {}
    count: Count = 100  # of generated graphs
    seed: Whole = 0  # theirs; the run's seed leaves the graphs alone
    scenario: str | dict[str, Any] = {}  # a name or file, or changes to the run's scenario
    vary: dict[str, Range[Number]] = {}  # settings drawn afresh for each episode
    load: Annotated[Number, Field(gt=0)] = 1.0  # a factor on the scenario's `arrivals_per_s`

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.graphs and self.generator:
            raise InputError("a family has `graphs` or a `generator`, not both")
        return self


class MetaSettings(Settings):
    families_per_step: Count = 2
    steps_per_iteration: Count = 1  # outer steps; only the last is measured
    update: Literal["gradient", "weights"] = "gradient"  # what an inner loop hands back
    outer_optimizer: Literal["adam", "muon", "sgd"] = "adam"  # for gradients
    outer_lr: Number = 3e-3  # for weights, the share taken of the difference
    decay_steps: Count = 1000  # apart from `iterations`, so that a run can be lengthened
    final_lr_share: Fraction = 1.0
    gradient_clip: Number | None = 1.0
    pool: bool = False  # merge the families into one


class RunSettings(Settings):
    name: str = "custom"
    algorithm: Literal["meta", "dqn", "ppo"] = "meta"
    seed: Annotated[Whole, Field(lt=2**31)] = 0
    iterations: Count = 1000
    scenario: dict[str, Any]
    assume: str | dict[str, Any] | None = None  # the scenario that the policy sees, whatever rewards and scores it
    hidden: dict[str, Range[Number]] = {}  # true settings, drawn afresh for each inner loop
    objective: dict[str, float] = {}  # settings that the policy trains and plans under, whatever scores it
    while_training: dict[str, float] = {}  # settings of the training episodes alone
    env: str | None = None
    families: Annotated[list[FamilySettings], Field(min_length=1)] = [FamilySettings()]
    size_jitter: Number = 0.0
    reader: ReadOptions = ReadOptions()
    network: dict[str, Any]
    learner: dict[str, Any]
    adapt: dict[str, Any] = {}  # changes to `learner` while adapting
    meta: MetaSettings = MetaSettings()
    eval_graphs: str | None = None
    eval_problems: Count = 100  # drawn from the families, where there is no eval_graphs
    eval_every: Count = 5
    checkpoint_every_s: Seconds = 30
    actors: Whole | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @model_validator(mode="after")
    def _hidden_from_the_policy(self) -> Self:
        if (self.hidden or self.network.get("context")) and not self.assume:
            raise InputError("`hidden` and `network.context` need `assume`, the scenario that the policy believes in")
        if self.hidden and self.algorithm != "meta":
            raise InputError("`hidden` settings are drawn for each inner loop, and this algorithm has none; use `vary`")
        return self

    def additions(self, of_parts: list[str]) -> list[str]:
        """What a run adds to its paper, given what its network and its learner add."""
        additions = list(of_parts)
        if of_parts:  # otherwise there is no paper, or these are its own
            if self.meta.update == "gradient" and self.meta.outer_optimizer != "sgd":
                additions.append(f"outer {self.meta.outer_optimizer.title()}")
            if self.size_jitter:
                additions.append("size_jitter")
        if self.while_training.get("stray_share"):
            additions.append("stray rates")
        return additions


# A run may be resumed with these changed.
RESUMABLE_KEYS = {"iterations", "actors", "device", "checkpoint_every_s"}


def read_settings(source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> RunSettings:
    """A config with `overrides` applied: its own dotted keys, its scenario's keys, or `graphs`."""
    if isinstance(source, Mapping):
        values, place = dict(source), source.get("name", "the config")
    else:
        values, place = read_layered("config", source) | {"name": Path(source).stem}, source
    overrides = {key.removeprefix("scenario."): value for key, value in overrides.items()}
    own = {key: value for key, value in overrides.items() if key.split(".")[0] in (*RunSettings.model_fields, "graphs")}
    changes = {key: value for key, value in overrides.items() if key not in own}
    with located(place):
        named = {key: changes.pop(key) for key in CODE_KEYS if key in changes}  # before any code is imported
        scenario = load_scenario(own.pop("scenario", values.get("scenario")), **named)
        known = type(scenario).model_fields
        if strangers := [key for key in changes if key.partition(".")[0] not in known]:
            raise unknown("setting", min(strangers), [*known, *RunSettings.model_fields, *_dotted_keys(values)])
        changes |= named
        assume = _resolved_belief(own.pop("assume", values.get("assume")), own, scenario)
        values = merged(values, own) | {
            "scenario": scenario.changed(**changes).model_dump(mode="json"),
            "assume": assume,
        }
        if graphs := values.pop("graphs", None):
            values["families"] = [{"graphs": str(graphs)}]
        settings = RunSettings.parse(values)
        families = [_resolved(family, changes) for family in settings.families]
        eval_graphs = settings.eval_graphs and _absolute(settings.eval_graphs)
        hidden = {key: ends for key, ends in settings.hidden.items() if key not in changes}
        return settings.model_copy(update={"families": families, "eval_graphs": eval_graphs, "hidden": hidden})


def _resolved_belief(source: Any, overrides: Mapping[str, Any], truth: Scenario) -> dict[str, Any] | None:
    changes = {key.removeprefix("assume."): value for key, value in overrides.items() if key.startswith("assume.")}
    if source is None and not changes:
        return None
    if not isinstance(source, str | Path | Mapping | Scenario | None):
        raise InputError("assume: expected a scenario's name, its file or its settings")
    whole = load_belief(source or {}, truth).model_dump(mode="json")
    return load_belief(merged(whole, changes), truth).model_dump(mode="json")


def _resolved(family: FamilySettings, changes: dict[str, Any]) -> FamilySettings:
    """With nothing left that depends on the working folder or on another file."""
    scenario = family.scenario
    if isinstance(scenario, str) or "base" in scenario:
        scenario = load_scenario(scenario).model_dump(mode="json")
    scenario = {key: value for key, value in scenario.items() if key not in changes}
    vary = {key: ends for key, ends in family.vary.items() if key not in changes}
    graphs = family.graphs and _absolute(family.graphs)
    return family.model_copy(update={"scenario": scenario, "vary": vary, "graphs": graphs})


def _absolute(path: str) -> str:
    return str(Path(path).resolve()) if Path(path).exists() else path


def _dotted_keys(values: Mapping[str, Any]) -> list[str]:
    return [f"{section}.{key}" for section in ("network", "learner", "meta") for key in values.get(section) or {}]
