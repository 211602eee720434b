"""The scenario that a device believes in. A policy sees it, while the true one rewards and scores its plans."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mec_rllib.errors import InputError, located
from mec_rllib.inputs.settings import merged
from mec_rllib.systems import Problem, Scenario, ScenarioLike, load_scenario, scenario_values

_NOT_BELIEVED = ("cost", "trace_file")


def load_belief(source: ScenarioLike, truth: Scenario) -> Scenario:
    """What it leaves out is the system's default, never the truth's. It imports no code that the truth has not."""
    with located("assume"):
        values = source.model_dump() if isinstance(source, Scenario) else _values_of(source)
        if (system := values.get("system", truth.system)) != truth.system:
            raise InputError(f"it is a {system} scenario, but the true one is {truth.system}")
        for key in _NOT_BELIEVED:
            if values.get(key):
                raise InputError(f"a {key} belongs in the true scenario")
        belief = load_scenario(values | {"system": system})
        if belief.places != truth.places:
            raise InputError("it must have the true scenario's nodes")
        return belief


def _values_of(source: str | Path | Mapping | None) -> dict:
    if not isinstance(source, Mapping):
        return scenario_values(source or "")
    changes = dict(source)
    base = changes.pop("base", None)
    return merged(_values_of(base) if base else {}, changes)


def in_order_of(seen: Problem, truth: Problem) -> Problem:
    """The true problem, with its tasks in the order in which the device takes them."""
    return truth if np.array_equal(seen.task_order, truth.task_order) else truth.ranked_by(seen.rank_by_s)
