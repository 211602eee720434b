"""A scenario's nodes, links and routes, as the kernels see them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mec_rllib.compiled import kernel
from mec_rllib.systems.network.scenario import NetworkScenario

NONE = -1


class Topology(NamedTuple):
    """Matrices are (from, to). A *resource* is a core or a link's queue, and the cores are numbered first."""

    origin: int
    contention: bool
    hz: np.ndarray  # NaN where it is not given
    compute_w: np.ndarray
    send_w: np.ndarray
    receive_w: np.ndarray
    cost_per_s: np.ndarray
    core_start: np.ndarray  # (nodes + 1): a node's cores are the resources from its entry up to the next
    bps: np.ndarray  # of the direct link; 0 where there is none
    latency_s: np.ndarray
    queue: np.ndarray  # the link's resource
    previous: np.ndarray  # the node before `to` on the route from `from`, or NONE
    # Sums over each route, and infinite where there is none. They are estimates, which know no queue.
    route_s_per_byte: np.ndarray
    route_latency_s: np.ndarray
    route_j_per_byte: np.ndarray


class Network(NamedTuple):
    topology: Topology
    is_host: np.ndarray  # whether a node may run the origin's tasks
    entry: np.ndarray  # (from, to): which link entry made the link, or NONE
    resource_count: int
    is_device: np.ndarray

    def seen_from(self, origin: int) -> Network:
        previous, core_start = self.topology.previous, self.topology.core_start
        is_host = (previous[origin] != NONE) & (previous[:, origin] != NONE) & ~self.is_device
        is_host[origin] = True
        has_cores = core_start[1:] > core_start[:-1]
        return self._replace(topology=self.topology._replace(origin=origin), is_host=is_host & has_cores)

    def nearest_first(self, scenario: NetworkScenario) -> np.ndarray:
        """The servers: those at the edge before the others, and each kind from the fastest route to the slowest."""
        topology, hosts = self.topology, np.flatnonzero(self.is_host)
        servers = hosts[hosts != topology.origin]
        is_no_edge = [scenario.each_node[node].role != "edge" for node in servers.tolist()]
        route = topology.origin, servers
        return servers[np.lexsort((topology.route_latency_s[route], topology.route_s_per_byte[route], is_no_edge))]


@lru_cache(maxsize=4)
def network_of(scenario: NetworkScenario) -> Network:
    nodes, origin = scenario.each_node, scenario.origin
    cores = np.array([node.cores for node in nodes])
    core_start = np.concatenate([[0], cores.cumsum()])
    entry, queue, queue_count = _links(scenario)
    links = list(scenario.links.values())
    bps = np.array([*(link.bps for link in links), 0.0])[entry]  # NONE takes the last
    latency_s = np.array([*(link.latency_s for link in links), 0.0])[entry]
    send_w, receive_w = np.array([node.send_w for node in nodes]), np.array([node.receive_w for node in nodes])
    is_device = np.array([node.role == "device" for node in nodes])
    previous, s_per_byte, route_latency_s, j_per_byte = _routes(bps, latency_s, send_w, receive_w, is_device)
    topology = Topology(
        origin=origin,
        contention=scenario.contention,
        hz=np.array([node.hz or np.nan for node in nodes]),
        compute_w=np.array([node.compute_w for node in nodes]),
        send_w=send_w,
        receive_w=receive_w,
        cost_per_s=np.array([node.cost_per_s for node in nodes]),
        core_start=core_start,
        bps=bps,
        latency_s=latency_s,
        queue=queue + core_start[-1],
        previous=previous,
        route_s_per_byte=s_per_byte,
        route_latency_s=route_latency_s,
        route_j_per_byte=j_per_byte,
    )
    return Network(topology, np.empty(0), entry, int(core_start[-1]) + queue_count, is_device).seen_from(origin)


def _links(scenario: NetworkScenario) -> tuple[np.ndarray, np.ndarray, int]:
    """Each pair's entry and queue, and the number of queues. The first entry to join a pair wins."""
    count = len(scenario.places)
    entry, queue, queue_count = np.full((count, count), NONE), np.full((count, count), NONE), 0
    for index, link in enumerate(scenario.links.values()):
        first, second = (np.array(scenario.covered(end)) for end in link.ends)
        # Where both names cover the same nodes, the first way has joined every pair already.
        for senders, receivers in [(first, second), (second, first)] if link.between else [(first, second)]:
            is_free = (entry[senders[:, None], receivers] == NONE) & (senders[:, None] != receivers)
            rows, columns = is_free.nonzero()
            pairs = senders[rows], receivers[columns]
            entry[pairs] = index
            queue[pairs] = queue_count if link.shared else queue_count + np.arange(len(rows))
            queue_count += 1 if link.shared else len(rows)
    return entry, queue, queue_count


@kernel
def _routes(
    bps: np.ndarray, latency_s: np.ndarray, send_w: np.ndarray, receive_w: np.ndarray, is_device: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Level by level from each source: the fewest hops, then the least sum of 1 / bps, then the first in the file."""
    count = len(bps)
    previous, s_per_bit = np.full((count, count), NONE), np.full((count, count), np.inf)
    route_latency_s, j_per_byte = np.full((count, count), np.inf), np.full((count, count), np.inf)
    levels = np.empty(count, np.int64)
    for source in range(count):
        levels[:] = NONE
        levels[source] = level = 0
        s_per_bit[source, source] = route_latency_s[source, source] = j_per_byte[source, source] = 0.0
        reached, reached_before = 1, 0
        while reached_before < reached < count:
            reached_before = reached
            for here in range(count):
                if levels[here] != level or (is_device[here] and here != source):  # a device never relays
                    continue
                for there in range(count):
                    if bps[here, there] == 0 or NONE < levels[there] <= level:
                        continue
                    slowness = s_per_bit[source, here] + 1 / bps[here, there]
                    if levels[there] == NONE or slowness < s_per_bit[source, there]:
                        reached += levels[there] == NONE
                        levels[there], previous[source, there], s_per_bit[source, there] = level + 1, here, slowness
                        route_latency_s[source, there] = route_latency_s[source, here] + latency_s[here, there]
                        hop_j = (send_w[here] + receive_w[there]) * 8 / bps[here, there]
                        j_per_byte[source, there] = j_per_byte[source, here] + hop_j
            level += 1
    return previous, 8 * s_per_bit, route_latency_s, j_per_byte


@kernel
def most_hops(previous: np.ndarray, nodes: np.ndarray) -> int:
    most = 0
    for source in nodes:
        for node in nodes:
            hops = 0
            while previous[source, node] != NONE:
                node, hops = previous[source, node], hops + 1
            most = max(most, hops)
    return most
