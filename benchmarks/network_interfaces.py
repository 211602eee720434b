"""Each function, env and planning command on `4g`, in milliseconds, on a small and a large input."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import mec_rllib as mec
from benchmarks.interfaces import episode
from benchmarks.timing import SEED, best_s, command, sparse_shape


def jobs(tasks, folder):
    scenario = mec.load_scenario("4g", **{"nodes.phone.hz": 1e9})  # slow enough for these graphs to be split
    (graph,) = mec.generate(folder, scenario=scenario, seed=SEED, **sparse_shape(tasks))
    plan, on_4g = mec.solve(graph, scenario, "heft").to_dict(), ("--scenario", "4g", "--set", "nodes.phone.hz=1e9")
    (folder / "plan.json").write_text(json.dumps(plan))
    places = np.random.default_rng(SEED).integers(3, size=(1000, tasks))
    return {
        "load_graph()": partial(mec.load_graph, graph.name),
        "simulate()": partial(mec.simulate, graph, scenario, plan),
        "score(), 1000 plans": partial(mec.score, graph, scenario, places),
        **{
            f"solve(), {name}": partial(mec.solve, graph, scenario, name)
            for name in ("heft", "exact", "search", "pretrained", "genetic")
        },
        "front()": partial(mec.front, graph, scenario),
        "front(), NSGA-II": partial(mec.front, graph, scenario, "genetic"),
        "table()": partial(mec.table, graph, scenario, key="links.up.bps", low=1e6, high=1e8),
        "Network-v0, an episode": episode("mec_rllib/Network-v0", graph, 1),
        "simulate": command("simulate", graph.name, folder / "plan.json", *on_4g),
        "plan": command("plan", graph.name, *on_4g),
        "plan --plot": command("plan", graph.name, *on_4g, "--solver", "heft", "--plot", folder / "out.png", "--force"),
    }


def run():
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (jobs(tasks, Path(scratch) / str(tasks)) for tasks in (20, 500))
        for name in small:
            yield {"call": name, "20 tasks": 1e3 * best_s(small[name], 2), "500 tasks": 1e3 * best_s(large[name], 1)}
