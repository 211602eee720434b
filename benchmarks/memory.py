"""The memory of all of a run's processes, at the usual count of outer steps and at ten times as many."""

import psutil

from mec_rllib.training import load_config
from mec_rllib.training.cluster import ray_running
from mec_rllib.training.configs import fit_to_cluster

# Each step is made small, since a leak would come with the steps and not with their size.
TINY = {"learner.rollouts": 2, "learner.updates": 1, "families": [{"generator": {"tasks": 2}}] * 2}


def run():
    with ray_running():
        config = fit_to_cluster(load_config("mtd3co", TINY, actors=2))
        algorithm, usual = config.build_algo(), config.settings["iterations"]
        for iteration in range(1, 10 * usual + 1):
            algorithm.train()
            if iteration in (usual, 10 * usual):
                processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
                yield {"iterations": iteration, "MB": sum(one.memory_full_info().pss for one in processes) / 1e6}
        algorithm.stop()
