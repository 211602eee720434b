"""Trained dispatchers on campus at each load, beside the baselines on the same streams."""

import mec_rllib as mec
from benchmarks.timing import SEED
from mec_rllib.evaluation.comparison import by_solver, percent
from mec_rllib.evaluation.intervals import relative_difference

LONG_SEARCH_MOVES = 5 * 30 * 20


def run(campus):
    """`campus` is a list of LABEL=RUNS, as `evaluate` takes them."""
    graphs = mec.generate(count=100, scenario="campus", seed=SEED)
    solvers = {name: name for name in ("local", "heft", "greedy", "search", "pretrained")}
    solvers["search, 5 × the moves"] = mec.load_solver("search", effort=LONG_SEARCH_MOVES)
    solvers |= dict(one.split("=") for one in campus)
    for scenario in ("campus-light", "campus", "campus-busy"):
        compared = mec.evaluate(graphs, scenario, solvers, seed=SEED)
        costs = by_solver(compared.rows, "cost")
        for row in compared.summary:
            yield (
                {"scenario": scenario, "solver": row["solver"], "cost": row["cost"], "p99 (s)": row["latency_p99_s"]}
                | {
                    f"against {other}": percent(*relative_difference(costs[row["solver"]], costs[other]))
                    for other in ("greedy", "search", "search, 5 × the moves")
                }
                | {"µs a task": 1e6 * row["decision_s"]}
            )
