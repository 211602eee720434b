"""What a solver's name, run folder, pattern or function stands for."""

import glob
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mec_rllib.errors import InputError, unknown
from mec_rllib.inputs.files import import_object, packaged
from mec_rllib.policies.card import PRETRAINED, policy_folder, read_card
from mec_rllib.solvers import METHODS, Solver, function_solver, named_solver, refined
from mec_rllib.systems import ScenarioLike, load_scenario
from mec_rllib.systems.base import Scenario

SOLVER_NAMES = list(dict.fromkeys(name for methods in METHODS.values() for name in methods))


def load_solver(
    source: Any,
    *,
    effort: int | None = None,
    budget: int | None = None,
    samples: int = 1,
    refine: bool = False,
) -> Solver:
    """A solver's name, `pretrained`, a run folder, `module:function`, or a function `(graph, scenario) -> plan`.

    `effort` is `search`'s, in moves, and `budget` is `exact`'s, in nodes. `samples` applies to policies.
    """
    if isinstance(source, Solver):
        solver = source
    elif is_policy(source):
        from mec_rllib.policies.policy import shared_policy

        solver = shared_policy(source).solver(str(source), samples)
    elif callable(source):
        solver = function_solver(getattr(source, "__name__", "function"), source)
    elif source in SOLVER_NAMES:
        solver = named_solver(source, effort, budget)
    elif ":" in str(source) and callable(function := import_object(source)):
        solver = function_solver(source, function)
    elif source in packaged("config"):
        raise InputError(f"{source} must be trained first: `train {source} --out RUN`, then --solver RUN")
    else:
        raise unknown("solver", source, [*SOLVER_NAMES, PRETRAINED, "a run folder", "module:function"])
    return refined(solver, effort) if refine else solver


def is_policy(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike) or source in SOLVER_NAMES:
        return False
    return source == PRETRAINED or Path(source).is_dir() or os.sep in str(source)


def scenario_for(scenario: ScenarioLike, solvers: Sequence[Any] = (), /, **overrides: Any) -> Scenario:
    """The scenario given, or else the one that the policies among `solvers` were trained under."""
    if scenario is None:
        own = [read_card(policy_folder(one)).scenario for one in solvers if is_policy(one) and one != PRETRAINED]
        if any(load_scenario(other, **overrides) != load_scenario(own[0], **overrides) for other in own[1:]):
            raise InputError("the runs were trained under different scenarios; choose one with --scenario")
        scenario = own[0] if own else None
    return load_scenario(scenario, **overrides)


def solver_groups(solvers: Any) -> dict[str | int, list[Any]]:
    """Each label's sources. A solver with no label of its own is keyed by its place in the list."""
    if isinstance(solvers, Mapping):
        return {label: _sources(sources) for label, sources in solvers.items()}
    groups: dict[str | int, list[Any]] = {}
    for index, source in enumerate([solvers] if isinstance(solvers, str) else solvers):
        if isinstance(source, str) and "=" in source and not Path(source).exists():
            label, _, pattern = source.partition("=")
            groups.setdefault(label, []).extend(_sources(pattern))
        else:
            groups[index] = [source]
    return groups


def _sources(given: Any) -> list[Any]:
    if isinstance(given, list | tuple):
        return list(given)
    if not isinstance(given, str) or not glob.has_magic(given) or Path(given).exists():
        return [given]
    if not (matches := sorted(filter(os.path.isdir, glob.glob(given)))):  # noqa: PTH207
        raise InputError(f"no run folder matches {given!r}")
    return matches


def load_groups(groups: dict[str | int, list[Any]], options: dict[str, Any]) -> dict[str, list[Solver]]:
    """`samples` and `refine` are for the policies; the others stay what their names say."""
    has_policy = any(is_policy(one) for sources in groups.values() for one in sources)
    if not has_policy and (options.get("refine") or options.get("samples", 1) > 1):
        raise InputError("in a comparison, --samples and --refine need a policy, such as --solver pretrained")
    labelled: dict[str, list[Solver]] = {}
    for label, sources in groups.items():
        runs = [load_solver(one, **(options if is_policy(one) else options | {"refine": False})) for one in sources]
        additions = runs[0].name.removeprefix(str(sources[0])) if is_policy(sources[0]) else ""
        name = runs[0].name if isinstance(label, int) else label + additions
        if name in labelled or len({run.name for run in runs}) < len(runs):
            raise InputError(f"the solver {name!r} is given twice; give each a label")
        labelled[name] = runs
    return labelled
