"""A comparison as files: CSV, a LaTeX table and figures."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from mec_rllib.evaluation.comparison import Comparison, Row
from mec_rllib.evaluation.comparison_figures import save_figures
from mec_rllib.evaluation.wording import heading, quantity_of
from mec_rllib.output import cell_text, columns_of, printable, write_csv, write_file

_MOST_IN_A_COLUMN, _HEADING_WIDTH = 5, 14
_MINUS = re.compile(r"(?<![\w.])-(?=\d)")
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


def write_latex(
    path: Path,
    rows: Sequence[Mapping[str, object]],
    caption: str,
    best_rows: Callable[[str], set[int]] = lambda _: set(),
) -> None:
    """`best_rows` says which of a column's cells are bold."""
    columns = columns_of(rows)
    bold = {column: best_rows(column) for column in columns}
    body = [[_cell(row.get(column), at in bold[column]) for column in columns] for at, row in enumerate(rows)]
    is_text = [any(cell[:1].isalpha() for cell in cells) for cells in zip(*body, strict=True)]
    kind = "table*" if len(columns) > _MOST_IN_A_COLUMN else "table"
    lines = [
        rf"\begin{{{kind}}}\centering\footnotesize\setlength{{\tabcolsep}}{{4pt}}",
        rf"\caption{{{caption.translate(_LATEX_ESCAPES)}}}",
        rf"\begin{{tabular}}{{{''.join('l' if text else 'r' for text in is_text)}}}\hline",
        " & ".join(map(_heading, columns, is_text, strict=True)) + r" \\ \hline",
        *(" & ".join(cells) + r" \\" for cells in body),
        r"\hline",
        r"\end{tabular}",
        rf"\end{{{kind}}}",
        "",
    ]
    write_file(path, "\n".join(lines))


def _cell(value: object, is_bold: bool) -> str:
    text = _MINUS.sub("$-$", cell_text(value).translate(_LATEX_ESCAPES))
    return rf"\textbf{{{text}}}" if is_bold else text


def _heading(column: str, is_text: bool) -> str:
    """A long one takes several lines, or its column would be far wider than its numbers."""
    wrapped = textwrap.wrap(printable(heading(column)), _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    lines = [line.translate(_LATEX_ESCAPES) for line in wrapped]
    return "".join(lines) if len(lines) < 2 else rf"\shortstack[{'l' if is_text else 'r'}]{{" + r"\\".join(lines) + "}"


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
    write_latex(folder / "table.tex", _for_print(comparison), comparison.caption(), comparison.best_rows)
    save_figures(comparison, folder)


def _for_print(comparison: Comparison) -> list[dict[str, str]]:
    """The varied setting is in a unit that suits it."""
    table, key = (
        [{name: row[name] for name in row if name != "busiest"} for row in comparison.table()],
        comparison.varied,
    )
    values = [row[key] for row in comparison.summary] if key else []
    if not key or not all(type(value) in (int, float) for value in values):
        return table
    title, scale = quantity_of(key, values)
    return [
        {title if name == key else name: f"{value * scale:.6g}" if name == key else cell for name, cell in row.items()}
        for row, value in zip(table, values, strict=True)
    ]
