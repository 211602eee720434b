"""Running a whole stream under a solver: one that the loop runs itself, an early one, or a user's function."""

import time
from collections.abc import Callable
from functools import cache

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.systems.network.physics import Application, Packed
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.network.stream import early, records
from mec_rllib.systems.network.stream.catalogue import Origins
from mec_rllib.systems.network.stream.ready_task import ReadyTask
from mec_rllib.systems.network.stream.simulation import Method, Setup, Simulations
from mec_rllib.systems.network.topology import most_hops
from mec_rllib.systems.result import Decision
from mec_rllib.systems.streams import Dispatcher

METHODS = {
    "local": Method(records.LOCAL),
    "edge": Method(records.EDGE),
    "random": Method(records.RANDOM),
    "greedy": Method(records.GREEDY),
    "heft": Method(records.ASK, stops_at_arrivals=True),
    "search": Method(records.ASK, stops_at_arrivals=True, promised_share=0.85),
}
ASKING = Method(records.ASK, wants_features=True)
_STOPS_BETWEEN_REPORTS = 2000


def method_of(dispatcher: Dispatcher) -> Method:
    source = dispatcher.source
    if isinstance(source, np.ndarray):
        return Method(records.LEARNED, source, wants_features=True)
    if callable(source):
        return ASKING
    if source not in METHODS:
        raise InputError(f"{source} does not run streams; use {', '.join(METHODS)}, a policy or your own function")
    return METHODS[source]


def dispatch(
    setup: Setup, dispatcher: Dispatcher, name: str, keep_plans: bool, progress: Callable[[float], object]
) -> Simulations:
    simulation, source = Simulations([setup], method_of(dispatcher), keep_plans), dispatcher.source
    place_newest = _early_solver(simulation, dispatcher) if simulation.method.stops_at_arrivals else None
    stops, stop_count = simulation.stops, 0
    while True:
        simulation.advance()
        stop, stop_count = stops.item(0), stop_count + 1
        if stop == records.ENDED:
            return simulation
        if stop == records.RUNNING or stop_count % _STOPS_BETWEEN_REPORTS == 0:
            progress(simulation.status["arrived"][0] / len(setup.arrivals))
        if stop == records.APPLICATION_ARRIVED and place_newest:
            place_newest()
        elif stop == records.TASK_IS_READY and callable(source):
            simulation.answers[0] = asked(source, name, simulation)
        stops[0] = records.RUNNING


def asked(function: Callable[[ReadyTask], str], name: str, simulation: Simulations) -> int:
    """The function's choice for the task that is ready. Its time counts as deciding, but for that of its first call."""
    task, began_ns = ReadyTask(simulation.setups[0], simulation.worlds[0]), time.perf_counter_ns()
    place = function(task)
    status = simulation.status[0]
    if status["placed"] > 0:
        status["deciding_ns"] += time.perf_counter_ns() - began_ns
    return task.choice_of(place, name)


def _early_solver(simulation: Simulations, dispatcher: Dispatcher) -> Callable[[], None]:
    setup, searches = simulation.setups[0], dispatcher.source == "search"
    origins = setup.origins
    topology = origins.network.topology._replace(bps=origins.network.topology.bps.copy())
    hops = cache(lambda origin: most_hops(topology.previous, origins.hosts_of(origin)))
    application = cache(lambda template: _for_all_of_its_kind(setup.templates[template].problem, origins))

    def place_newest() -> None:
        _, template, origin = setup.arrivals.item(simulation.status["arrived"][0] - 1)
        problem = setup.templates[template].problem
        packed = Packed(
            topology._replace(origin=origin),
            application(template)._replace(hosts=origins.hosts_of(origin)),
            problem.packed.rules._replace(deadline_s=np.inf),  # a stream's deadline fails an application, and no task
            problem.packed.resource_count,
            hops(origin),
        )
        moves = early.USUAL_MOVES_PER_TASK * len(problem) if dispatcher.effort is None else dispatcher.effort
        early.place_newest(simulation.listed, packed, searches, moves)

    return place_newest


def _for_all_of_its_kind(problem: NetworkProblem, origins: Origins) -> Application:
    application = problem.packed.application
    run_s = application.run_s.copy()
    run_s[:, origins.kind_of == problem.origin] = run_s[:, [problem.origin]]
    return application._replace(run_s=run_s, max_delay_s=np.full(len(problem), np.inf))


def planned_by(dispatcher: Dispatcher, name: str, problem: NetworkProblem) -> Decision:
    """What a late solver does in a stream of just this application, as a plan in the order of the starts."""
    origins = Origins.of_one(problem.scenario, problem.origin)
    setup = Setup.of_one(origins, origins.packed(problem), problem.origin, {})
    simulation = dispatch(setup, dispatcher, name, keep_plans=True, progress=float)
    steps, places = simulation.worlds[0].truth.steps, np.empty(len(problem), np.int32)
    places[steps["position"]] = steps["node"]
    return Decision(places, steps["position"][np.argsort(steps["start_s"], kind="stable")].astype(np.int64))
