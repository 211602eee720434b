"""mec.score on 20-task plans, against a tight plain-Python loop that stands in for MRLCO's simulator."""

from functools import partial

import numpy as np

import mec_rllib as mec
from benchmarks.timing import SEED, best_s


def plain_python(tasks, plans):
    costs = []
    for plan in plans:
        cpu = up = vm = down = energy = 0.0
        finishes = []
        for (parents, local_s, up_s, vm_s, down_s, local_j, edge_j), offload in zip(tasks, plan, strict=True):
            ready = max([finishes[parent] for parent in parents], default=0.0)
            if offload:
                up = max(up, ready) + up_s
                vm = max(vm, up) + vm_s
                finish = down = max(down, vm) + down_s
                energy += edge_j
            else:
                finish = cpu = max(cpu, ready) + local_s
                energy += local_j
            finishes.append(finish)
        costs.append(0.5 * energy + 0.5 * max(finishes))
    return costs


def run():
    (graph,) = mec.generate(width=0.8, density=0.4, seed=SEED)
    packed = mec.solve(graph, solver="local").problem.packed
    parents = np.split(packed.parents.tasks, packed.parents.start[1:-1])
    tasks = [(own.tolist(), *row[:6].tolist()) for own, row in zip(parents, packed.tasks, strict=True)]
    plans = np.random.default_rng(SEED).integers(2, size=(1_000_000, 20))
    few = plans[:5000].tolist()
    np.testing.assert_allclose(plain_python(tasks, few), mec.score(graph, None, few))
    plain_per_s = len(few) / best_s(partial(plain_python, tasks, few), 5)
    yield {"scorer": "plain Python", "plans": len(few), "million a second": plain_per_s / 1e6, "ratio": 1.0}
    for name in ("device-edge", "mrlco", "low-battery"):
        for count in (1000, 100_000, 1_000_000):
            per_s = count / best_s(partial(mec.score, graph, mec.load_scenario(name), plans[:count]), 9)
            yield {
                "scorer": f"score, {name}",
                "plans": count,
                "million a second": per_s / 1e6,
                "ratio": per_s / plain_per_s,
            }
