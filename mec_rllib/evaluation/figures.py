"""Making and saving a figure, and the charts that several features share. Each chart takes an `ax`."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from mec_rllib.evaluation.comparison import Comparison, Row
from mec_rllib.evaluation.front import undominated
from mec_rllib.output import printable, replacing

BLUE, ORANGE = "#0072b2", "#e69f00"
AXIS_LABELS = {"cost": "cost", "latency_s": "latency (s)", "energy_j": "energy (J)"}
_LOGARITHMIC_TICKS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)
_NAME_RISES_PT = (4, -9, 13, -18, 22, -27)
_STYLE: Any = {
    "text.parse_math": False,  # names are text, whatever dollars they hold
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.axisbelow": True,
    "font.size": 9,
    "legend.frameon": False,
    "savefig.dpi": 130,
}


@contextmanager
def figure(*paths: Path, size: tuple[float, float] = (7, 4)) -> Iterator[Figure]:
    """A figure that is saved under each of `paths` when the block ends."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas
        for path in paths:
            with replacing(path) as temporary:
                canvas.savefig(temporary)


def label(text: object, most: int = 40) -> str:
    shown = printable(text)
    return shown if len(shown) <= most else "…" + shown[1 - most :]


def plot_lines(
    ax: Axes, rows: Sequence[Row], x: str, y: str, series: str = "solver", legend: bool = True, **style: Any
) -> None:
    """One line for each value of `series`, with a band where the rows hold `y_interval`."""
    names = list(dict.fromkeys(row[series] for row in rows))
    lines = []
    for name in names:
        points = [row for row in rows if row[series] == name and row.get(y) is not None]
        xs = [row[x] for row in points]
        lines += ax.plot(xs, [row[y] for row in points], **style)
        if points and all(row.get(f"{y}_interval") for row in points):
            lows, highs = zip(*(row[f"{y}_interval"] for row in points), strict=True)
            ax.fill_between(xs, lows, highs, color=lines[-1].get_color(), alpha=0.15, linewidth=0)
    ax.set(xlabel=label(x), ylabel=AXIS_LABELS.get(y, y.replace("_", " ")))
    if legend:
        ax.legend(lines, map(label, names), fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def percent_axis(ax: Axes) -> None:
    """Call it after plotting: the axis is logarithmic only where the data span enough of that scale's ticks."""
    low, high = ax.dataLim.intervaly
    if sum(low <= tick <= high for tick in _LOGARITHMIC_TICKS) >= 3:
        ax.set_yscale("symlog", linthresh=0.01)
        ax.yaxis.set_major_locator(FixedLocator(_LOGARITHMIC_TICKS))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def plot_gaps(ax: Axes, summary: Sequence[Row]) -> None:
    gaps = 100 * np.array([row["gap"] or 0 for row in summary])
    ends = 100 * np.array([row["gap_interval"] or (row["gap"] or 0,) * 2 for row in summary])
    bars = ax.barh(range(len(summary)), gaps, xerr=np.abs(ends.T - gaps), color=BLUE)
    ax.bar_label(bars, fmt="%.2f", padding=3)
    ax.set_yticks(range(len(summary)), [label(row["solver"]) for row in summary])
    ax.invert_yaxis()
    ax.use_sticky_edges = False
    ax.margins(x=0.12)
    ax.set_xlabel(f"% above {summary[0]['gap_from']}")


def plot_front(ax: Axes, points: Sequence[tuple[float, float]], names: Sequence[str]) -> None:
    """(latency, energy) points, with a line through those that nothing beats."""
    ax.plot(*zip(*(points[at] for at in undominated(points)), strict=True), color=ORANGE)
    ax.plot(*zip(*points, strict=True), "o", color=BLUE)
    ax.margins(0.1)
    ax.set(xlabel=AXIS_LABELS["latency_s"], ylabel=AXIS_LABELS["energy_j"])
    _name_points(ax, points, names)


def _name_points(ax: Axes, points: Sequence[tuple[float, float]], names: Sequence[str]) -> None:
    """Each name takes the nearest free line beside its point. Where a crowd leaves none, it is left out."""
    cast(Figure, ax.figure).draw_without_rendering()  # settles the layout, so that the names can be measured
    taken: list[Bbox] = []
    for point, name in zip(points, names, strict=True):
        side_pt, align = (4, "left") if ax.transLimits.transform(point)[0] < 0.7 else (-4, "right")
        for rise_pt in _NAME_RISES_PT:
            text = ax.annotate(
                label(name), point, (side_pt, rise_pt), textcoords="offset points", ha=align, size=7, in_layout=False
            )
            box = text.get_window_extent()
            if not box.count_overlaps(taken):
                taken.append(box)
                break
            text.remove()


def plot_comparison(canvas: Figure, comparison: Comparison) -> None:
    summary = comparison.summary
    if comparison.varied:
        for ax, measure in zip(canvas.subplots(1, 3), AXIS_LABELS, strict=True):
            numeric = all(isinstance(row[comparison.varied], int | float) for row in summary)
            rows = summary if numeric else [row | {comparison.varied: label(row[comparison.varied])} for row in summary]
            plot_lines(ax, rows, comparison.varied, measure, legend=measure == "energy_j", marker="o")
        return
    gaps, trade_off = canvas.subplots(1, 2)
    plot_gaps(gaps, summary)
    plot_front(
        trade_off,
        [(row["latency_s"], row["energy_j"]) for row in summary],
        [row["solver"] for row in summary],
    )


def plot_learning(canvas: Figure, rows: Sequence[Mapping[str, Any]]) -> None:
    """A run's metrics, each iteration as it was. A training run's own `cost` mostly shows which families it drew."""
    validated = [row for row in rows if row.get("gap")]
    x, cost = ("episodes", "cost") if "episodes" in rows[0] and "saved" in rows[0] else ("iteration", "eval_cost")
    keys = (cost, "gap") if validated else ("cost",)
    for ax, key in zip(canvas.subplots(1, len(keys), squeeze=False)[0], keys, strict=True):
        points = [(int(row[x]), float(row[key])) for row in validated or rows]
        ax.plot(*zip(*points, strict=True), marker="o" if x == "episodes" else None)
        ax.set(xlabel=x, ylabel=key.replace("eval_", "validation "))
        if key == "gap":
            ax.set_ylabel(f"gap from {validated[0]['gap_from']}")
            percent_axis(ax)
        if x == "episodes":
            episodes_axis(ax)


def episodes_axis(ax: Axes) -> None:
    """Logarithmic past the first few, which matter most. Call it last, since it settles both axes' limits."""
    ax.set_xscale("symlog", base=2, linthresh=8, linscale=0.5)
    ax.xaxis.set_major_formatter(lambda episodes, _: f"{episodes:.0f}")
    ax.set_xlim(left=-1)
