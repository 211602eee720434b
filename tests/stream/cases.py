"""Small random streams, with ties, outages and tasks that take no time."""

from dataclasses import replace

import numpy as np

import mec_rllib as mec
from mec_rllib.policies.dispatch.solver import dispatch_solver, shapes_of
from tests.network.cases import random_application, random_scenario


def random_stream(seed, folder):
    """The graphs as documents by name, the same as graphs, and the scenario as a mapping."""
    rng = np.random.default_rng(seed)
    scenario = random_scenario(rng)
    for link in scenario["links"].values():
        if rng.random() < 0.4:
            link |= {"rates_bps": [3e6, 0, 2e7, 1e6][: rng.integers(1, 5)], "slot_s": float(rng.choice([0.0013, 0.11]))}
    documents = {f"g{index}": random_application(rng, 8) for index in range(3)}
    times_s = np.sort(rng.choice(rng.uniform(0, 0.6, 9), 12))
    rows = [f"{time_s!r},phone,g{rng.integers(3)}" for time_s in times_s.tolist()]
    (path := folder / f"arrivals-{seed}.csv").write_text("\n".join(["time_s,device,graph", *rows]))
    graphs = [replace(mec.load_graph(document), name=name) for name, document in documents.items()]
    return documents, graphs, scenario | {"arrivals_file": str(path)}


def random_policy(seed=0):
    count = sum(np.prod(shape) for shape in shapes_of(4).values())
    return dispatch_solver(0.3 * np.random.default_rng(seed).standard_normal(count, np.float32), "random weights")


def one_task(name="one", **task):
    return replace(mec.load_graph({"directed": True, "nodes": [{"id": "only", **task}], "edges": []}), name=name)


def cheapest(task):
    return min(task.options, key=lambda node: (task.options[node].cost, task.options[node].done_s))
