"""Runs of an application, each at one reading of a trace."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.systems.problem import Problem
from mec_rllib.systems.system import System


class OneReadingEach(Iterator[Problem]):
    """The scenario must have `at_rate`. With `each_once`, no reading comes again until all have come."""

    def __init__(
        self, problem_class: type[Problem], graph: TaskGraph, scenario: Any, rng: np.random.Generator, each_once: bool
    ) -> None:
        self.problem_class, self.graph, self.scenario = problem_class, graph, scenario
        self.rng, self.each_once = rng, each_once
        self.rates_bps = scenario.readings().rates_bps[:, 0]
        self.upcoming = np.arange(0)

    def __next__(self) -> Problem:
        if len(self.upcoming) == 0:
            count = len(self.rates_bps)
            self.upcoming = self.rng.permutation(count) if self.each_once else np.array([self.rng.integers(count)])
        reading, self.upcoming = int(self.upcoming[0]), self.upcoming[1:]
        problem = self.problem_class(self.graph, self.scenario.at_rate(float(self.rates_bps[reading])))
        problem.reading = reading
        return problem


class TracedSystem(System):
    """One whose rates vary only where its scenario has a trace."""

    def rates_vary(self, scenario: Any) -> bool:
        return bool(scenario.trace_file)

    def draws(self, graph: TaskGraph, scenario: Any, rng: np.random.Generator, in_order: bool) -> Iterator[Problem]:
        return OneReadingEach(self.problem_class, graph, scenario, rng, each_once=in_order)
