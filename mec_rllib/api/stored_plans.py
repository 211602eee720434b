"""A plan, or a table of plans, as a solver: to replay it over a trace or under other settings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mec_rllib.errors import InputError, located, tell_once
from mec_rllib.graphs.amounts import amount
from mec_rllib.graphs.draft import records
from mec_rllib.inputs.files import parse_json, read_bytes
from mec_rllib.solvers import Solver
from mec_rllib.systems import Decision, Problem
from mec_rllib.systems.plans import steps_of, unchecked_decision, without_outcomes


def stored_plan_solver(path: Path) -> Solver:
    with located(path):
        document = parse_json(read_bytes(path))

    def decide_one(problem: Problem) -> Decision:
        with located(path):
            is_table = isinstance(document, dict) and "ranges" in document
            steps = without_outcomes(steps_of(_range_for(document, problem) if is_table else document))
            return _avoiding_outages(*unchecked_decision(problem, steps))

    return Solver(str(path), lambda problems, seeds: list(map(decide_one, problems)))


def _range_for(table: dict[str, Any], problem: Problem) -> dict[str, Any]:
    """Past either end, the nearest."""
    key, ranges = str(table.get("key")).partition(",")[0], records(table["ranges"], "`ranges`")
    try:
        value = float(problem.scenario.value_of(key))
    except AttributeError, KeyError, TypeError, ValueError:
        raise InputError(f"the table is for {key}, which is no number in {problem.scenario.name}") from None
    if not ranges:
        raise InputError("the table has no ranges")
    return next((one for one in ranges if value < amount(one.get("high"), False)), ranges[-1])


def _avoiding_outages(problem: Problem, decision: Decision) -> Decision:
    positions, places = np.arange(len(problem)), decision.places
    is_cut_off = problem.pins_allow[positions, places] & ~problem.allowed[positions, places]
    if not is_cut_off.any() or not all(map(problem.is_in_outage, np.unique(places[is_cut_off]))):
        return decision
    tell_once("Where the plan's place cannot be reached, as in an outage, the task runs on the device.")
    return replace(decision, places=np.where(is_cut_off, problem.honouring_pins(places), places))
