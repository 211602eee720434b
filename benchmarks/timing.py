import time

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
