"""Streams side by side, each with its state, as Python starts, steps and reads them."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mec_rllib.errors import InputError
from mec_rllib.systems.network.lanes import link_name
from mec_rllib.systems.network.physics import TOLERANCE
from mec_rllib.systems.network.stream import loop, records
from mec_rllib.systems.network.stream.catalogue import Origins, Template
from mec_rllib.systems.network.stream.features import FEATURES
from mec_rllib.systems.network.stream.rates import held_rates
from mec_rllib.systems.network.stream.records import Catalogue, Live, Outlook, Rates, Terms, Truth, World
from mec_rllib.systems.network.stream.scorer import units_of
from mec_rllib.systems.network.topology import NONE
from mec_rllib.systems.result import Step
from mec_rllib.systems.streams import Stream, StreamResult

MAX_IN_PROGRESS = 8_000_000  # tasks, and also their fetches
MAX_STEPS_KEPT = 100_000_000
_TASKS_BETWEEN_STOPS = 200_000  # Python sees Ctrl-C, and shows progress, only between calls
_FIRST_ROOM = 4096  # tasks


@dataclass(eq=False)
class Setup:
    """All that is settled before a stream starts."""

    origins: Origins
    templates: list[Template]
    arrivals: np.ndarray
    rates: Rates
    run_time_noise: float = 0.0
    noise_key: int = 0
    choice_key: int = 0

    @classmethod
    def of_one(
        cls, origins: Origins, template: Template, origin: int, present_bps: dict[tuple[int, int], float]
    ) -> Setup:
        """One application at time 0, with no noise and no change in the rates."""
        arrivals = np.array([(0.0, 0, origin)], records.ARRIVAL)
        return cls(origins, [template], arrivals, held_rates(len(origins.kind_of), present_bps))

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.origins.catalogue(self.templates)

    @cached_property
    def task_counts(self) -> np.ndarray:
        """Of each application."""
        return self.catalogue.templates["tasks"][self.arrivals["template"]]


class Method(NamedTuple):
    """How the loop places tasks."""

    rule: int
    weights: np.ndarray = np.zeros(len(FEATURES), np.float32)
    wants_features: bool = False
    stops_at_arrivals: bool = False
    promised_share: float = 0.3  # chosen on campus, as is search's


class Simulations:
    """`status` and `features` have a row for each slot, which its world writes to."""

    def __init__(self, setups: list[Setup], method: Method, keep_plans: bool, most_choices: int = 1) -> None:
        self.method, self.keep_plans, self.setups = method, keep_plans, list(setups)
        choices = max(most_choices, *(setup.origins.most_choices for setup in setups))
        self.status = np.zeros(len(setups), records.STATUS)
        self.stops, self.answers = self.status["stop"], self.status["answer"]
        self.features = np.zeros((len(setups), choices, len(FEATURES)), np.float32)
        self.worlds = [self._new_world(slot) for slot in range(len(setups))]
        self.listed = loop.list_of(self.worlds[0], len(setups))
        for slot in range(1, len(setups)):
            loop.put(self.listed, slot, self.worlds[slot])

    def __getstate__(self) -> dict:
        return {key: value for key, value in vars(self).items() if key not in ("listed", "stops", "answers")}

    def __setstate__(self, state: dict) -> None:
        """A copy's worlds must write to the copy's rows."""
        vars(self).update(state)
        self.stops, self.answers = self.status["stop"], self.status["answer"]
        self.listed = loop.list_of(self.worlds[0], len(self.worlds))
        for slot, world in enumerate(self.worlds):
            outlook = world.outlook._replace(features=self.features[slot])
            self._put(slot, world._replace(status=self.status[slot : slot + 1], outlook=outlook))

    def restart(self, slot: int, setup: Setup) -> None:
        self.setups[slot] = setup
        self._put(slot, self._new_world(slot))

    def _put(self, slot: int, world: World) -> None:
        self.worlds[slot] = world
        loop.put(self.listed, slot, world)

    def advance(self, most_tasks: int = _TASKS_BETWEEN_STOPS) -> None:
        """Each slot that is RUNNING, until it stops or has placed that many tasks."""
        while loop.advance(self.listed, most_tasks):
            for slot in np.flatnonzero(self.stops == records.NEEDS_ROOM).tolist():
                self.make_room(slot)
                self.stops[slot] = records.RUNNING

    def _new_world(self, slot: int) -> World:
        setup, method = self.setups[slot], self.method
        scenario, network, catalogue = setup.origins.scenario, setup.origins.network, setup.catalogue
        step_count = int(setup.task_counts.sum()) if self.keep_plans else 0
        if step_count > MAX_STEPS_KEPT:
            raise InputError(f"the plans would be over the limit of {MAX_STEPS_KEPT:,} steps; do without them")
        status = self.status[slot : slot + 1]
        status[:] = 0
        status["answer"], status["spare_copy"] = NONE, NONE
        resources = network.resource_count
        backlogs = np.zeros(resources, records.BACKLOG)
        backlogs["noted_s"] = setup.arrivals["time_s"][0]
        most_tasks, most_fetches = (int(catalogue.templates[count].max()) for count in ("tasks", "fetches"))
        room = min(_FIRST_ROOM // most_tasks + 1, len(setup.arrivals))
        return World(
            status=status,
            terms=Terms(
                phi=float(scenario.phi),
                omega=float(scenario.omega),
                deadline_s=np.inf if scenario.deadline_s is None else float(scenario.deadline_s),
                run_time_noise=float(setup.run_time_noise),
                noise_key=np.uint64(setup.noise_key),
                choice_key=np.uint64(setup.choice_key),
                rule=method.rule,
                stops_at_arrivals=method.stops_at_arrivals,
                wants_features=method.wants_features,
                promised_share=method.promised_share,
            ),
            topology=network.topology,
            catalogue=catalogue,
            rates=setup.rates._replace(channels=setup.rates.channels.copy()),  # each remembers its last slot
            live=Live(
                applications=np.zeros(room, records.APPLICATION),
                tasks=np.empty(room * most_tasks, records.TASK),
                fetches=np.empty(room * most_fetches, records.FETCH),
                copies=np.empty(room * most_fetches + 1, records.COPY),
                events=np.empty(room * (most_tasks + most_fetches) + 1, records.EVENT),
                asks=np.empty(most_fetches + 1, np.int32),
                ready=np.empty(most_tasks, np.int32),
                spare=np.full(len(catalogue.templates), NONE, np.int32),
            ),
            truth=Truth(
                arrivals=setup.arrivals,
                outcomes=np.zeros(len(setup.arrivals), records.OUTCOME),
                steps=np.zeros(step_count, records.STEP),
                free_s=np.zeros(resources),
                busy_s=np.zeros(resources),
            ),
            outlook=Outlook(
                backlogs=backlogs,
                trials=np.zeros(resources, records.TRIAL),
                path=np.empty(len(scenario.places), np.int64),
                prospects=np.zeros(self.features.shape[1], records.PROSPECT),
                features=self.features[slot],
                weights=method.weights,
                hidden=np.empty(units_of(len(method.weights)), np.float32),
                timespec=np.zeros(2, np.int64),
            ),
        )

    def make_room(self, slot: int) -> None:
        """Double whatever is nearly full."""
        world = self.worlds[slot]
        live, used = world.live, world.status[0]
        margins = {"applications": 1, "tasks": len(live.ready), "fetches": len(live.asks), "copies": 1}
        for kind, margin in margins.items():
            if used[kind] + margin > len(pool := getattr(live, kind)):
                if used[kind] > MAX_IN_PROGRESS:
                    raise InputError(
                        f"the load is more than the network can carry: after {used['arrived']:,} arrivals, the {kind} "
                        f"in progress are over the limit of {MAX_IN_PROGRESS:,}"
                    )
                live = live._replace(**{kind: _longer(pool, min(2 * len(pool), MAX_IN_PROGRESS + 1) + margin)})
        events = _longer(live.events[: used["events"]], len(live.tasks) + len(live.copies))
        self._put(slot, world._replace(live=live._replace(events=events)))

    def result(self, slot: int, stream: Stream, solver: str | None = None) -> StreamResult:
        setup, world, status = self.setups[slot], self.worlds[slot], self.status[slot]
        terms, outcomes = world.terms, world.truth.outcomes
        latencies_s, energies_j = outcomes["latency_s"], outcomes["energy_j"]
        missed = latencies_s > terms.deadline_s + TOLERANCE
        first_steps = setup.task_counts.cumsum() - setup.task_counts if self.keep_plans else None
        return StreamResult(
            stream=stream,
            solver=solver,
            early=terms.stops_at_arrivals,
            latencies_s=latencies_s,
            energies_j=energies_j,
            missed=missed,
            built_in_costs=terms.phi * energies_j
            + (1 - terms.phi) * latencies_s
            + outcomes["rent"]
            + terms.omega * missed,
            busy_s=_busy_s(setup.origins, world.truth.busy_s),
            task_count=int(status["placed"]),
            decision_s=1e-9 * int(status["deciding_ns"]) / max(int(status["timed"]), 1),
            plan_of=None if first_steps is None else partial(_plan_of, setup, world.truth.steps, first_steps),
        )


def _longer(records: np.ndarray, length: int) -> np.ndarray:
    longer = np.empty(length, records.dtype)
    longer[: len(records)].view(np.uint8)[:] = records.view(np.uint8)
    return longer


def _busy_s(origins: Origins, of_resource_s: np.ndarray) -> dict[str, float]:
    """Each node that has cores, and each link queue that was used."""
    scenario, network = origins.scenario, origins.network
    topology = network.topology
    cores = np.diff(topology.core_start)
    of_node_s = np.bincount(np.repeat(np.arange(len(cores)), cores), of_resource_s[: cores.sum()], len(cores))
    busy_s = {scenario.places[node]: of_node_s.item(node) / cores.item(node) for node in np.flatnonzero(cores).tolist()}
    for queue in np.flatnonzero(of_resource_s[cores.sum() :]).tolist() if topology.contention else []:
        here, there = origins.link_of_queue[queue]
        busy_s[link_name(here, there, scenario, network)] = of_resource_s.item(cores.sum() + queue)
    return busy_s


def _plan_of(setup: Setup, steps: np.ndarray, first_steps: np.ndarray, number: int) -> list[Step]:
    ids, places = setup.templates[setup.arrivals.item(number)[1]].problem.ids, setup.origins.scenario.places
    first = first_steps.item(number)
    return [
        {"id": ids[position], "place": places[node], "start_s": start_s, "finish_s": finish_s}
        for position, node, start_s, finish_s in steps[first : first + len(ids)].tolist()
    ]
