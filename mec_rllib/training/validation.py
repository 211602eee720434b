"""Scoring a policy during training, on problems that stay the same throughout."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mec_rllib.evaluation.comparison import Row, compare, run_solvers
from mec_rllib.evaluation.drawings import save_gantt
from mec_rllib.evaluation.stream_figures import save_stream
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.policies.policy import Policy
from mec_rllib.solvers import Solver, named_solver
from mec_rllib.systems import Decision, Problem, Result, make_problems, system_of
from mec_rllib.systems.streams import Stream, StreamResult
from mec_rllib.training.base_config import RunConfig
from mec_rllib.training.families import Case, Family, make_family
from mec_rllib.training.learners.base import PAST_ANY_WARM_UP

if TYPE_CHECKING:
    from mec_rllib.training.meta_config import MetaConfig

MEASURES = ("cost", "latency_s", "energy_j", "failures")
_PROBLEMS_PER_DEVICE = 10


def measure(policy: Policy, cases: Sequence[Case]) -> dict[str, float]:
    """The means of the policy's own plans, in one pass."""
    if isinstance(cases[0], Stream):
        return _means(list(map(policy.solver("policy").run, cases)))
    return _means([problem.simulate(decision) for problem, decision in zip(cases, policy.decide(cases), strict=True)])


def _means(results: Sequence[Result | StreamResult]) -> dict[str, float]:
    return {key: float(np.mean([getattr(result, key) for result in results])) for key in MEASURES}


def validation_problems(config: RunConfig) -> list[Case]:
    """From `eval_graphs`, or else from the families."""
    settings = config.run_settings()
    if graphs := _eval_graphs(config):
        scenario = config.inputs.scenario(settings.scenario)
        if (family := make_family(graphs, scenario, settings, config.inputs)).is_stream:
            return family.draw(settings.eval_problems, 1)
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

    def means(self, policy: Policy) -> dict[str, float]:
        return _means(list(self.solver_of(policy).solve(self.problems)))

    def score(self, policy: Policy) -> Row:
        rows = run_solvers(self.problems, {"policy": [self.solver_of(policy)]})
        summary = compare(rows + self._reference_rows, gain_ratio=self.system.has_services, intervals=False)["policy"]
        means = {f"eval_{key}": summary[key] for key in MEASURES}
        return means | {key: summary[key] for key in ("gap", "gap_from", "gain_ratio") if key in summary}

    def draw_gantt(self, policy: Policy, path: Path) -> None:
        save_gantt(next(self.solver_of(policy).solve(self.problems[:1])), path)


class AdaptingValidation(Validation):
    """Where settings are hidden, a policy is only as good as it adapts, so each device first runs an inner loop."""

    def __init__(self, config: MetaConfig) -> None:
        self.devices, self.learner = _validation_devices(config), config.build_inner_learner()
        super().__init__([problem for _, problems in self.devices for problem in problems])

    def solver_of(self, policy: Policy) -> Solver:
        decisions: dict[Problem, Decision] = {}
        for number, (device, problems) in enumerate(self.devices):
            self.learner.network.load_state_dict(policy.network.state_dict())
            self.learner.inner_loop(device, (number,), PAST_ANY_WARM_UP, None)
            decisions.update(zip(problems, Policy(self.learner.network, policy.card).decide(problems), strict=True))
        return Solver("policy", lambda problems, seeds: [decisions[problem] for problem in problems])


class StreamValidation:
    """A case is a stream or one application. The gap is the mean of theirs from greedy, whatever their scales."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = cases

    def _results(self, solver: Solver) -> list[Any]:
        return [solver.run(case) if isinstance(case, Stream) else next(solver.solve([case])) for case in self.cases]

    @cached_property
    def _greedy_costs(self) -> list[float]:
        return [result.cost for result in self._results(named_solver("greedy"))]

    def means(self, policy: Policy) -> dict[str, float]:
        return _means(self._results(policy.solver("policy")))

    def score(self, policy: Policy) -> Row:
        results = self._results(policy.solver("policy"))
        gaps = [(one.cost - cost) / (abs(cost) or 1) for one, cost in zip(results, self._greedy_costs, strict=True)]
        means = {f"eval_{key}": value for key, value in _means(results).items()}
        return means | {"gap": float(np.mean(gaps)), "gap_from": "greedy"}

    def draw_gantt(self, policy: Policy, path: Path) -> None:
        """A stream has no one Gantt chart, so it is drawn as `stream --plot` does."""
        result = self._results(policy.solver("policy"))[0]
        (save_stream if isinstance(result, StreamResult) else save_gantt)(result, path)


def validation_on(cases: Sequence[Case]) -> Validation | StreamValidation:
    return StreamValidation(cases) if any(isinstance(case, Stream) for case in cases) else Validation(cases)


def validation_of(config: RunConfig) -> Validation | StreamValidation:
    if config.settings.get("hidden"):
        return AdaptingValidation(cast("MetaConfig", config))
    return validation_on(validation_problems(config))
