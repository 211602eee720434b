"""A sweep, as its YAML file has it, and the trials that it stands for."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from ray import tune
from ray.tune.search.variant_generator import generate_variants

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.inputs.files import find_file
from mec_rllib.inputs.settings import Count, Settings, Whole, merged, read_layered
from mec_rllib.inputs.units import quantity

MAX_TRIALS = 10_000
_LISTS = {"grid_search": tune.grid_search, "choice": tune.choice}
_RANGES = {name: getattr(tune, name) for name in ("uniform", "loguniform", "quniform", "randint", "lograndint")}


class Asha(Settings):
    grace_iterations: Count = 10
    reduction_factor: Annotated[Count, Field(ge=2)] = 2


class SweepSettings(Settings):
    config: str
    set: dict[str, Any] = {}
    space: Annotated[dict[str, Any], Field(min_length=1)]
    samples: Count = 1  # random draws, each with the whole grid
    seeds: Annotated[list[Whole], Field(min_length=1)] = [0]
    asha: Asha | None = None

    def points(self) -> list[dict[str, Any]]:
        """The swept values of each trial but for its seed. The same every time, so that a sweep resumes."""
        space = {}
        for key, given in _dotted(self.space).items():
            with located(f"space.{key}"):
                space[key] = _domain(given)
        grid = math.prod(len(one["grid_search"]) for one in space.values() if isinstance(one, dict))
        if grid * self.samples * len(self.seeds) > MAX_TRIALS:
            raise InputError(f"over the limit of {MAX_TRIALS:,} trials")
        rng = np.random.default_rng(0)
        points = [
            {key: np.asarray(value).tolist() for key, value in variant.items()}
            for _ in range(self.samples)
            for _, variant in generate_variants(space, random_state=rng)
        ]
        return list({repr(point): point for point in points}.values())


def read_sweep(name: str, overrides: Mapping[str, Any]) -> SweepSettings:
    """Overrides that are not the sweep's own keys are its config's."""
    own = {
        key: value for key, value in overrides.items() if key.split(".")[0] in ("samples", "seeds", "asha", "config")
    }
    values = merged(read_layered("sweep", name), own)
    rest = {key: value for key, value in overrides.items() if key not in own}
    if "seed" in rest:
        values["seeds"] = [rest.pop("seed")]
    with located(name):
        sweep = SweepSettings.parse(values)
        find_file("config", sweep.config)
        for key in rest.keys() & _dotted(sweep.space).keys():
            raise InputError(f"{key} is swept, so it cannot also be set")
    return sweep.model_copy(update={"set": _dotted(sweep.set) | rest})


def _dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        is_section = isinstance(value, dict) and not prefix and key in ("network", "learner", "meta", "adapt", "reader")
        flat |= _dotted(value, f"{key}.") if is_section else {prefix + key: value}
    return flat


def _domain(given: Any) -> Any:
    if isinstance(given, list):
        given = {"grid_search": given}
    if not isinstance(given, dict) or len(given) != 1:
        raise InputError("expected one search space, such as {grid_search: [1, 2]} or {loguniform: [1e-4, 1e-2]}")
    ((kind, arguments),) = given.items()
    if kind not in _LISTS | _RANGES:
        raise unknown("search space", kind, _LISTS | _RANGES)
    if not (isinstance(arguments, list) and arguments):
        raise InputError(f"{kind} needs a list")
    if kind in _LISTS:
        return _LISTS[kind](arguments)
    try:
        numbers = [quantity(one, "") for one in arguments]
        if len(numbers) != 2 + (kind == "quniform") or not numbers[0] < numbers[1]:
            raise InputError("expected [low, high], and a step for quniform")
        return _RANGES[kind](*(map(int, numbers) if "int" in kind else numbers))
    except (TypeError, ValueError) as error:
        raise InputError(f"{kind}: {error}") from None
