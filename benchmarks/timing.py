import subprocess
import sys
import time
from functools import partial

# The graphs of every benchmark come from this seed, on which nothing was tuned.
SEED = 2027


def best_s(function, repeats=3):
    """The shortest of a few calls, so that neither start-up nor a busy moment counts."""
    times_s = []
    for _ in range(repeats):
        started_s = time.perf_counter()
        function()
        times_s.append(time.perf_counter() - started_s)
    return min(times_s)


def command(*arguments):
    return partial(
        subprocess.run, [sys.executable, "-m", "mec_rllib", *map(str, arguments)], check=True, capture_output=True
    )


def sparse_shape(tasks):
    """The generator's settings for about three edges a task, at any size."""
    return {"tasks": tasks, "width": 0.5, "density": min(5 / tasks**0.5, 0.6)}
