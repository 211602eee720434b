"""Link rates that change: fading, a list of rates, or a measured trace."""

import numpy as np

from mec_rllib.compiled import lean
from mec_rllib.errors import InputError, located, tell_once
from mec_rllib.inputs.traces import TraceOptions, read_trace
from mec_rllib.systems.network.physics import larger
from mec_rllib.systems.network.scenario import Link, NetworkScenario
from mec_rllib.systems.network.stream.chance import fading_level, fading_slot_s
from mec_rllib.systems.network.stream.records import CHANNEL, RATE, Rates
from mec_rllib.systems.network.topology import NONE, Network, Topology
from mec_rllib.systems.scenario import TRACE_KEYS

_LEAST_BELIEVED_SHARE = 1e-3  # of `bps`, so that an estimate during an outage is long but finite
_MOST_FADING_SLOTS = 4096  # for one hop; the rest of a longer one goes at the mean rate


def rates_of(scenario: NetworkScenario, network: Network, rng: np.random.Generator) -> Rates:
    channel = np.full(network.entry.shape, NONE, np.int32)
    channels, tables = [np.empty(0, CHANNEL)], [np.empty(0, RATE)]
    links = _with_the_scenario_trace(scenario)
    for index, ((entry, link), own_rng) in enumerate(zip(links.items(), rng.spawn(len(links)), strict=True)):
        if not (link.bps and (link.fading or link.rates_bps or link.trace_file)):
            continue
        pairs = (network.entry == index).nonzero()
        channel[pairs] = sum(map(len, channels)) + np.arange(len(pairs[0]))
        own = np.zeros(len(pairs[0]), CHANNEL)
        own["slot"], own["slot_end_s"] = NONE, -np.inf
        if link.rates_bps or link.trace_file:
            with located(f"links.{entry}"):
                table = _table_of(link, scenario)
            if link.fading:
                tell_once(f"links.{entry} has measured rates, which take the place of its fading.")
            own["first_rate"], own["rates"], own["period_s"] = sum(map(len, tables)), len(table), table["end_s"][-1]
            own["period_bits"] = np.diff(table["end_s"], prepend=0) @ table["bps"]
            own["offset_s"] = own_rng.random(len(own)) * own["period_s"] if link.trace_file else 0
            tables.append(table)
        else:
            own["median_bps"], own["fading"], own["period_s"] = link.bps, link.fading, fading_slot_s(link.coherence_s)
            own["key"] = own_rng.integers(2**64, size=len(own), dtype=np.uint64)
        channels.append(own)
    return Rates(channel, np.concatenate(channels, dtype=CHANNEL), np.concatenate(tables, dtype=RATE))


def held_rates(node_count: int, present_bps: dict[tuple[int, int], float]) -> Rates:
    """These links keep these rates."""
    channel, channels = np.full((node_count, node_count), NONE, np.int32), np.zeros(len(present_bps), CHANNEL)
    for index, link in enumerate(present_bps):
        channel[link] = index
    channels["slot_end_s"], channels["slot_bps"] = np.inf, list(present_bps.values())
    return Rates(channel, channels, np.empty(0, RATE))


def _with_the_scenario_trace(scenario: NetworkScenario) -> dict[str, Link]:
    """It stands for a trace on each of the devices' own link entries. Its other keys serve a link's own trace too."""
    traced = scenario.traced_links(scenario.origins) if scenario.trace_file else []
    links = dict(scenario.links)
    for entry, link in links.items():
        if link.trace_file or (entry in traced and not link.rates_bps):
            links[entry] = link.model_copy(
                update={key: getattr(link, key) or getattr(scenario, key) for key in TRACE_KEYS}
            )
    return links


def _table_of(link: Link, scenario: NetworkScenario) -> np.ndarray:
    rates_bps, durations_s = np.array(link.rates_bps), None
    if link.trace_file:
        options = TraceOptions(link.trace_column, link.trace_unit, link.trace_format)
        readings = scenario.file(link.trace_file).parsed(read_trace, options, ())
        rates_bps, durations_s = readings.rates_bps[:, 0], readings.durations_s
        if not rates_bps.any():
            raise InputError(f"{link.trace_file}: the trace is all outage; at least one rate must be above 0")
        if durations_s is None and not link.slot_s:
            raise InputError(f"{link.trace_file} has no times; give the link a `slot_s`, for which each reading holds")
    table = np.empty(len(rates_bps), RATE)
    table["bps"] = rates_bps
    table["end_s"] = np.arange(1, len(table) + 1) * (link.slot_s or 0) if durations_s is None else durations_s.cumsum()
    return table


@lean
def _slot_at(rates: Rates, channel: np.record, time_s: float) -> int:
    periods = int(min((time_s + channel.offset_s) / channel.period_s, 2.0**61 / max(channel.rates, 1)))
    if channel.rates == 0:
        return periods
    within_s, low, high = time_s + channel.offset_s - periods * channel.period_s, 0, channel.rates - 1
    while low < high:
        middle = (low + high) // 2
        if rates.table[channel.first_rate + middle].end_s <= within_s:
            low = middle + 1
        else:
            high = middle
    return periods * channel.rates + low


@lean
def _end_and_rate(rates: Rates, channel: np.record, slot: int) -> tuple[float, float]:
    if slot == channel.slot:
        return channel.slot_end_s, channel.slot_bps
    if channel.rates == 0:
        factor = np.exp(channel.fading * fading_level(channel.key, slot))
        return (slot + 1) * channel.period_s, channel.median_bps * factor
    rate = rates.table[channel.first_rate + slot % channel.rates]
    return slot // channel.rates * channel.period_s + rate.end_s - channel.offset_s, rate.bps


@lean
def present_bps(topology: Topology, rates: Rates, here: int, there: int, now_s: float) -> float:
    """All that a solver may know of a link's rate."""
    if rates.channel[here, there] == NONE:
        return topology.bps[here, there]
    channel = rates.channels[rates.channel[here, there]]
    if now_s >= channel.slot_end_s:
        _move_on(rates, channel, now_s)
    return larger(channel.slot_bps, _LEAST_BELIEVED_SHARE * topology.bps[here, there])


@lean(inline=False)
def _move_on(rates: Rates, channel: np.record, now_s: float) -> None:
    slot = _slot_at(rates, channel, now_s)
    channel.slot_end_s, channel.slot_bps = _end_and_rate(rates, channel, slot)
    channel.slot = slot


@lean
def true_hold_s(topology: Topology, rates: Rates, here: int, there: int, size_bytes: float, begin_s: float) -> float:
    """Until the bits have gone, at the rates that are still to come."""
    bits = 8 * size_bytes
    if rates.channel[here, there] == NONE or bits == 0:
        return bits / topology.bps[here, there]
    channel, skipped_s = rates.channels[rates.channel[here, there]], 0.0
    if channel.rates > 0 and bits > 2 * channel.period_bits:  # a whole period carries as much, wherever it starts
        periods = np.floor(bits / channel.period_bits) - 1
        bits, skipped_s = bits - periods * channel.period_bits, periods * channel.period_s
    first, at_s = _slot_at(rates, channel, begin_s), begin_s
    for slot in range(first, first + (3 * channel.rates + 1 if channel.rates > 0 else _MOST_FADING_SLOTS)):
        end_s, bps = _end_and_rate(rates, channel, slot)
        room_bits = bps * larger(end_s - at_s, 0.0)
        if bits <= room_bits:
            return skipped_s + (at_s - begin_s) + bits / bps
        bits, at_s = bits - room_bits, larger(at_s, end_s)
    mean_bps = channel.period_bits / channel.period_s + channel.median_bps * np.exp(channel.fading**2 / 2)
    return skipped_s + (at_s - begin_s) + bits / mean_bps
