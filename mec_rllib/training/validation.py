"""Scoring a policy during training, on problems that stay the same throughout."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from mec_rllib.evaluation.comparison import Row, compare, run_solvers
from mec_rllib.evaluation.drawings import save_gantt
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.policies.policy import Policy
from mec_rllib.solvers import Solver, named_solver
from mec_rllib.systems import Decision, Problem, make_problems, system_of
from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.families import Family
from mec_rllib.training.learners.base import PAST_ANY_WARM_UP

if TYPE_CHECKING:
    from mec_rllib.training.meta_config import MetaConfig

MEASURES = ("cost", "latency_s", "energy_j", "failures")
_PROBLEMS_PER_DEVICE = 10


def measure(policy: Policy, problems: Sequence[Problem]) -> dict[str, float]:
    """The means of the policy's own plans, in one pass."""
    results = [problem.simulate(decision) for problem, decision in zip(problems, policy.decide(problems), strict=True)]
    return {key: float(np.mean([getattr(result, key) for result in results])) for key in MEASURES}


def validation_problems(config: RunConfig) -> list[Problem]:
    """From `eval_graphs`, or else from the families."""
    settings = config.run_settings()
    if graphs := _eval_graphs(config):
        scenario = config.inputs.scenario(settings.scenario)
        return make_problems(graphs, scenario, usual_draws=max(settings.eval_problems // len(graphs), 1))
    families = config.families()[: settings.eval_problems]
    drawn = [
        problem
        for family in families
        for problem in family.validation_problems(settings.eval_problems // len(families))
    ]
    return list(dict.fromkeys(drawn))


def _validation_devices(config: RunConfig) -> list[tuple[Family, list[Problem]]]:
    """Where settings are hidden: devices that training never draws, each with problems under its own truth."""
    families, graphs, wanted = config.families(), _eval_graphs(config), config.settings["eval_problems"]
    count = max(wanted // _PROBLEMS_PER_DEVICE, 1)
    devices = [families[index * len(families) // count].device([index]) for index in range(count)]
    return [
        (device, device.draw(wanted // count, 1, graphs) if graphs else device.validation_problems(wanted // count))
        for device in devices
    ]


def _eval_graphs(config: RunConfig) -> list[TaskGraph]:
    settings = config.run_settings()
    if not settings.eval_graphs:
        return []
    folders = config.inputs.graphs_by_folder(settings.eval_graphs, config.inputs.scenario(settings.scenario), settings)
    return [graph for folder in folders for graph in folder]


class Validation:
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = problems
        self.system = system_of(problems[0].scenario)

    @cached_property
    def _reference_rows(self) -> list[Row]:
        name = "exact" if "exact" in self.system.solvers else "search"
        reference = named_solver(name, budget=self.system.reference_budget(max(map(len, self.problems))))
        return run_solvers(self.problems, {name: [reference]})

    def solver_of(self, policy: Policy) -> Solver:
        return policy.solver("policy")

    def score(self, policy: Policy) -> Row:
        rows = run_solvers(self.problems, {"policy": [self.solver_of(policy)]})
        summary = compare(rows + self._reference_rows, gain_ratio=self.system.has_services, intervals=False)["policy"]
        means = {f"eval_{key}": summary[key] for key in MEASURES}
        return means | {key: summary[key] for key in ("gap", "gap_from", "gain_ratio") if key in summary}

    def draw_gantt(self, policy: Policy, path: Path) -> None:
        save_gantt(next(self.solver_of(policy).solve(self.problems[:1])), path)


class AdaptingValidation(Validation):
    """Where settings are hidden, a policy is only as good as it adapts, so each device first runs an inner loop."""

    def __init__(self, config: "MetaConfig") -> None:
        self.devices, self.learner = _validation_devices(config), config.build_inner_learner()
        super().__init__([problem for _, problems in self.devices for problem in problems])

    def solver_of(self, policy: Policy) -> Solver:
        decisions: dict[Problem, Decision] = {}
        for number, (device, problems) in enumerate(self.devices):
            self.learner.network.load_state_dict(policy.network.state_dict())
            self.learner.inner_loop(device, (number,), PAST_ANY_WARM_UP, None)
            decisions.update(zip(problems, Policy(self.learner.network, policy.card).decide(problems), strict=True))
        return Solver("policy", lambda problems, seeds: [decisions[problem] for problem in problems])


def validation_of(config: RunConfig) -> Validation:
    if config.settings.get("hidden"):
        return AdaptingValidation(cast("MetaConfig", config))
    return Validation(validation_problems(config))
