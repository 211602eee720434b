"""What Ray adds to an iteration of mtd3co-large, what a second actor gains, and memory over a long run."""

import time

import psutil

from benchmarks.timing import best_s
from mec_rllib.training import load_config
from mec_rllib.training.cluster import ray_running
from mec_rllib.training.configs import fit_to_cluster
from mec_rllib.training.runner import FamilyRunner, Job

LARGE = {"learner.critic_warmup_steps": 0, "meta.families_per_step": 4}


def bare_iteration(config):
    """The same inner loops and outer step, in this process, with no Algorithm and no Ray."""
    runner, meta = FamilyRunner(config=config, worker_index=0), config.build_inner_learner()

    def iterate():
        outcomes = runner.run(meta.get_weights(), [Job(family, 0, None, True) for family in range(4)]).values()
        for weight, part in zip(meta.weights, meta.unflattened(sum(one.update for one in outcomes) / 4), strict=True):
            weight.grad = part
        meta.get_optimizer().step()

    return iterate, meta.get_weights().nbytes


def total_memory_mb():
    return sum(one.memory_full_info().pss for one in [psutil.Process(), *psutil.Process().children(True)]) / 1e6


def run():
    iterate, message_bytes = bare_iteration(load_config("mtd3co-large", LARGE))
    times_s = {"bare loop": best_s(iterate, 3)}
    with ray_running():
        for actors in (1, 2):
            algorithm = fit_to_cluster(load_config("mtd3co-large", LARGE, actors=actors)).build_algo()
            times_s[f"{actors} actors"] = best_s(algorithm.train, 3)
            if actors == 1:
                started_s = time.perf_counter()
                waited_s = -algorithm.train()["inner_loops_s"] + time.perf_counter() - started_s
            algorithm.stop()
        yield from ({"measure": f"{name}: seconds for 4 families", "value": value} for name, value in times_s.items())
        yield {
            "measure": "Ray and RLlib's share, by the bare loop",
            "value": 1 - times_s["bare loop"] / times_s["1 actors"],
        }
        yield {"measure": "seconds outside the inner loops, one actor", "value": waited_s}
        yield {"measure": "two actors' throughput over one's", "value": times_s["1 actors"] / times_s["2 actors"]}
        yield {"measure": "MB of weights, and of each update", "value": message_bytes / 1e6}

        # Ten times the usual count of outer steps, each made small.
        tiny = {"learner.rollouts": 2, "learner.updates": 1, "families": [{"generator": {"tasks": 2}}] * 2}
        config = fit_to_cluster(load_config("mtd3co", tiny, actors=2))
        algorithm, usual = config.build_algo(), config.settings["iterations"]
        for iteration in range(1, 10 * usual + 1):
            algorithm.train()
            if iteration in (usual, 10 * usual):
                yield {"measure": f"MB in all processes after {iteration} iterations", "value": total_memory_mb()}
        algorithm.stop()
