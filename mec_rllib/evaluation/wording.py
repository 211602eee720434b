"""Settings and measures in words, with a unit that suits their size, for axes and tables' headings."""

from collections.abc import Iterable
from typing import NamedTuple

from mec_rllib.inputs.units import prefix_for

_WORDS = {
    "latency_p95_s": "95th-percentile latency",
    "latency_p99_s": "99th-percentile latency",
    "missed": "missed deadlines",
    "tasks": "tasks in an application",
    "arrivals_per_s": "arrivals a second at each device",
    "phi": "weight of energy, φ",
    "alpha": "weight of delay, α",
    "omega": "cost of a failure",
    "bps": "rate",
    "hz": "speed",
    "count": "number",
    "uplink_bps": "uplink rate",
    "downlink_bps": "downlink rate",
    "device_hz": "device speed",
    "edge_hz": "edge speed",
    "ms": "time to plan (ms)",
    "µs a task": "time to decide (µs a task)",
}
_UNITS = {"bps": "bit/s", "hz": "Hz", "s": "s", "j": "J", "w": "W", "bytes": "B", "m": "m"}


class Quantity(NamedTuple):
    title: str  # with its unit
    scale: float  # a value in that unit is the plain one times this


def quantity_of(key: str, values: Iterable[object] = ()) -> Quantity:
    """`key` may be dotted, or several apart by commas. With no `values`, the unit has no prefix."""
    keys = key.split(",")
    last = keys[0].rpartition(".")[2]
    suffix = last.rpartition("_")[2]
    unit = None if last.endswith("_per_s") else _UNITS.get(suffix)
    words = _WORDS.get(last) or (last.removesuffix(f"_{suffix}") if unit else last).replace("_", " ")
    if keys[0].startswith(("nodes.", "links.")):
        names = " and ".join(one.partition(".")[2].rpartition(".")[0] for one in keys)
        each = "each of " if len(keys) > 1 else ""
        words = f"nodes in {each}{names}" if last == "count" else f"{words} of {names}"
    if last == "missed":
        return Quantity(f"{words} (%)", 100)
    if unit is None:
        return Quantity(words, 1)
    largest = max((abs(value) for value in values if isinstance(value, int | float)), default=1)
    prefix, size = ("", 1.0) if unit in ("s", "J", "W", "m") and largest >= 1 else prefix_for(largest)
    return Quantity(f"{words} ({prefix}{unit})", 1 / size)


def heading(key: str) -> str:
    """For a column whose cells carry their own percent signs."""
    title = quantity_of(key).title.removesuffix(" (%)") if " " not in key or key in _WORDS else key
    return title[:1].upper() + title[1:] if title[:1].isascii() else title
