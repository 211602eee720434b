"""Making and saving a figure, and the charts that several features share. Each chart takes an `ax`."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from mec_rllib.evaluation.comparison import Row
from mec_rllib.evaluation.front import undominated
from mec_rllib.evaluation.wording import quantity_of
from mec_rllib.output import printable, replacing

BLUE, ORANGE = "#0072b2", "#e69f00"
COLUMN_IN = 3.5  # a two-column paper's
# Okabe and Ito's colours. Each series differs in its marker and its dashes too, so that it survives grey print.
_COLOURS = (BLUE, "#d55e00", "#009e73", "black", "#cc79a7", ORANGE, "#56b4e9", "#777777")
_MARKERS = "os^vDx+P*"
_DASHES = (
    "solid",
    (0, (5, 2)),
    (0, (1, 1.2)),
    (0, (6, 1.5, 1, 1.5)),
    (0, (2.5, 1.2)),
    (0, (9, 2)),
    (0, (4, 1, 1, 1, 1, 1)),
)
_MOST_MARKS = 12  # on one line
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
    "pdf.fonttype": 42,  # TrueType: publishers refuse Matplotlib's usual Type 3
}
_FOR_PRINT = {"font.size": 8, "legend.fontsize": 7.5, "legend.handlelength": 3, "savefig.dpi": 200}


@contextmanager
def figure(*paths: Path, size: tuple[float, float] = (7, 4), for_print: bool = False) -> Iterator[Figure]:
    """A figure that is saved under each of `paths` when the block ends."""
    with matplotlib.rc_context(_STYLE | (_FOR_PRINT if for_print else {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas
        for path in paths:
            with replacing(path) as temporary:
                canvas.savefig(temporary)


def label(text: object, most: int = 40) -> str:
    shown = printable(text)
    return shown if len(shown) <= most else "…" + shown[1 - most :]


def draw_series(ax: Axes, index: int, name: object, xs: Any, ys: Any, marked: bool = False) -> Line2D:
    """Markers are hollow, so that one does not hide another. Unless `marked`, a long line has only a few, staggered."""
    every = 1 if marked else len(xs) // _MOST_MARKS + 1
    (line,) = ax.plot(
        xs,
        ys,
        color=_COLOURS[index % len(_COLOURS)],
        linestyle=_DASHES[index % len(_DASHES)],
        linewidth=1.1,
        marker=_MARKERS[index % len(_MARKERS)],
        markersize=5,
        markerfacecolor="none",
        markeredgewidth=0.9,
        markevery=(index * 2 % every, every),
        gid=label(name),  # a label that starts with an underscore would be left out of legends
    )
    return line


def set_quantity(axis: Axis, key: str, values: Sequence[Any]) -> None:
    """Title the axis in words, and give its numbers in a unit that suits them."""
    quantity = quantity_of(key, values)
    axis.set_label_text(label(quantity.title, 60))
    if all(isinstance(value, int | float) for value in values):
        axis.set_major_formatter(lambda value, _: f"{value * quantity.scale:.6g}")


def log_axis(ax: Axes, which: str) -> None:
    """With plain numbers at 1, 2 and 5. Call it before `set_quantity`."""
    ax.set(**{f"{which}scale": "log"})
    axis, (low, high) = getattr(ax, f"{which}axis"), getattr(ax.dataLim, f"interval{which}")
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axis.set_minor_formatter(NullFormatter())


def plot_lines(
    ax: Axes, rows: Sequence[Row], x: str, y: str, series: str = "solver", legend: bool = True, marked: bool = False
) -> None:
    """One line for each value of `series`, with a band where the rows hold `y_interval`.

    `marked` is for a setting's few values. An axis whose values span a wide range is then logarithmic.
    """
    names, lines = list(dict.fromkeys(row[series] for row in rows)), []
    drawn = [row for row in rows if row.get(y) is not None]
    xs, ys = [row[x] for row in drawn], [row[y] for row in drawn]
    is_numeric = all(isinstance(value, int | float) for value in xs)
    for index, name in enumerate(names):
        points = sorted((row for row in drawn if row[series] == name), key=lambda row: row[x] if is_numeric else 0)
        own_xs = [row[x] for row in points]
        lines.append(draw_series(ax, index, name, own_xs, [row[y] for row in points], marked))
        if points and all(row.get(f"{y}_interval") for row in points):
            lows, highs = zip(*(row[f"{y}_interval"] for row in points), strict=True)
            ax.fill_between(own_xs, lows, highs, color=lines[-1].get_color(), alpha=0.15, linewidth=0)
    if marked and is_numeric and xs:
        if 0 < 8 * min(xs) <= max(xs) and np.median(sorted(set(xs))) < 0.45 * max(xs):
            log_axis(ax, "x")
        if len(set(xs)) <= _MOST_MARKS - 4:
            ax.set_xticks(sorted(set(xs)))
        if y not in ("gap", "missed") and 0 < 6 * min(ys) < max(ys):
            log_axis(ax, "y")
    set_quantity(ax.xaxis, x, xs)
    set_quantity(ax.yaxis, y, ys)
    if legend:
        ax.legend(lines, map(label, names), fontsize=8, loc="upper left", bbox_to_anchor=(1, 1), handlelength=3)


def percent_axis(ax: Axes) -> None:
    """Call it after plotting: the axis is logarithmic only where the data span enough of that scale's ticks."""
    low, high = ax.dataLim.intervaly
    if sum(low <= tick <= high for tick in _LOGARITHMIC_TICKS) >= 3:
        ax.set_yscale("symlog", linthresh=0.01)
        ax.autoscale_view()  # or it keeps the margins of the linear scale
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
    ax.set_xlabel(f"% above {summary[0]['gap_from']}", loc="right")


def plot_front(ax: Axes, points: Sequence[tuple[float, float]], names: Sequence[str]) -> None:
    """(latency, energy) points, with a line through those that nothing beats."""
    ax.plot(*zip(*(points[at] for at in undominated(points)), strict=True), color=ORANGE)
    ax.plot(*zip(*points, strict=True), "o", color=BLUE)
    ax.margins(0.1)
    set_quantity(ax.xaxis, "latency_s", [latency_s for latency_s, _ in points])
    set_quantity(ax.yaxis, "energy_j", [energy_j for _, energy_j in points])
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
