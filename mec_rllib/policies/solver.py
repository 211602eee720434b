"""A stored policy as a solver. Torch is imported only for a network that needs it."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from mec_rllib.errors import located
from mec_rllib.policies.card import DISPATCH, policy_folder, pretrained_folder, read_card
from mec_rllib.policies.passes import Pass, best_of_samples, in_batches, require_system
from mec_rllib.policies.weights import read_weights
from mec_rllib.solvers import Solver
from mec_rllib.systems import Decision, Problem


def stored_solver(source: str | Path, name: str, samples: int, network_kind: str | Sequence[str] = ()) -> Solver:
    card = read_card(folder := policy_folder(source))
    if card.network.get("kind") == DISPATCH:
        from mec_rllib.policies.dispatch.solver import dispatch_solver, flat_weights

        weights = read_weights(folder)
        with located(folder):
            return dispatch_solver(flat_weights(weights, card.network.get("units")), name, samples)
    from mec_rllib.policies.policy import shared_policy

    return shared_policy(source, network_kind).solver(name, samples)


@cache
def pretrained_solver(system: str, name: str, samples: int) -> Solver:
    card = read_card(folder := pretrained_folder(system))
    if card.network["kind"] == DISPATCH:
        return stored_solver(folder, name, samples)
    from mec_rllib.policies.device_edge.shipped import ShippedNetwork

    network = ShippedNetwork(card.network, read_weights(folder))
    return best_of_samples(partial(_checked_pass, system, network.decide), name, samples)


def _checked_pass(
    system: str, one_pass: Pass, problems: Sequence[Problem], rng: np.random.Generator | None
) -> list[Decision]:
    require_system(system, problems)
    return in_batches(one_pass, problems, rng)
