"""What a solver's name, run folder, pattern or function stands for."""

import glob
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypedDict, Unpack

from mec_rllib.api.stored_plans import stored_plan_solver
from mec_rllib.errors import InputError, located, unknown
from mec_rllib.inputs.code import import_object, names_code
from mec_rllib.inputs.files import packaged
from mec_rllib.policies.card import PRETRAINED, policy_folder, read_card
from mec_rllib.solvers import PlanFunction, Solver, function_solver, named_solver, refined, solver_names
from mec_rllib.systems import (
    SYSTEMS,
    Decision,
    Problem,
    Scenario,
    ScenarioLike,
    load_scenario,
    load_stored_scenario,
    system_named,
    system_of,
)

# A solver's name, `pretrained`, a run folder, the JSON file of a plan or a table, `module:function`,
# or a function: `(graph, scenario) -> plan` or, for a stream, `ready task -> node`.
SolverLike = Solver | str | os.PathLike | PlanFunction | Callable[[Any], str]
SolversLike = str | Sequence[SolverLike] | Mapping[str, SolverLike | Sequence[SolverLike]]


class SolverOptions(TypedDict, total=False):
    effort: int | None  # search's, in moves
    time_limit_s: float | None  # search's, in seconds for each graph, in place of `effort`
    budget: int | None  # exact's, in nodes
    samples: int  # a policy gives the best of its own plan and this many less one that are sampled
    refine: bool  # search on from the solver's plan
    network_kind: str | Sequence[str]  # your own networks, as module:Class, that a policy may be built from


def load_solver(source: SolverLike, scenario: Scenario | None = None, **options: Unpack[SolverOptions]) -> Solver:
    """`scenario` is needed only for a name that a system of your own gives to a solver."""
    if strangers := options.keys() - SolverOptions.__optional_keys__:
        raise TypeError(str(unknown("option", min(strangers), sorted(SolverOptions.__optional_keys__))))
    if options.get("time_limit_s") is not None and options.get("effort") is not None:
        raise InputError("give search an effort or a time limit, not both")
    if not 0 <= (options.get("time_limit_s") or 0) < math.inf:
        raise InputError("the time limit must be 0 or more seconds")
    solver = _plain_solver(source, scenario, options)
    return refined(solver, options.get("effort"), options.get("time_limit_s")) if options.get("refine") else solver


def _plain_solver(source: SolverLike, scenario: Scenario | None, options: SolverOptions) -> Solver:
    if isinstance(source, Solver):
        return source
    if callable(source):
        return function_solver(getattr(source, "__name__", "function"), source)
    name, own_names = str(source), solver_names(system_of(scenario)) if scenario else []
    if name in own_names or (not is_policy(source) and name in _built_in_names()):
        return named_solver(name, options.get("effort"), options.get("budget"), options.get("time_limit_s"))
    if _is_stored_plan(name):
        return stored_plan_solver(Path(name))
    if is_policy(source):
        return _policy_solver(name, scenario, options)
    if names_code(name) and callable(function := import_object(name)):
        return function_solver(name, function)
    if name in packaged("config"):
        raise InputError(f"{name} must be trained first: `train {name} --out RUN`, then --solver RUN")
    raise unknown("solver", name, [*(own_names or _built_in_names()), PRETRAINED, "a run folder", "module:function"])


def _policy_solver(name: str, scenario: Scenario | None, options: SolverOptions) -> Solver:
    from mec_rllib.policies.solver import pretrained_solver, stored_solver

    samples = options.get("samples", 1)
    if name != PRETRAINED:
        return stored_solver(name, name, samples, options.get("network_kind", ()))
    if scenario:
        return pretrained_solver(scenario.system, name, samples)

    def decide(problems: Sequence[Problem], seeds: Sequence[int]) -> list[Decision]:
        return pretrained_solver(problems[0].scenario.system, name, samples).decide(problems, seeds)

    return replace(pretrained_solver("network", name, samples), decide=decide, rehearse=decide)


@cache
def _built_in_names() -> list[str]:
    return list(dict.fromkeys(name for system in SYSTEMS for name in solver_names(system_named(system))))


def _is_stored_plan(name: str) -> bool:
    return name.lower().endswith(".json") and not Path(name).is_dir()


def is_policy(source: object) -> bool:
    if not isinstance(source, str | os.PathLike) or _is_stored_plan(str(source)):
        return False
    if source == PRETRAINED or os.sep in str(source):
        return True
    return Path(source).is_dir() and source not in _built_in_names()


def is_run(source: object) -> bool:
    """A policy that has a scenario of its own."""
    return is_policy(source) and source != PRETRAINED


def scenario_for(scenario: ScenarioLike, solvers: Sequence[SolverLike] = (), /, **overrides: Any) -> Scenario:
    """The scenario given, or else the one that the policies among `solvers` were trained under."""
    runs = [str(one) for one in solvers if is_run(one)] if scenario is None else []
    if not runs:
        return load_scenario(scenario, **overrides)
    first, *others = (_trained_under(run, overrides) for run in runs)
    if any(other != first for other in others):
        raise InputError("the runs were trained under different scenarios; choose one with --scenario")
    return first


def _trained_under(run: str, overrides: Mapping[str, Any]) -> Scenario:
    card = read_card(policy_folder(run))
    with located(run):
        return load_stored_scenario(card.scenario, overrides)


def solver_groups(solvers: SolversLike) -> dict[str | int, list[SolverLike]]:
    """Each label's sources. A solver with no label of its own is keyed by its place in the list."""
    if isinstance(solvers, Mapping):
        return {label: _sources(sources) for label, sources in solvers.items()}
    groups: dict[str | int, list[SolverLike]] = {}
    for index, source in enumerate([solvers] if isinstance(solvers, str) else solvers):
        if isinstance(source, str) and "=" in source and not Path(source).exists():
            label, _, pattern = source.partition("=")
            groups.setdefault(label, []).extend(_sources(pattern))
        else:
            groups[index] = [source]
    return groups


def _sources(given: Any) -> list[SolverLike]:
    if isinstance(given, list | tuple):
        return list(given)
    if not isinstance(given, str) or not glob.has_magic(given) or Path(given).exists():
        return [given]
    if not (matches := sorted(filter(os.path.isdir, glob.glob(given)))):  # noqa: PTH207
        raise InputError(f"no run folder matches {given!r}")
    return list(matches)


def load_groups(
    groups: dict[str | int, list[SolverLike]], scenario: Scenario, options: SolverOptions
) -> dict[str, list[Solver]]:
    """`samples` and `refine` are for the policies; the others stay what their names say."""
    has_policy = any(is_policy(one) for sources in groups.values() for one in sources)
    if not has_policy and (options.get("refine") or options.get("samples", 1) > 1):
        raise InputError("in a comparison, --samples and --refine need a policy, such as --solver pretrained")
    labelled: dict[str, list[Solver]] = {}
    unrefined: SolverOptions = {**options, "refine": False}
    for label, sources in groups.items():
        runs = [load_solver(one, scenario, **(options if is_policy(one) else unrefined)) for one in sources]
        additions = runs[0].name.removeprefix(str(sources[0])) if is_policy(sources[0]) else ""
        name = runs[0].name if isinstance(label, int) else label + additions
        if name in labelled or len({run.name for run in runs}) < len(runs):
            raise InputError(f"the solver {name!r} is given twice; give each a label")
        labelled[name] = runs
    return labelled
