"""What the coordinator serves. All of it is loaded at the start, so a request never names a file."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mec_rllib.api.solver_sources import is_policy, load_solver
from mec_rllib.errors import InputError, located
from mec_rllib.graphs.load import read_graph
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.policies.card import CARD_FILE, PRETRAINED, WEIGHTS_FILE, PolicyCard, policy_folder, pretrained_folder
from mec_rllib.policies.policy import load_policy
from mec_rllib.systems import (
    SCENARIO_FOR_DEPENDENCY_DATA,
    Problem,
    Scenario,
    ScenarioLike,
    load_scenario,
    load_stored_scenario,
    make_problems,
    system_of,
)
from mec_rllib.systems.scenario import CODE_KEYS, FILE_KEYS, without_files
from mec_rllib.systems.streams import Workload

MAX_POSTED_TASKS, MAX_POSTED_PLACES = 2000, 100


class Service:
    """A policy, or a solver that has a name."""

    def __init__(self, name: str, source: str, scenario: ScenarioLike, overrides: Mapping[str, Any]) -> None:
        self.name, changes = name, dict(overrides)
        self.graph: TaskGraph | None = None
        self.policy_zip: bytes | None = None
        network_kind, tasks = changes.pop("network.kind", ()), None
        if source == PRETRAINED and scenario:
            source = str(pretrained_folder(load_scenario(scenario).system))
        if is_policy(source):
            policy = load_policy(source, network_kind)
            self.solver, tasks = policy.solver(name), policy.network.settings.fixed_tasks
            own = without_files(policy.card.scenario)  # a request brings its own rates
            with located(source):
                self.scenario = load_scenario(scenario, **changes) if scenario else load_stored_scenario(own, changes)
            if policy.card.service:
                self.graph = read_graph(policy.card.service, self.scenario.read_options())
            self.policy_zip = _zipped(policy.card.model_copy(update={"scenario": own}), source)
        else:
            self.scenario = load_scenario(scenario or SCENARIO_FOR_DEPENDENCY_DATA, **changes)
            self.solver = load_solver(source, self.scenario)
        generator = system_of(self.scenario).generator_class.parse({"tasks": tasks or 5})
        self._problem = make_problems([self.graph or generator.draw(np.random.default_rng(0))], self.scenario)[0]
        self._solve(self._problem)  # a wrong scenario fails now, and no request waits for compiled code
        self._workload: Workload | None = None
        if self.solver.dispatcher and system_of(self.scenario).usual_stream_solvers:
            self._workload = system_of(self.scenario).workload([], self.scenario)
            with suppress(InputError):  # as from a solver that places no single task
                self._workload.place(self._problem.graph, {"task": self._problem.ids[0]}, self.solver.dispatcher)

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.name,
            "system": self.scenario.system,
            "devices": list(self.graph.ids) if self.graph else None,
        }

    def decide(self, rates_bps: Mapping[str, float] | Sequence[float]) -> dict[str, Any]:
        if not self.graph:
            raise InputError(f"{self.name} was not trained for one service; post a graph to its /plan")
        if not isinstance(rates_bps, Mapping):
            if len(rates_bps) != len(self.graph):
                raise InputError(f"rates: expected {len(self.graph)}, one for each device, not {len(rates_bps)}")
            rates_bps = dict(zip(self.graph.ids, rates_bps, strict=True))
        return self._solve(self._problem.with_task_rates(rates_bps))

    def plan(self, document: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
        for key in settings:
            if key.partition(".")[0] in (*CODE_KEYS, *FILE_KEYS):
                raise InputError(f"settings: {key} cannot be set over HTTP")
        with located("settings"):
            scenario = self.scenario.changed(**settings)
        if not set(scenario.file_names()) <= set(self.scenario.file_names()):
            raise InputError("settings: a file cannot be named over HTTP")
        if len(scenario.places) > max(len(self.scenario.places), MAX_POSTED_PLACES):
            raise InputError(f"settings: over the limit of {MAX_POSTED_PLACES} nodes")
        if system_of(scenario).has_services and not settings.get("rates_bps"):
            raise InputError("settings: a service's plan needs rates_bps, by task id")
        return self._solve(make_problems([_posted_graph(document, scenario)], scenario)[0])

    def place(self, document: dict[str, Any], state: dict[str, Any]) -> dict[str, Any]:
        if self._workload is None:
            raise InputError(f"{self.name} places no ready tasks; serve greedy or a dispatcher, on a network scenario")
        graph = _posted_graph(document, self.scenario)
        return {"service": self.name} | self._workload.place(graph, state, self.solver.require_dispatcher())

    def _solve(self, problem: Problem) -> dict[str, Any]:
        answer = next(self.solver.solve([problem])).to_dict()
        return {"service": self.name} | {
            key: answer[key] for key in ("scenario", "cost", "latency_s", "energy_j", "failures", "plan")
        }


def _posted_graph(document: dict[str, Any], scenario: Scenario) -> TaskGraph:
    with located("graph"):
        graph = read_graph(document, scenario.read_options())
        if len(graph) > MAX_POSTED_TASKS:
            raise InputError(f"over the limit of {MAX_POSTED_TASKS} tasks")
    return graph


def _zipped(card: PolicyCard, run: str) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(f"policy/{CARD_FILE}", card.model_dump_json(indent=1))
        files.write(policy_folder(run) / WEIGHTS_FILE, f"policy/{WEIGHTS_FILE}")
    return archive.getvalue()


def load_services(runs: Sequence[str], scenario: ScenarioLike, overrides: Mapping[str, Any]) -> dict[str, Service]:
    services = {}
    for given in runs:
        name, _, run = given.partition("=") if "=" in given and not Path(given).exists() else ("", "", given)
        name = name or Path(run).resolve().name
        if name in services or not re.fullmatch(r"\w[\w .-]*", name):
            raise InputError(f"{name!r} is repeated, or cannot be a service id; name it as ID={run}")
        services[name] = Service(name, run, scenario, overrides)
    return services
