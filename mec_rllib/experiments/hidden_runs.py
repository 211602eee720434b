"""The runs that test MTD3CO's fast adaptation where there is something to adapt to: a device with a wrong belief."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from mec_rllib.evaluation.comparison import Row, run_solvers
from mec_rllib.experiments.study import Measure, Run, Study, tagged
from mec_rllib.graphs.generator import ApplicationGenerator, GeneratedGraphs
from mec_rllib.policies.policy import Policy
from mec_rllib.solvers import named_solver
from mec_rllib.systems import Problem, load_scenario, make_problems
from mec_rllib.training.adaptation import Adaptation, adaptation_settings

META, POOLED = "mtd3co-hidden", "mtd3co-hidden-pooled"
POOLED_WITH_FIT, NOMINAL_WITH_FIT = "pooled training, then the fit", "trained on the belief alone, then the fit"
WITHOUT_FIT, WITHOUT_REPLAY = "adapted without the fit", "adapted without the replay"
ABLATIONS = (POOLED_WITH_FIT, NOMINAL_WITH_FIT, WITHOUT_FIT, WITHOUT_REPLAY)
FEW_EPISODES = 8
Devices = dict[str, dict[str, float]]  # each one's true settings, by its name
OUTSIDE: Devices = {
    "links of 0.5 Mbit/s": {"uplink_bps": 5e5, "downlink_bps": 5e5},
    "links of 128 Mbit/s": {"uplink_bps": 1.28e8, "downlink_bps": 1.28e8},
    "a CPU of 0.3 GHz": {"device_hz": 3e8},
    "φ = 0.02": {"phi": 0.02},
    "three times the radio's power": {"upload_w": 1.5, "download_w": 1.8},  # which the context cannot say
}
_GRAPHS = {"width": [0.5, 0.8], "density": [0.5, 0.8]}
_DEVICES_SEED, _ADAPTING_SEED, _MEASURING_SEED = (3, 3), (3, 4), (3, 5)  # nothing was tuned on these


def budgets(quick: bool) -> tuple[int, ...]:
    """Of episodes."""
    return (0, FEW_EPISODES, 16) if quick else (0, 2, FEW_EPISODES, 32, 128, 500)


def unseen_devices(quick: bool) -> Devices:
    """From the trained ranges. Every other one has the same rate both ways."""
    rng, devices = np.random.default_rng(_DEVICES_SEED), {}
    for number in range(1 if quick else 16):
        uplink_bps, downlink_bps = 8e6 * 4 ** rng.uniform(-1, 1, 2)
        devices[f"device {number + 1}"] = {
            "uplink_bps": uplink_bps,
            "downlink_bps": uplink_bps if number % 2 else downlink_bps,
            "device_hz": 1.5e9 * 2 ** rng.uniform(-1, 1),
            "phi": rng.uniform(0.1, 0.9),
        }
    return devices


def outside_devices(quick: bool) -> Devices:
    return dict(list(OUTSIDE.items())[: 1 if quick else None])


@cache
def _problems(name: str, quick: bool) -> list[Problem]:
    devices = unseen_devices(quick) | OUTSIDE
    seed = (*_MEASURING_SEED, list(devices).index(name))
    graphs = GeneratedGraphs(ApplicationGenerator.parse(_GRAPHS), 5 if quick else 30, seed)
    return make_problems(graphs[:], load_scenario(**devices[name]))


def _adapted(
    label: str,
    devices: Devices,
    episode_budgets: tuple[int, ...],
    changes: Mapping[str, Any],
    quick: bool,
    policy: Policy,
    seed: int,
) -> list[Row]:
    """For each budget, what `adapt --episodes` makes, on graphs other than those that it played."""
    graphs, rows = GeneratedGraphs(ApplicationGenerator.parse(_GRAPHS), 100, _ADAPTING_SEED)[:], []
    for name, truth in devices.items():
        settings = adaptation_settings(policy, {"seed": seed, **truth, **changes})
        for episodes in episode_budgets:
            adaptation = Adaptation(policy, graphs, settings)
            if episodes:
                adaptation.play(episodes)
            solvers = {label: [adaptation.policy.solver(label)]}
            rows += tagged(run_solvers(_problems(name, quick), solvers), device=name, episodes=episodes)
    return rows


def _each(measures: list[Measure], policy: Policy, seed: int) -> list[Row]:
    return [row for measure in measures for row in measure(policy, seed)]


def _adapting_as(study: Study, config: str) -> dict[str, Any]:
    return {f"learner.{key}": value for key, value in study.recipes[config]["adapt"].items()}


def run(study: Study, settings: Mapping[str, Any]) -> list[Row]:
    """`settings` are the main run's, whose network's sizes these take."""
    quick, inside, every_budget = study.quick, unseen_devices(study.quick), budgets(study.quick)
    few, most = (FEW_EPISODES,), every_budget[-1:]
    sizes = {f"network.{key}": settings["network"][key] for key in ("units", "layers", "head_units")}

    def curves(label: str) -> Measure:
        """The control's small batches make its largest budget slower than all the training."""
        stop = None if label == META else -1
        within = partial(_adapted, label, inside, every_budget[:stop], {}, quick)
        beyond = partial(_adapted, label, outside_devices(quick), (0, *few, *most)[:stop], {}, quick)
        return partial(_each, [within, beyond])

    rows = study.run("hidden", {config: Run(config, sizes, curves(config)) for config in (META, POOLED)})
    if study.ablations:
        with_fit = _adapting_as(study, META)
        of_meta: list[Measure] = [
            partial(_adapted, WITHOUT_FIT, inside, few, _adapting_as(study, POOLED), quick),
            partial(_adapted, WITHOUT_REPLAY, inside, most, {"learner.replay": 0}, quick),
        ]
        believed = load_scenario(study.recipes[META]["assume"])
        nothing_hidden = sizes | {key: getattr(believed, key) for key in study.recipes[META]["hidden"]}
        ablations = {
            META: Run(META, sizes, partial(_each, of_meta)),
            POOLED: Run(POOLED, sizes, partial(_adapted, POOLED_WITH_FIT, inside, (*few, 32), with_fit, quick)),
            "ablations/nothing-hidden": Run(
                META, nothing_hidden, partial(_adapted, NOMINAL_WITH_FIT, inside, few, {}, quick)
            ),
        }
        rows += study.run("hidden-ablations", ablations)
    for name in inside | outside_devices(quick):
        rows += tagged(run_solvers(_problems(name, quick), {"exact": [named_solver("exact")]}), device=name)
    return rows
