"""From a config's name or file to an RLlib AlgorithmConfig, checked before anything starts."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ray

from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.dqn import DdqnConfig
from mec_rllib.training.families import Inputs
from mec_rllib.training.meta_config import MetaConfig
from mec_rllib.training.ppo import PpoConfig
from mec_rllib.training.resources import Node, cluster_nodes, hosts_among, require_local_gpu
from mec_rllib.training.settings import RunSettings, read_settings
from mec_rllib.training.typed import Origin, typed_config

_CONFIGS = {config.algorithm_name: config for config in (MetaConfig, DdqnConfig, PpoConfig)}


def load_config(
    source: str | Path | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    /,
    **more_overrides: Any,
) -> RunConfig:
    """`load_config("mtd3co", {"learner.inner_lr": 1e-3}, seed=1, phi=0.3, graphs="my_graphs")`.

    Overrides are as `--set` takes them, and may also name `scenario` and `graphs`.
    """
    changes = {**(overrides or {}), **more_overrides}
    return with_origin(configure(read_settings(source, changes), Inputs()), typed_config(source, changes))


def with_origin(config: RunConfig, typed: dict[str, Any]) -> RunConfig:
    config.origin = Origin(typed, copy.deepcopy(config.settings))
    return config


def typed_in(config: RunConfig) -> dict[str, Any]:
    """What the user asked for. Of a config that was built or changed by hand, that is all of it."""
    if config.origin and config.origin.settings == config.settings:
        return config.origin.typed
    return config.settings


def configure(settings: RunSettings, inputs: Inputs) -> RunConfig:
    config = _CONFIGS[settings.algorithm]()
    config.inputs = inputs
    return config.debugging(log_level="ERROR").apply(settings)


def smoke_overrides(settings: RunSettings) -> dict[str, Any]:
    """What shrinks any config to seconds."""
    overrides = {
        "iterations": min(settings.iterations, 2),
        "meta.steps_per_iteration": 1,
        "eval_problems": min(settings.eval_problems, 20),
    }
    if settings.learner.get("kind") == "dtos":
        overrides["learner.first_training_entry"] = min(settings.learner.get("first_training_entry", 20), 20)
    return overrides


def fit_to_cluster(config: RunConfig) -> RunConfig:
    """Size the actors to the running cluster's nodes or, in a Tune trial, to its bundles."""
    settings, group = config.run_settings(), ray.util.get_current_placement_group()
    if not isinstance(config, MetaConfig) or settings.actors == 0:
        require_local_gpu(settings.device)
    elif group:  # the first bundle is the trial's own
        config.place_actors(settings.actors or len(group.bundle_specs) - 1, group.bundle_specs[-1])
    else:
        hosts = hosts_among(cluster_nodes(settings.device)) or [Node(cpus=1)]  # an autoscaler has yet to start one
        config.fit_actors(len(config.families()), hosts, fewest=1)
    return config
