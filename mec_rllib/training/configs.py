"""From a config's name or file to an RLlib AlgorithmConfig, checked before anything starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import ray
import torch

from mec_rllib.compiled import core_count
from mec_rllib.errors import InputError, located
from mec_rllib.graphs.generator import GeneratedGraphs
from mec_rllib.policies.policy import network_class
from mec_rllib.systems import problem_stream
from mec_rllib.training.algorithm import MetaConfig, learner_class
from mec_rllib.training.dqn import DdqnConfig, DdqnSettings
from mec_rllib.training.families import Family, Inputs, build_families
from mec_rllib.training.settings import RunSettings, read_settings


def load_config(
    source: str | Path | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    /,
    **more_overrides: Any,
) -> Any:
    """`load_config("mtd3co", {"learner.inner_lr": 1e-3}, seed=1, phi=0.3, graphs="my_graphs")`.

    Overrides are as `--set` takes them, and may also name `scenario` and `graphs`.
    """
    return configure(read_settings(source, {**(overrides or {}), **more_overrides}), Inputs())


def configure(settings: RunSettings, inputs: Inputs, families: list[Family] | None = None) -> Any:
    with located(settings.name):
        families = families or build_families(settings, inputs)
        settings = settings.model_copy(update={"network": _network(settings, families), "learner": _learner(settings)})
    if settings.eval_graphs:
        inputs.graphs_by_folder(settings.eval_graphs, inputs.scenario(settings.scenario), settings)
    config: Any = MetaConfig() if settings.algorithm == "meta" else DdqnConfig()
    config.settings, config.inputs = settings.model_dump(mode="json"), inputs
    config.debugging(seed=settings.seed, log_level="ERROR")
    if settings.algorithm == "dqn":
        return config.for_family(families[0])
    # Tune gives a trial's driver a CPU of its own; `train` knows that its driver only waits.
    return _with_actors(config, len(families), core_count() - 1, 0, fewest=0)


def smoke_overrides(settings: RunSettings) -> dict[str, Any]:
    """What shrinks any config to seconds."""
    rounds = {"learner.first_training_entry": 20} if settings.learner.get("kind") == "dtos" else {}
    return {
        "iterations": min(settings.iterations, 2),
        "meta.steps_per_iteration": 1,
        "eval_problems": 20,
    } | rounds


def fit_to_cluster(config: Any) -> Any:
    """Size the actors to the running cluster."""
    resources, settings = ray.cluster_resources(), config.run_settings()
    if settings.device == "cuda" and not (torch.cuda.is_available() if settings.actors == 0 else resources.get("GPU")):
        raise InputError("--device cuda: there is no GPU here")
    if settings.algorithm != "meta":
        return config
    if group := ray.util.get_current_placement_group():  # a Tune trial: its last bundle is an actor's
        resources = {key: amount * (settings.actors or 1) for key, amount in group.bundle_specs[-1].items()}
    return _with_actors(config, len(config.families()), resources.get("CPU", 1), resources.get("GPU", 0), fewest=1)


def _with_actors(config: Any, families: int, cpus: float, gpus: float, fewest: int) -> Any:
    """One actor for each sampled family, as far as the CPUs go, unless the config gives a number."""
    settings = config.run_settings()
    usual = min(settings.meta.families_per_step, families, int(cpus))
    actors = settings.actors if settings.actors is not None else usual if usual > 1 else fewest
    return config.env_runners(
        num_env_runners=actors,
        num_cpus_per_env_runner=_share(max(cpus, 1), actors),
        num_gpus_per_env_runner=_share(gpus, actors) if settings.device != "cpu" else 0,
    )


def _share(available: float, actors: int) -> float:
    """Ray packs a fraction into one CPU or GPU, so a share is one over a whole number."""
    return float(np.floor(1e3 / np.ceil(max(actors, 1) / available)) / 1e3) if available else 0


def _network(settings: RunSettings, families: list[Family]) -> dict[str, Any]:
    with located("network"):
        kind = network_class(settings.network)
        network = kind.settings_class.parse(settings.network)
    sizes = set()
    for family in families:
        if family.scenario.system != kind.system:
            raise InputError(f"this config is for {kind.system} scenarios, not {family.scenario.system}")
        generated = isinstance(family.graphs, GeneratedGraphs)
        for graph in family.graphs[:1] if generated else family.graphs:
            sizes.add(len(next(problem_stream(graph, family.scenario, np.random.default_rng(0)))))
    if hasattr(network, "devices"):
        if len(sizes) > 1:
            raise InputError(f"DTOS needs services with one number of devices, not {sorted(sizes)}")
        network = network.changed(devices=sizes.pop())
    return network.model_dump(mode="json")


def _learner(settings: RunSettings) -> dict[str, Any]:
    with located("learner"):
        if settings.algorithm == "dqn":
            return DdqnSettings.parse(settings.learner).model_dump(mode="json")
        kind = learner_class(settings.learner.get("kind"))
        if kind.network_kinds and settings.network["kind"] not in kind.network_kinds:
            raise InputError(f"it trains {' or '.join(kind.network_kinds)} networks, not {settings.network['kind']}")
        learner = kind.settings_class.parse(settings.learner)
    with located("adapt"):
        learner.changed(**settings.adapt)
    return learner.model_dump(mode="json")
