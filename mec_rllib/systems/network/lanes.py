"""What each core and link did in a plan."""

import numpy as np

from mec_rllib.systems.network.physics import BEGIN_S, END_S, USES, State
from mec_rllib.systems.network.scenario import NetworkScenario
from mec_rllib.systems.network.topology import Network
from mec_rllib.systems.result import Activity, Result


def lanes_of(result: Result, scenario: NetworkScenario, network: Network, state: State) -> dict[str, list[Activity]]:
    """The cores and links in use, each link after the cores of the first node that sends on it."""
    count, plan = state.counts[USES], result.plan
    turns = np.repeat(np.arange(len(plan)), np.diff(state.marks[:, USES])).tolist()
    times_s = state.use_times_s[:count, [BEGIN_S, END_S]].tolist()
    activities: dict[int, list[Activity]] = {}
    ends: dict[int, tuple[int, int]] = {}
    for turn, (resource, here, there), (begin_s, end_s) in zip(
        turns, state.uses[:count].tolist(), times_s, strict=True
    ):
        step = plan[turn]
        if here == there:
            kind = "failed" if step["failed"] else step["place"]
        elif end_s > begin_s:
            kind = "transfer"
        else:
            continue  # a piece of no size only says that a task has finished
        lag_s = float(network.topology.latency_s[here, there])
        activities.setdefault(resource, []).append(Activity(begin_s, end_s, step["id"], kind, lag_s))
        ends.setdefault(resource, (here, there))
    in_order = sorted(
        ends, key=lambda resource: (min(ends[resource]), ends[resource][0] != ends[resource][1], resource)
    )
    return {_name(resource, *ends[resource], scenario, network): activities[resource] for resource in in_order}


def _name(resource: int, here: int, there: int, scenario: NetworkScenario, network: Network) -> str:
    names = scenario.places
    if here == there:
        core = resource - network.topology.core_start[here] + 1
        return f"{names[here]}, core {core}" if scenario.each_node[here].cores > 1 else names[here]
    return link_name(here, there, scenario, network)


def link_name(here: int, there: int, scenario: NetworkScenario, network: Network) -> str:
    """Links that share a queue have one name."""
    names = scenario.places
    entry, link = list(scenario.links.items())[network.entry[here, there]]
    if not link.shared:
        return f"{names[here]} → {names[there]}"
    first, second = link.ends
    is_forwards = here in scenario.covered(first) and there in scenario.covered(second)
    return f"{entry}: {first} → {second}" if is_forwards else f"{entry}: {second} → {first}"
