"""A trained network as a solver, and its folder on disk: JSON and safetensors, so nothing in it can run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.inputs.code import import_subclass, names_code, untrusted
from mec_rllib.policies.card import CARD_FILE, DISPATCH, WEIGHTS_FILE, PolicyCard, policy_folder, read_card, write_card
from mec_rllib.policies.network import Network, one_thread
from mec_rllib.policies.passes import best_of_samples, in_batches, require_system
from mec_rllib.policies.weights import read_weights, write_weights
from mec_rllib.solvers import Solver
from mec_rllib.systems import Decision, Problem, Scenario
from mec_rllib.systems.belief import load_belief

NETWORKS = {
    "seq2seq-td3": "mec_rllib.policies.device_edge.td3:Td3Network",
    "seq2seq-softmax": "mec_rllib.policies.device_edge.softmax:Seq2SeqPolicy",
    "graph-softmax": "mec_rllib.policies.device_edge.softmax:GraphPolicy",
    "dtos": "mec_rllib.policies.uav.dtos:DtosNetwork",
    "q-network": "mec_rllib.policies.uav.q_network:QNetwork",
    DISPATCH: "mec_rllib.policies.dispatch.network:DispatchNetwork",
}


def network_class(settings: dict[str, Any]) -> type[Network]:
    kind = str(settings.get("kind"))
    if kind not in NETWORKS and not names_code(kind):
        raise unknown("kind of network", kind, [*NETWORKS, "module:Class"])
    return import_subclass(NETWORKS.get(kind, kind), Network)


def build_network(settings: dict[str, Any]) -> Network:
    kind = network_class(settings)
    return kind(kind.settings_class.parse(settings))


@dataclass(frozen=True)
class Policy:
    network: Network
    card: PolicyCard

    @one_thread()
    def decide(self, problems: Sequence[Problem], rng: np.random.Generator | None = None) -> list[Decision]:
        require_system(self.network.system, problems)
        if not (self.card.objective or self.card.assume):
            return in_batches(self.network.decide, problems, rng)
        as_seen = cache(self._as_seen)
        seen = [problem.under(as_seen(problem.scenario)) for problem in problems]
        return [
            problem.adopted(decision, made_for)
            for problem, made_for, decision in zip(
                problems, seen, in_batches(self.network.decide, seen, rng), strict=True
            )
        ]

    def _as_seen(self, truth: Scenario) -> Scenario:
        if not self.card.assume:
            return truth.changed(**self.card.objective)
        return self.network.corrected(load_belief(self.card.assume, truth).changed(**self.card.objective))

    def solver(self, name: str, samples: int = 1) -> Solver:
        """One pass or, with `samples`, the best of that pass and `samples - 1` sampled ones."""
        solver = best_of_samples(self.decide, name, samples)
        dispatcher = self.network.dispatcher() if self.network.runs_streams and samples == 1 else None
        return replace(solver, additions=", ".join(self.card.additions) or None, dispatcher=dispatcher)

    def save(self, folder: Path) -> None:
        """The card does not change during a run, so replacing the weights is the whole update."""
        weights = self.network.state_dict().items()
        write_card(folder, self.card)
        write_weights(folder, {name: tensor.detach().float().cpu().contiguous().numpy() for name, tensor in weights})


def load_policy(source: str | Path, network_kind: str | Sequence[str] = ()) -> Policy:
    """A network of the user's own is built only if `network_kind` names it too."""
    folder = policy_folder(source)
    card = read_card(folder)
    kind = str(card.network.get("kind"))
    if names_code(kind) and kind not in _as_tuple(network_kind):
        raise InputError(f"{source}: {untrusted('network.kind', kind)}")
    weights = read_weights(folder)
    with located(folder), torch.device("meta"):  # allocates nothing, whatever sizes the card claims
        network = build_network(card.network)
    try:
        network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()}, assign=True)
    except RuntimeError:
        raise InputError(f"{folder}: the policy is damaged: its weights do not fit its network") from None
    return Policy(network, card)


def shared_policy(source: str | Path, network_kind: str | Sequence[str] = ()) -> Policy:
    """As `load_policy`, but kept until its files change, so it must not be trained."""
    folder = policy_folder(source).resolve()
    stats = [path.stat() for path in (folder / CARD_FILE, folder / WEIGHTS_FILE) if path.exists()]
    version = tuple((stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats)
    return _load_once(folder, version, _as_tuple(network_kind))


@lru_cache(maxsize=8)
def _load_once(folder: Path, version: tuple, network_kinds: tuple[str, ...]) -> Policy:
    return load_policy(folder, network_kinds)


def _as_tuple(kinds: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(map(str, kinds)) if isinstance(kinds, list | tuple) else (str(kinds),)
