"""The shipped dispatcher on ten loaded networks that it was not trained on."""

from pathlib import Path

import numpy as np
import onnx

import mec_rllib as mec
from benchmarks.timing import SEED
from mec_rllib.evaluation.comparison import by_solver, percent
from mec_rllib.evaluation.intervals import relative_difference
from mec_rllib.inputs.files import read_yaml

MODELS = Path(onnx.__path__[0]) / "backend/test/data/light"


def cases(traces):
    """Those with a measured trace are left out unless `traces` holds it."""
    for name, case in read_yaml(Path(__file__).with_suffix(".yaml")).items():
        scenario = mec.load_scenario({"system": "network"} | case["scenario"])
        if "trace" in case:
            if traces is None:
                continue
            scenario = scenario.changed(**{"links.up.trace_file": str(traces / case["trace"])})
        if isinstance(case["graphs"], list):
            graphs = [mec.load_graph(MODELS / f"light_{model}.onnx", input_bytes=150e3) for model in case["graphs"]]
        else:
            graphs = mec.generate(count=100, scenario=scenario, seed=SEED, **case["graphs"])
        yield name, graphs, scenario


def run(traces, policy="pretrained"):
    differences = {"greedy": [], "search": []}
    for name, graphs, scenario in cases(traces):
        solvers = {"greedy": "greedy", "search": "search", "policy": policy}
        compared = mec.evaluate(graphs, scenario.changed(applications=500), solvers, draws=6, seed=SEED)
        costs, greedy = by_solver(compared.rows, "cost"), compared["greedy"]
        row = {"network": name, "busiest, under greedy": f"{max(greedy['utilisation'].values()):.0%}"}
        for other, found in differences.items():
            difference, interval = relative_difference(costs["policy"], costs[other])
            found.append(difference)
            row[f"against {other}"] = percent(difference, interval)
        yield row
    yield {"network": "mean"} | {f"against {other}": percent(np.mean(found)) for other, found in differences.items()}
