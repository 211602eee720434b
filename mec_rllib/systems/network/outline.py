"""A network scenario, for `inspect`."""

from mec_rllib.inputs.units import with_prefix
from mec_rllib.systems.network.scenario import ROLES, Link, NetworkScenario, Node
from mec_rllib.systems.network.topology import network_of
from mec_rllib.systems.outline import Arrow, Box, Outline


def outline_of(scenario: NetworkScenario) -> Outline:
    """A box for each node or group, in the columns of their roles, and an arrow for each link entry between two."""
    group_of = [name for name, node in scenario.nodes.items() for _ in range(node.count or 1)]
    is_host = network_of(scenario).is_host
    hosts = {name for name, may_run in zip(group_of, is_host, strict=True) if may_run}
    boxes = [
        Box(name, ROLES.index(node.role), _node_text(node, name in hosts)) for name, node in scenario.nodes.items()
    ]
    arrows = []
    for entry, link in scenario.links.items():
        first, second = (dict.fromkeys(group_of[node] for node in scenario.covered(end)) for end in link.ends)
        pairs = [(one, other) for one in first for other in second]
        for one, other in dict.fromkeys(tuple(sorted(pair)) if link.between else pair for pair in pairs):
            if one != other or scenario.nodes[one].count:
                arrows.append(Arrow(entry, one, other, bool(link.between), _link_text(link)))
    note = f"Applications start at {scenario.places[scenario.origin]}."
    if scenario.has_arrivals and len(scenario.origins) > 1:
        note = (
            f"A stream's applications arrive at the devices. A single one starts at {scenario.places[scenario.origin]}."
        )
    return Outline(boxes, arrows, note)


def _node_text(node: Node, is_host: bool) -> str:
    parts = [f"{node.count} × {node.role}" if node.count else node.role]
    if node.cores == 0:
        return f"{parts[0]}, only forwards"
    cores = "1 core" if node.cores == 1 else f"{node.cores} cores"
    parts.append(f"{cores} of {with_prefix(node.hz, 'Hz')}" if node.hz else cores)
    powers_w = {"computing": node.compute_w, "sending": node.send_w, "receiving": node.receive_w, "idle": node.idle_w}
    parts += [f"{power_w:.4g} W {doing}" for doing, power_w in powers_w.items() if power_w]
    if node.cost_per_s:
        parts.append(f"rent {node.cost_per_s:.4g} a second")
    if not is_host and node.role != "device":
        parts.append("out of reach")
    return ", ".join(parts)


def _link_text(link: Link) -> str:
    parts = [with_prefix(link.bps, "bit/s")]
    if link.latency_s:
        parts.append(with_prefix(link.latency_s, "s"))
    if link.shared:
        parts.append("shared")
    if link.rates_bps or link.trace_file:
        parts.append("measured rates in a stream")
    elif link.fading:
        parts.append(f"fading {link.fading:g} over {with_prefix(link.coherence_s, 's')}")
    return ", ".join(parts)
