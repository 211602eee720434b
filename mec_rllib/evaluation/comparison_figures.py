"""A comparison's charts: an overview for the screen, and a figure for each measure that fits a paper's column."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mec_rllib.evaluation.comparison import FOLDER, Comparison
from mec_rllib.evaluation.figures import COLUMN_IN, figure, label, plot_front, plot_gaps, plot_lines
from mec_rllib.evaluation.stream_figures import plot_latencies, plot_load
from mec_rllib.evaluation.streams import StreamComparison

_MEASURES = {"cost": "cost", "latency": "latency_s", "energy": "energy_j", "missed": "missed"}
_PANEL_HEIGHT_IN, _LEGEND_ROW_IN = 2.3, 0.16
Chart = Callable[[Axes], object]


def save_figures(comparison: Comparison, folder: Path) -> None:
    charts = _charts(comparison)
    for name, chart in charts.items():
        _save([chart], 1, folder / f"{name}.pdf", folder / f"{name}.png")
    _save(list(charts.values()), 1, folder / "comparison.pdf")
    _save(list(charts.values()), len(charts), folder / "comparison.png")


def _save(charts: list[Chart], columns: int, *paths: Path) -> None:
    """The charts share one legend, above them."""
    rows = len(charts) // columns
    with figure(*paths, size=(COLUMN_IN * columns, _PANEL_HEIGHT_IN * rows), for_print=True) as canvas:
        lines: dict[str, Line2D] = {}
        for ax, chart in zip(canvas.subplots(rows, columns, squeeze=False).flat, charts, strict=True):
            chart(ax)
            lines |= {line.get_gid(): line for line in ax.lines if line.get_gid()}
        if lines:
            across = min(len(lines), max(columns * 54 // (max(map(len, lines)) + 8), 1))
            canvas.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=across, columnspacing=1)
            canvas.set_figheight(canvas.get_figheight() + _LEGEND_ROW_IN * -(-len(lines) // across))


def _charts(comparison: Comparison) -> dict[str, Chart]:
    summary, varied = comparison.summary, comparison.varied
    if varied:
        if varied != FOLDER and FOLDER in summary[0]:
            summary = [row | {"solver": f"{row['solver']}, {row[FOLDER]}"} for row in summary]
        if not all(isinstance(row[varied], int | float) for row in summary):
            summary = [row | {varied: label(row[varied], 18)} for row in summary]
        return {
            name: partial(plot_lines, rows=summary, x=varied, y=key, legend=False, marked=True)
            for name, key in _MEASURES.items()
            if any(key in row for row in summary)
        }
    points, names = [(row["latency_s"], row["energy_j"]) for row in summary], [row["solver"] for row in summary]
    charts: dict[str, Chart] = {
        "gaps": partial(plot_gaps, summary=summary),
        "trade-off": partial(plot_front, points=points, names=names),
    }
    if isinstance(comparison, StreamComparison):
        charts["latency"] = partial(
            plot_latencies, quantiles_s=comparison.quantiles_s, deadline_s=comparison.deadline_s
        )
        charts["load"] = partial(plot_load, loads=comparison.loads)
    return charts
