"""A stream's pictures: how its latencies are spread, and its load over time."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from mec_rllib.evaluation.figures import BLUE, draw_series, figure, label, log_axis, set_quantity
from mec_rllib.evaluation.streams import SHARES, in_progress
from mec_rllib.systems.streams import StreamResult

_MOST_BARS = 12


def plot_latencies(ax: Axes, quantiles_s: Mapping[str, np.ndarray], deadline_s: float | None) -> None:
    """Each solver's latencies at `SHARES`."""
    for index, (name, times_s) in enumerate(quantiles_s.items()):
        draw_series(ax, index, name, times_s, 100 * SHARES)
    if deadline_s is not None:
        ax.axvline(deadline_s, color="black", linewidth=0.8)
        ax.annotate(" deadline", (deadline_s, 2), size=8)
    if 0 < 10 * ax.dataLim.x0 < ax.dataLim.x1:
        log_axis(ax, "x")
    set_quantity(ax.xaxis, "latency_s", [float(ax.dataLim.x1)])
    ax.set(ylabel="applications done by then (%)", ylim=(0, 102))


def plot_load(ax: Axes, loads: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> None:
    for index, (name, (times_s, counts)) in enumerate(loads.items()):
        draw_series(ax, index, name, times_s, counts)
    ax.set(xlabel="time (s)", ylabel="applications in progress")
    if ax.dataLim.y1 > 20 * min(counts.max() for _, counts in loads.values()):
        ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(bottom=0)


def save_stream(result: StreamResult, path: Path) -> None:
    name, scenario = result.solver or "", result.stream.scenario
    with figure(path, size=(12, 3.6)) as canvas:
        latencies, load, resources = canvas.subplots(1, 3)
        plot_latencies(latencies, {name: np.quantile(result.latencies_s, SHARES)}, scenario.deadline)
        plot_load(load, {name: in_progress(result)})
        busiest = sorted(result.utilisation.items(), key=lambda item: -item[1])[:_MOST_BARS]
        resources.barh(range(len(busiest)), [100 * share for _, share in busiest], color=BLUE)
        resources.set_yticks(range(len(busiest)), [label(name) for name, _ in busiest])
        resources.invert_yaxis()
        resources.set(xlabel="time busy (%)", xlim=(0, 100))
        canvas.suptitle(f"{label(name)} on {label(scenario.name)}: {len(result.times_s):,} applications")
