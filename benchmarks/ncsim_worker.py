"""Run by ncsim's own python: prints the tasks that it simulates in a second, under each scheduler."""

import json
import sys
import time

from ncsim.core.simulation import Simulation
from ncsim.io.scenario_loader import load_scenario
from ncsim.models.dag import MultiDAGSource
from ncsim.scheduler.saga_adapter import create_scheduler

speeds = {}
for name in ("round_robin", "heft"):
    scenario = load_scenario(sys.argv[1])
    simulation = Simulation(
        network=scenario.network, scheduler=create_scheduler(name), dag_source=MultiDAGSource(scenario.dags)
    )
    started_s = time.perf_counter()
    result = simulation.run()
    assert result.status == "completed", result
    speeds[name] = sum(len(dag.tasks) for dag in scenario.dags) / (time.perf_counter() - started_s)
print(json.dumps(speeds))
