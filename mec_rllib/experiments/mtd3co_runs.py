"""The runs behind MTD3CO's figures, and behind what its paper only asserts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch

from mec_rllib.evaluation.comparison import Row, compare, run_solvers
from mec_rllib.experiments import hidden_runs
from mec_rllib.experiments.study import Measure, Run, Study, tagged, where
from mec_rllib.graphs.generator import ApplicationGenerator, GeneratedGraphs
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.policies.policy import Policy, build_network
from mec_rllib.solvers import Solver, named_solver
from mec_rllib.systems import Decision, Problem, load_scenario, make_problems
from mec_rllib.training.adaptation import Adaptation, adaptation_settings


class Setting(NamedTuple):
    """A family that no run was trained on. A policy adapts on one draw of it and is measured on another."""

    generator: dict[str, Any]
    changes: dict[str, Any] = {}
    scenario: str = "device-edge"


_SPARSE = {"tasks": 20, "width": 0.8, "density": 0.4}
TEST_FAMILIES = {
    "sparse": Setting(_SPARSE),
    "wide": Setting({"tasks": 20, "width": 0.9, "density": 0.6}),
    "n30": Setting({"tasks": 30, "width": 0.6, "density": 0.6}),
}
LOW_BATTERY = Setting(_SPARSE, scenario="low-battery")
# Each start's learning rate is chosen on the first set, and reported once on the second.
TUNING_SHIFTS = {
    "4 Mbit/s": Setting({}, {"uplink_bps": 4e6, "downlink_bps": 4e6}),
    "φ = 0.8": Setting({}, {"phi": 0.8}),
    "small tasks": Setting({"cycles": [5e6, 4e7], "computing_share": [0.4, 0.7]}),
}
TEST_SHIFTS = {
    "2 Mbit/s": Setting({}, {"uplink_bps": 2e6, "downlink_bps": 2e6}),
    "20 Mbit/s": Setting({}, {"uplink_bps": 2e7, "downlink_bps": 2e7}),
    "φ = 0.1": Setting({}, {"phi": 0.1}),
    "more data": Setting({"computing_share": [0.3, 0.6], "upload_bytes": [5e3, 2e5]}),
}
HIDDEN = "hidden"  # the setting of all the rows from hidden_runs
STARTS = ("meta", "pooled", "scratch")
LEARNING_RATES = (1e-4, 5e-4, 2.5e-3)
ITERATIONS = (0, 1, 2, 3, 5, 10, 15, 20)
FEW_ITERATIONS = 5
BASELINES = ("heft", "greedy", "lookahead", "exact")
ABLATION_BUDGET = 1 / 4  # of the outer steps
ABLATIONS: dict[str, dict[str, Any]] = {
    "all additions": {},
    "heads do not see the step": {"network.heads_see_step": False},
    "plain critics": {"network.linear_critic": False},
    "no shaped reward": {"learner.shaped_reward": False},
    "no bound features": {"network.bound_features": False},
    "no scaling": {"network.scale_by_instance": False},
    "few large outer steps": {"meta.families_per_step": 10},
    "Adam outside": {"meta.outer_optimizer": "adam"},
    "plain SGD outside": {"meta.outer_optimizer": "sgd"},
    "no penalty, actor trains trunk": {"learner.saturation_penalty": 0, "learner.critic_owns_trunk": False},
    "actor ignores the advantage": {"network.actor_reads_advantage": False},
    "one-step targets": {"learner.trace": 0},
}
_PAPER_STEPS_PER_ITERATION = 60  # gradient steps: 10 families, with k = 6
_ADAPTING_SEED, _MEASURING_SEED = (3, 0), (3, 1)  # apart from every training, validation and `generate` seed


def iterations_of(quick: bool) -> tuple[int, ...]:
    return (0, 1, 2) if quick else ITERATIONS


def _graphs(setting: Setting, seed: tuple[int, ...], quick: bool) -> list[TaskGraph]:
    return GeneratedGraphs(ApplicationGenerator.parse(setting.generator), 10 if quick else 100, seed)[:]


def _problems(setting: Setting, quick: bool) -> list[Problem]:
    return make_problems(_graphs(setting, _MEASURING_SEED, quick), load_scenario(setting.scenario, **setting.changes))


def _adapted(
    label: str,
    settings: dict[str, Setting],
    iterations: tuple[int, ...],
    changes: dict[str, Any],
    quick: bool,
    policy: Policy,
    seed: int,
) -> list[Row]:
    """Each iteration as it was, with no choosing of the best."""
    rows = []
    for name, setting in settings.items():
        overrides = {"scenario": setting.scenario, "seed": seed, **setting.changes, **changes}
        overrides |= {"learner.kind": policy.card.config["learner"]["kind"], "env": policy.card.config["env"]}
        adaptation = Adaptation(policy, _graphs(setting, _ADAPTING_SEED, quick), adaptation_settings(policy, overrides))
        problems, solvers = _problems(setting, quick), {label: [adaptation.policy.solver(label)]}
        for iteration, _ in enumerate(islice(adaptation.iterations(), max(iterations) + 1)):
            if iteration in iterations:
                rows += tagged(run_solvers(problems, solvers), setting=name, iteration=iteration)
    return rows


def _from_starts(
    rates: dict[str, tuple[float, ...]],
    settings: dict[str, Setting],
    iterations: tuple[int, ...],
    quick: bool,
    policy: Policy,
    seed: int,
) -> list[Row]:
    rows = []
    for start, learning_rates in rates.items():
        torch.manual_seed(seed)
        begun = replace(policy, network=build_network(policy.card.network)) if start == "scratch" else policy
        for rate in learning_rates:
            rows += tagged(
                _adapted(start, settings, iterations, {"learner.inner_lr": rate}, quick, begun, seed), rate=rate
            )
    return rows


def _with_sgd(iterations: tuple[int, ...], quick: bool, policy: Policy, seed: int) -> list[Row]:
    changes = {"learner.optimizer": "sgd", "learner.inner_lr": 5e-4}
    return _adapted("mtd3co, adapted by SGD", TEST_FAMILIES, iterations, changes, quick, policy, seed)


def _charging(label: str, quick: bool, policy: Policy, seed: int) -> list[Row]:
    learned = policy.solver(label)
    solvers = {label: [learned]}
    if policy.network.settings.charging == "learned":

        def places_alone(problems: Sequence[Problem], seeds: Sequence[int]) -> list[Decision]:
            decisions = learned.decide(problems, seeds)
            return [problem.decision(one.places) for problem, one in zip(problems, decisions, strict=True)]

        solvers["its places, just enough"] = [Solver("", places_alone)]
    return tagged(run_solvers(_problems(LOW_BATTERY, quick), solvers), setting="low-battery")


def _with_budget(settings: Mapping[str, Any], share: float) -> dict[str, Any]:
    iterations = max(round(settings["iterations"] * share), 1)
    return {
        "iterations": iterations,
        "meta.decay_steps": iterations * settings["meta"]["steps_per_iteration"],
        "learner.critic_warmup_steps": round(settings["learner"]["critic_warmup_steps"] * share),
    }


def _drl_changes(settings: Mapping[str, Any]) -> dict[str, Any]:
    """PPO gets the same network, graphs, episodes and gradient steps, and its one family is all of them."""
    network, learner, meta = settings["network"], settings["learner"], settings["meta"]
    return {
        **{f"network.{key}": network[key] for key in ("units", "layers", "head_units")},
        **{key: settings[key] for key in ("iterations", "families", "size_jitter")},
        **{f"meta.{key}": meta[key] for key in ("steps_per_iteration", "decay_steps")},
        **{f"learner.{key}": learner[key] * meta["families_per_step"] for key in ("rollouts", "updates")},
        "learner.trajectories": learner["trajectories"],
    }


def _paper_changes(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The paper's learner gets half as many gradient steps, each much dearer."""
    network, meta = settings["network"], settings["meta"]
    inner_loops = settings["iterations"] * meta["steps_per_iteration"] * meta["families_per_step"]
    gradient_steps = inner_loops * settings["learner"]["updates"] // 2
    return {
        "network.units": network["units"],
        "network.layers": network["layers"],
        "network.head_units": [network["units"]],
        "iterations": max(gradient_steps // _PAPER_STEPS_PER_ITERATION, 1),
        "eval_every": 3,
    }


def _adapting(label: str, iterations: tuple[int, ...], quick: bool) -> Measure:
    return partial(_adapted, label, TEST_FAMILIES, iterations, {}, quick)


def _family_runs(study: Study, settings: Mapping[str, Any]) -> dict[str, Run]:
    quick, iterations = study.quick, iterations_of(study.quick)
    low_battery = study.overrides | {"scenario": "low-battery"}
    just_enough = low_battery | {"network.charging": "just-enough"}
    return {
        "mtd3co": Run(study.config, study.overrides, _adapting("mtd3co", iterations, quick)),
        "learned-charging": Run(study.config, low_battery, partial(_charging, "learned charging", quick)),
        "drl": Run("drl", _drl_changes(settings), _adapting("drl", iterations, quick)),
        "just-enough-charging": Run(study.config, just_enough, partial(_charging, "trained with just enough", quick)),
        "mtd3co-paper": Run("mtd3co-paper", _paper_changes(settings), _adapting("mtd3co-paper", iterations, quick)),
    }


def _shifted_runs(
    study: Study, rates: Mapping[str, tuple[float, ...]], shifts: dict[str, Setting], iterations: tuple[int, ...]
) -> dict[str, Run]:
    def from_starts(*starts: str) -> Measure:
        return partial(_from_starts, {start: rates[start] for start in starts}, shifts, iterations, study.quick)

    return {
        "mtd3co": Run(study.config, study.overrides, from_starts("meta", "scratch")),
        "pooled": Run(study.config, study.overrides | {"learner.inner_lr": 0}, from_starts("pooled")),
    }


def _ablation_runs(study: Study, settings: Mapping[str, Any]) -> dict[str, Run]:
    last = iterations_of(study.quick)[-1:]
    runs = {"mtd3co": Run(study.config, study.overrides, partial(_with_sgd, last, study.quick))}
    families = settings["meta"]["families_per_step"]
    for name, changes in ABLATIONS.items():
        share = ABLATION_BUDGET * families / changes.get("meta.families_per_step", families)
        folder = f"ablations/{name.replace(',', '').replace(' ', '-')}"
        overrides = study.overrides | _with_budget(settings, share) | changes
        runs[folder] = Run(study.config, overrides, _adapting(name, (0,), study.quick))
    return runs


def run(study: Study) -> list[Row]:
    quick, iterations = study.quick, iterations_of(study.quick)
    settings = study.configured(study.config, study.overrides).settings
    of_hidden = hidden_runs.run(study, settings)
    rows = study.run("families", _family_runs(study, settings))

    tried = dict.fromkeys(STARTS, LEARNING_RATES[:1] if quick else LEARNING_RATES)
    few = min(FEW_ITERATIONS, iterations[-1])
    tuning = study.run("tuning", _shifted_runs(study, tried, TUNING_SHIFTS, (few,)))
    rates = {start: (_best_rate(where(tuning, solver=start)),) for start in STARTS}
    # Named for its rates, since resuming with more seeds may choose others.
    stage = "shifts-" + "-".join(f"{rate:g}" for (rate,) in rates.values())
    rows += study.run(stage, _shifted_runs(study, rates, TEST_SHIFTS, iterations))

    if study.ablations:
        rows += study.run("ablations", _ablation_runs(study, settings))
    for name, setting in (TEST_FAMILIES | TEST_SHIFTS | {"low-battery": LOW_BATTERY}).items():
        names = (*BASELINES, "search") if name == "low-battery" else BASELINES
        rows += tagged(
            run_solvers(_problems(setting, quick), {one: [named_solver(one)] for one in names}), setting=name
        )
    return rows + tagged(of_hidden, setting=HIDDEN)


def _best_rate(rows: list[Row]) -> float:
    def mean_log_cost(rate: float) -> float:
        costs = [
            compare(where(rows, rate=rate, setting=name), intervals=False).summary[0]["cost"] for name in TUNING_SHIFTS
        ]
        return float(np.log(costs).mean())

    return min(dict.fromkeys(row["rate"] for row in rows), key=mean_log_cost)
