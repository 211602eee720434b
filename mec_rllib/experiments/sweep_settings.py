"""A sweep, as its YAML file has it, and the trials that it stands for."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from mec_rllib.errors import InputError, located
from mec_rllib.experiments.search_space import Point, Space, grid_size, random_points, read_space, without_grids
from mec_rllib.inputs.files import find_file, packaged
from mec_rllib.inputs.settings import Count, Settings, Whole, merged, read_layered
from mec_rllib.training.resuming import require_equal, resumable
from mec_rllib.training.settings import RESUMABLE_KEYS
from mec_rllib.training.typed import as_stored, own_values

MAX_TRIALS = 10_000
# Sweeping anything else changes what a cost means, or what it is measured on.
_RANKABLE = ("network", "learner", "meta", "size_jitter", "iterations", "seed", "env", "objective", "assume")
_OWN_KEYS = ("search", "samples", "seeds", "asha", "config")  # that --set can change


class Asha(Settings):
    grace_iterations: Count = 10
    reduction_factor: Annotated[Count, Field(ge=2)] = 2


class SweepSettings(Settings):
    config: str
    set: dict[str, Any] = {}
    space: Annotated[dict[str, Any], Field(min_length=1)]
    search: Literal["random", "optuna"] = "random"
    samples: Count = 1  # random draws, each with the whole grid
    seeds: Annotated[list[Whole], Field(min_length=1)] = [0]
    asha: Asha | None = None

    @property
    def is_rankable(self) -> bool:
        return not self._unrankable_keys()

    def _unrankable_keys(self) -> list[str]:
        return [key for key in _dotted(self.space) if key.split(".")[0] not in _RANKABLE]

    def search_space(self) -> Space:
        """What Tune is given."""
        if self.point_count() * len(self.seeds) > MAX_TRIALS:
            raise InputError(f"over the limit of {MAX_TRIALS:,} trials")
        space = read_space(_dotted(self.space))
        if self.search == "random":
            return space
        if keys := self._unrankable_keys():
            raise InputError(f"costs under different {keys[0]} cannot be ranked, so Optuna cannot search over it")
        return without_grids(space)

    def point_count(self) -> int:
        """At most, since a point that comes up twice is run once."""
        return self.samples * grid_size(read_space(_dotted(self.space)))

    def points(self) -> list[Point]:
        """Those of a random search."""
        return random_points(self.search_space(), self.samples)


def read_sweep(name: str, overrides: Mapping[str, Any]) -> SweepSettings:
    return _changed(name, read_layered("sweep", name), overrides)


def resumed_sweep(name: str, overrides: Mapping[str, Any], record: Mapping[str, Any]) -> SweepSettings:
    """The sweep that sweep.json records. Only what the user typed can conflict with it."""
    stored = SweepSettings.parse({key: record[key] for key in SweepSettings.model_fields if key in record})
    own = own_values("sweep", name)
    base, begun_base = own.pop("base", None), record["base"] if "base" in record else _packaged_like(stored)
    if base and begun_base and base != begun_base:
        raise InputError(f"cannot resume with another sweep: it was {begun_base!r}, not {base!r}")
    # Typed settings are laid over the stored ones, so that no option need be repeated.
    underneath = stored.model_dump(exclude={"set"} if base else {"set", "space"})
    wanted = _changed(name, merged(underneath, own), overrides)
    require_equal(_lasting(stored), _lasting(wanted.model_copy(update={"set": stored.set | wanted.set})))
    return stored.model_copy(update={"set": stored.set | resumable(wanted.set)})


def _packaged_like(sweep: SweepSettings) -> str | None:
    """0.1.0 did not record a sweep's name, but each of its packaged ones varies other settings."""
    for name in packaged("sweep"):
        other = read_sweep(name, {})
        if other.config == sweep.config and _dotted(other.space).keys() == _dotted(sweep.space).keys():
            return name
    return None


def _lasting(sweep: SweepSettings) -> dict[str, Any]:
    """What cannot change on resuming."""
    fixed = {key: value for key, value in sweep.set.items() if key not in RESUMABLE_KEYS}
    return as_stored(sweep.model_dump() | {"set": fixed, "space": _dotted(sweep.space)})


def _changed(name: str, values: Mapping[str, Any], overrides: Mapping[str, Any]) -> SweepSettings:
    """Overrides that are not the sweep's own keys are its config's."""
    own = {key: value for key, value in overrides.items() if key.split(".")[0] in _OWN_KEYS}
    values = merged(values, own)
    rest = {key: value for key, value in overrides.items() if key not in own}
    if "seed" in rest:
        values["seeds"] = [rest.pop("seed")]
    with located(name):
        sweep = SweepSettings.parse(values)
        find_file("config", sweep.config)
        if swept := rest.keys() & _dotted(sweep.space).keys():
            raise InputError(f"{min(swept)} is swept, so it cannot also be set")
    return sweep.model_copy(update={"set": _dotted(sweep.set) | rest})


def _dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        is_section = isinstance(value, dict) and not prefix and key in ("network", "learner", "meta", "adapt", "reader")
        flat |= _dotted(value, f"{key}.") if is_section else {prefix + key: value}
    return flat
