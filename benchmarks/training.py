"""What Ray adds to an outer step at the paper's sizes, and what a second actor gains."""

import multiprocessing
import time

from benchmarks.timing import best_s
from mec_rllib.training import load_config
from mec_rllib.training.cluster import ray_running
from mec_rllib.training.configs import fit_to_cluster
from mec_rllib.training.outer_update import OuterUpdate
from mec_rllib.training.runner import FamilyRunner, Job

LARGE = {
    "learner.critic_warmup_steps": 0,
    "learner.rollouts": 96,
    "learner.updates": 6,
    "learner.trajectories": 16,
    "meta.families_per_step": 4,
    "meta.steps_per_iteration": 1,
    "meta.outer_optimizer": "adam",
}


def bare_iteration(config):
    """The same inner loops and outer step, in this process, with no Algorithm and no Ray."""
    runner, meta = FamilyRunner(config=config, worker_index=0), config.build_inner_learner()
    outer_update = OuterUpdate(config.run_settings().meta, meta.get_optimizer(), steps_done=0)

    def iterate():
        outcomes = runner.run(meta.get_weights(), [Job(family, 0, None, True) for family in range(4)]).values()
        outer_update.step(meta.unflattened(sum(one.update for one in outcomes) / 4))

    return iterate, meta.get_weights().nbytes


def timed_alone(start):
    iterate = bare_iteration(load_config("mtd3co-large", LARGE))[0]
    iterate()
    start.wait()
    return best_s(iterate, 1)


def side_by_side_s():
    """Two bare loops at once. Where cores share a unit or a cache, this is the most that two actors can gain."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(2) as pool:
        return max(pool.map(timed_alone, [manager.Barrier(2)] * 2, 1))


def run():
    iterate, message_bytes = bare_iteration(load_config("mtd3co-large", LARGE))
    times_s = {"bare loop": best_s(iterate, 2)}
    both_s = side_by_side_s()
    with ray_running():
        for actors in (1, 2):
            algorithm = fit_to_cluster(load_config("mtd3co-large", LARGE, actors=actors)).build_algo()
            times_s[f"actors={actors}"] = best_s(algorithm.train, 2)
            if actors == 1:
                started_s = time.perf_counter()
                waited_s = -algorithm.train()["inner_loops_s"] + time.perf_counter() - started_s
            algorithm.stop()
        yield from ({"measure": f"{name}: seconds for 4 families", "value": value} for name, value in times_s.items())
        yield {
            "measure": "Ray and RLlib's share, by the bare loop",
            "value": 1 - times_s["bare loop"] / times_s["actors=1"],
        }
        yield {"measure": "seconds outside the inner loops, one actor", "value": waited_s}
        yield {"measure": "two actors' throughput over one's", "value": times_s["actors=1"] / times_s["actors=2"]}
        yield {"measure": "two bare loops' throughput over one's", "value": 2 * times_s["bare loop"] / both_s}
        yield {"measure": "MB of weights, and of each update", "value": message_bytes / 1e6}
