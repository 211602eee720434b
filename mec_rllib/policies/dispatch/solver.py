"""A dispatcher's weights as a solver. It decides in compiled code, so using one needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.policies.passes import best_of_samples
from mec_rllib.solvers import Solver
from mec_rllib.systems import Decision, Problem, system_of
from mec_rllib.systems.network.stream.features import FEATURES
from mec_rllib.systems.streams import Dispatcher

_SAMPLING_NOISE = 0.1  # on each weight


def shapes_of(units: int) -> dict[str, tuple[int, ...]]:
    """In the order of the flat array that the scorer reads."""
    return {"hidden": (len(FEATURES), units), "output": (units,), "direct": (len(FEATURES),)}


def flat_weights(weights: Mapping[str, np.ndarray], units: object) -> np.ndarray:
    shapes = shapes_of(units) if isinstance(units, int) else {}
    if not shapes or {name: values.shape for name, values in weights.items()} != shapes:
        raise InputError("the policy is damaged: its weights do not fit its network")
    return np.concatenate([weights[name].reshape(prod(shape)) for name, shape in shapes.items()])


def plans_of(weights: np.ndarray, problems: Sequence[Problem], rng: np.random.Generator | None) -> list[Decision]:
    """A sample is the plan of weights with noise on them."""
    plans = []
    for problem in problems:
        noise = 0 if rng is None else _SAMPLING_NOISE * rng.standard_normal(len(weights), np.float32)
        plans.append(system_of(problem.scenario).dispatched(problem, Dispatcher(weights + noise), "the policy"))
    return plans


def dispatch_solver(weights: np.ndarray, name: str, samples: int = 1) -> Solver:
    solver = best_of_samples(partial(plans_of, weights), name, samples)
    return replace(solver, dispatcher=Dispatcher(weights)) if samples == 1 else solver
