"""Each function, env and planning command, in milliseconds, on a small and a large input."""

import json
import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import mec_rllib as mec
from benchmarks.timing import SEED, best_s, command, sparse_shape


def episode(env_id, graph, count):
    env = gym.make_vec(env_id, count, graphs=graph) if count > 1 else gym.make(env_id, graphs=graph)
    action = np.zeros_like(env.action_space.sample())

    def play():
        env.reset(seed=0)
        for _ in graph.ids:
            env.step(action)

    return play


def jobs(tasks, folder):
    shape = sparse_shape(tasks) | {"seed": SEED}
    (graph,), (service,) = mec.generate(folder, **shape), mec.generate(scenario="uav", **shape)
    plan = mec.solve(graph, solver="heft").to_dict()
    (folder / "plan.json").write_text(json.dumps(plan))
    return {
        "generate()": partial(mec.generate, **shape),
        "load_graph()": partial(mec.load_graph, graph.name),
        "save_graph()": partial(mec.save_graph, graph, folder / "out.json", overwrite=True),
        "rank_order()": partial(mec.rank_order, graph),
        "simulate()": partial(mec.simulate, graph, None, plan),
        "score(), 1000 plans": partial(mec.score, graph, None, np.zeros((1000, tasks), bool)),
        **{
            f"solve(), {name}": partial(mec.solve, graph, None, name)
            for name in ("heft", "exact", "search", "pretrained", "genetic")
        },
        **{f"solve(), UAV {name}": partial(mec.solve, service, "uav", name) for name in ("exact", "search")},
        "front()": partial(mec.front, graph),
        "evaluate(), heft and greedy": partial(mec.evaluate, [graph] * 20, None, ["heft", "greedy"]),
        "DeviceEdge-v0, an episode": episode("mec_rllib/DeviceEdge-v0", graph, 1),
        "DeviceEdge-v0, 64 at once": episode("mec_rllib/DeviceEdge-v0", graph, 64),
        "Uav-v0, an episode": episode("mec_rllib/Uav-v0", service, 1),
        "Uav-v0, 64 at once": episode("mec_rllib/Uav-v0", service, 64),
        "show": command("show", "uav"),
        "inspect": command("inspect", graph.name),
        "convert": command("convert", graph.name, folder / "out.graphml", "--force"),
        "simulate": command("simulate", graph.name, folder / "plan.json"),
        "plan": command("plan", graph.name),
        "plan --plot": command("plan", graph.name, "--solver", "heft", "--plot", folder / "out.png", "--force"),
        "plan --solver pretrained": command("plan", graph.name, "--solver", "pretrained"),
        "evaluate": command("evaluate", graph.name, "--solver", "heft", "--solver", "lookahead"),
    }


def run():
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (jobs(tasks, Path(scratch) / str(tasks)) for tasks in (20, 2000))
        for name in small:
            yield {"call": name, "20 tasks": 1e3 * best_s(small[name], 2), "2000 tasks": 1e3 * best_s(large[name], 1)}
