"""A comparison as files: CSV, a LaTeX table and figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mec_rllib.evaluation.comparison import Comparison, Row
from mec_rllib.evaluation.figures import figure, plot_comparison
from mec_rllib.evaluation.stream_figures import plot_latencies, plot_load
from mec_rllib.evaluation.streams import StreamComparison
from mec_rllib.output import cell_text, columns_of, write_csv, write_file

_LATEX_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "φ": r"$\phi$", "µ": r"$\mu$", "→": r"$\to$", "α": r"$\alpha$"}
    | {
        mark: f"\\text{name}{{}}"
        for mark, name in zip(
            "\\~^<>|", ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar"), strict=True
        )
    }
)


def write_latex(path: Path, rows: Sequence[Mapping[str, object]], caption: str) -> None:
    columns = columns_of(rows)
    cells: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    head, *body = (" & ".join(cell_text(cell).translate(_LATEX_ESCAPES) for cell in line) + r" \\" for line in cells)
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{caption.translate(_LATEX_ESCAPES)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}\hline",
        head + r" \hline",
        *body,
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
        "",
    ]
    write_file(path, "\n".join(lines))


def with_split_intervals(row: Row) -> Row:
    """For CSV: each interval as two columns, and a mapping as one for each of its keys."""
    flat = {}
    for key, value in row.items():
        if key.endswith("_interval"):
            name = key.removesuffix("_interval")
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif isinstance(value, dict):
            flat |= {f"{key}: {name}": inner for name, inner in value.items()}
        else:
            flat[key] = value
    return flat


def save_comparison(comparison: Comparison, folder: Path) -> None:
    write_csv(folder / "results.csv", list(map(with_split_intervals, comparison.rows)))
    write_csv(folder / "summary.csv", list(map(with_split_intervals, comparison.summary)))
    write_latex(folder / "table.tex", comparison.table(), comparison.caption())
    with figure(folder / "comparison.png", folder / "comparison.pdf", size=(11, 4)) as canvas:
        plot_comparison(canvas, comparison)
    if isinstance(comparison, StreamComparison) and not comparison.varied:
        with figure(folder / "latency.png", folder / "latency.pdf") as canvas:
            plot_latencies(canvas.subplots(), comparison.quantiles_s, comparison.deadline_s)
        with figure(folder / "load.png", folder / "load.pdf") as canvas:
            plot_load(canvas.subplots(), comparison.loads)
