"""Each function, env and command of streams, in milliseconds, on 100 applications and on 10,000."""

import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import mec_rllib as mec
from benchmarks.timing import SEED, best_s, command


def steps(graphs, scenario, count):
    """As many in all as one stream has tasks."""
    make = partial(gym.make_vec, num_envs=count) if count > 1 else gym.make
    env = make("mec_rllib/Stream-v0", graphs=graphs, scenario=scenario)
    action = np.ones(count, int) if count > 1 else 1

    def play():
        env.reset(seed=0)
        for _ in range(20 * scenario.applications // count):
            env.step(action)

    return play


def soonest(task):
    return min(task.options, key=lambda node: task.options[node].done_s)


def write_tables(folder, count):
    (folder / "a.csv").write_text(
        "time_s,device,graph\n" + "".join(f"{at / 7:.3f},north,graph-{at % 100:03}\n" for at in range(count))
    )
    names = ["M1", *(f"R{task}_{task - 1}" for task in range(2, 21))]
    rows = (f"{name},1,j_{job},1,Terminated,{job},{job + 9},100,0.2\n" for job in range(count) for name in names)
    (folder / "batch_task.csv").write_text("".join(rows))


def jobs(count, folder):
    graphs = mec.generate(folder / "graphs", count=100, scenario="campus", seed=SEED)
    scenario, on_campus = mec.load_scenario("campus", applications=count), ("--set", f"applications={count}")
    write_tables(folder, count)

    def into_new_folder(*arguments):
        return lambda: command(*arguments, Path(tempfile.mkdtemp(dir=folder), "out"))()

    solvers = {name: name for name in ("greedy", "pretrained", "heft", "search")} | {"a function": soonest}
    return {
        **{
            f"stream(), {name}": partial(mec.stream, graphs, scenario, solver, plans=False)
            for name, solver in solvers.items()
        },
        "evaluate(), greedy and pretrained": partial(mec.evaluate, graphs, scenario, ["greedy", "pretrained"]),
        "Stream-v0": steps(graphs, scenario.changed(arrivals_per_s=0.1), 1),
        "Stream-v0, 64 at once": steps(graphs, scenario.changed(arrivals_per_s=0.1), 64),
        "stream": command("stream", folder / "graphs", *on_campus),
        "stream, from a file": command("stream", folder / "graphs", "--set", f"arrivals_file={folder / 'a.csv'}"),
        "stream --json": command("stream", folder / "graphs", *on_campus, "--json"),
        "stream --plot": command("stream", folder / "graphs", *on_campus, "--plot", folder / "out.png", "--force"),
        "evaluate --out": into_new_folder(
            "evaluate", folder / "graphs", "--scenario", "campus", *on_campus, "--solver", "greedy", "--out"
        ),
        "convert, as many of Alibaba's jobs": into_new_folder(
            "convert", "--format", "alibaba", "--draw-missing", folder / "batch_task.csv"
        ),
    }


def run():
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (jobs(count, Path(scratch) / str(count)) for count in (100, 10_000))
        for name in small:
            yield {"call": name, "100": 1e3 * best_s(small[name], 2), "10,000": 1e3 * best_s(large[name], 1)}
