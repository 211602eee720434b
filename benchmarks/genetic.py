"""`genetic` beside `search` at equal time, and NSGA-II's fronts beside those that `search` traces."""

import time

import numpy as np
from pymoo.indicators.hv import HV

import mec_rllib as mec
from benchmarks.timing import SEED
from mec_rllib.evaluation.comparison import percent

LIMIT_S = 0.5


def timed_front(graph, scenario, solver, **options):
    started_s = time.perf_counter()
    points = np.array([(one.latency_s, one.energy_j) for one in mec.front(graph, scenario, solver, **options)])
    return points, time.perf_counter() - started_s


def covered_share(graph, scenario):
    """The area that NSGA-II's front dominates, over that of `search`'s, given as long as that took."""
    traced, took_s = timed_front(graph, scenario, "search")
    evolved, _ = timed_front(graph, scenario, "genetic", time_limit_s=took_s)
    area = HV(ref_point=1.1 * np.vstack([traced, evolved]).max(0))
    return area(evolved) / area(traced)


def run():
    for name in ("device-edge", "campus"):
        scenario = mec.load_scenario(name, **({"arrivals_per_s": None} if name == "campus" else {}))
        for tasks in (20, 100):
            graphs = mec.generate(count=10, tasks=tasks, scenario=scenario, seed=SEED)
            solvers = {one: mec.load_solver(one, time_limit_s=LIMIT_S) for one in ("search", "genetic")}
            compared = mec.evaluate(graphs, scenario, solvers | {"heft": "heft"}, baseline="search")
            against = {
                f"{one} against search": percent(compared[one]["difference"], compared[one]["difference_interval"])
                for one in ("genetic", "heft")
            }
            area = np.mean([covered_share(graph, scenario) for graph in graphs[:3]])
            yield {"scenario": name, "tasks": tasks, **against, "NSGA-II's area": area}
