"""The commands that write a folder, in seconds with their start-up, at the usual size and at ten times that."""

import tempfile
from pathlib import Path

from benchmarks.timing import SEED, best_s, command, sparse_shape


def commands(scale, folder):
    """Each one reads what those before it wrote. Training is cut to two iterations."""

    def generate(out, tasks, *more):
        shape = [part for key, value in sparse_shape(tasks).items() for part in (f"--{key}", value)]
        return command("generate", folder / out, *shape, "--seed", SEED, *more)

    def train(config, graphs):
        return command("train", config, "--graphs", folder / graphs, "--iterations", 2, "--out", folder / config)

    def adapt(run, graphs):
        return command("adapt", folder / run, folder / graphs, "--iterations", 5, "--out", folder / f"{run}-adapted")

    def sweep(name, graphs):
        return command("sweep", name, "--quick", "--graphs", folder / graphs, "--out", folder / name)

    def reproduce(paper, change):
        return command("reproduce", paper, "--quick", "--set", change, "--out", folder / f"{paper}-report")

    tasks = 20 * scale
    return {
        "generate, 100 graphs": generate("graphs", tasks, "--count", 100),
        "generate, a UAV service": generate("service", 10 * scale, "--scenario", "uav"),
        "generate, for campus": generate("campus", tasks, "--count", 100, "--scenario", "campus"),
        "train mtd3co": train("mtd3co", "graphs"),
        "train pg": train("pg", "graphs"),
        "train dtos": train("dtos", "service"),
        "train ddqn": train("ddqn", "service"),
        "train dispatch": train("dispatch", "campus"),
        "train ppo": train("ppo", "campus"),
        "adapt dispatch": adapt("dispatch", "campus"),
        "adapt mtd3co": adapt("mtd3co", "graphs"),
        "adapt pg": adapt("pg", "graphs"),
        "adapt dtos": adapt("dtos", "service"),
        "sweep phi --quick": sweep("phi", "graphs"),
        "sweep alpha --quick": sweep("alpha", "service"),
        "reproduce mtd3co --quick": reproduce("mtd3co", f"graphs={folder / 'graphs'}"),
        "reproduce dtos --quick": reproduce("dtos", f"learner.rounds={100 * scale}"),
    }


def run():
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (commands(scale, Path(scratch) / str(scale)) for scale in (1, 10))
        for name in small:
            small_s, large_s = best_s(small[name], 1), best_s(large[name], 1)
            yield {"command": name, "usual": small_s, "ten times": large_s, "ratio": large_s / small_s}
