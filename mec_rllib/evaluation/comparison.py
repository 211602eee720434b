"""Solvers side by side on the same problems."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mec_rllib.errors import unknown
from mec_rllib.evaluation.intervals import band, relative_difference
from mec_rllib.output import cell_text, columns_of
from mec_rllib.solvers import Solver
from mec_rllib.systems import Problem, Result
from mec_rllib.systems.result import PROOFS

MEASURES = ("cost", "latency_s", "energy_j", "failures", "solve_s")
BEST_FOUND, BEST_SOLVER = "the best plan found", "each stream's best solver"
_RANKED_COLUMNS = {
    **{key: key for key in ("cost", "latency_s", "latency_p95_s", "latency_p99_s", "energy_j", "failures", "missed")},
    "ms": "solve_s",
    "µs a task": "decision_s",
}
FOLDER = "folder"  # the key of a row's folder, where several are compared
Row = dict[str, Any]


@dataclass
class Comparison:
    """`rows` has one entry for each problem and solver, and `summary` one for each solver."""

    rows: list[Row] = field(default_factory=list)
    summary: list[Row] = field(default_factory=list)
    varied: str | None = None

    def __getitem__(self, solver: str) -> Row:
        return {row["solver"]: row for row in self.summary}[solver]

    def __add__(self, other: Comparison) -> Comparison:
        """Of the other's kind, so that a sum may start from an empty one."""
        return replace(
            other, rows=self.rows + other.rows, summary=self.summary + other.summary, varied=self.varied or other.varied
        )

    @property
    def setting_keys(self) -> list[str]:
        """What tells one solver's rows apart."""
        return [key for key in dict.fromkeys([FOLDER, self.varied]) if key and key in self.summary[0]]

    def best_rows(self, column: str) -> set[int]:
        """Those of the table that are least in that column, at each setting. None if less is not better there."""
        key = _RANKED_COLUMNS.get(column)
        groups: dict[str, list[int]] = {}
        for at, row in enumerate(self.summary):
            if key in row:
                groups.setdefault(repr([row[one] for one in self.setting_keys]), []).append(at)
        best = set()
        for group in groups.values():
            values = {at: self.summary[at][str(key)] for at in group}
            if len(set(values.values())) > 1:
                best |= {at for at in group if values[at] <= min(values.values()) + 1e-12 * abs(values[at])}
        return best

    def table(self) -> list[dict[str, str]]:
        """The summary as text, for people."""
        return [
            {key: cell_text(row[key]) for key in self.setting_keys}
            | {"solver": cell_text(row["solver"]) + (f" ({row['runs']} runs)" if row["runs"] > 1 else "")}
            | self.cells(row)
            for row in self.summary
        ]

    def cells(self, row: Row) -> dict[str, str]:
        one_reference = len({row["gap_from"] for row in self.summary}) == 1
        return (
            {key: cell_text(row[key]) for key in ("cost", "latency_s", "energy_j", "failures")}
            | missed_cell(row)
            | {"gap": percent(row["gap"], row["gap_interval"])}
            | ({} if one_reference else {"gap from": row["gap_from"]})
            | ({"gain ratio": f"{row['gain_ratio']:.4f}"} if "gain_ratio" in row else {})
            | {f"vs {cell_text(row['baseline'])}": percent(row["difference"], row["difference_interval"])}
            | {"ms": f"{1e3 * row['solve_s']:.3g}"}
        )

    def caption(self) -> str:
        references = " or ".join(dict.fromkeys(row["gap_from"] for row in self.summary))
        count = " or ".join(dict.fromkeys(str(row["problems"]) for row in self.summary))
        where = f" on {self.rows[0]['scenario']}" if self.rows and "scenario" in self.rows[0] else ""
        return (
            f"Means over {count} {'problem' if count == '1' else 'problems'}{where}. Gaps are from {references}. "
            "Brackets are paired 95% bootstrap intervals."
        )

    def __str__(self) -> str:
        table = self.table()
        lines = [columns := columns_of(table), *([row.get(column, "") for column in columns] for row in table)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join([*("  ".join(map(str.ljust, line, widths, strict=True)) for line in lines), self.caption()])


def missed_cell(row: Row) -> dict[str, str]:
    return {"missed": f"{row['missed']:.1%}"} if "missed" in row else {}


def percent(share: float | None, interval: Sequence[float] | None = None) -> str:
    if share is None:
        return ""
    return f"{100 * share:+.2f}%" + (
        f" [{100 * interval[0]:+.2f}, {100 * interval[1]:+.2f}]" if interval and any(interval) else ""
    )


def run_solvers(
    problems: Sequence[Problem],
    solvers: Mapping[str, Sequence[Solver]],
    seed: int = 0,
    advance: Callable[[], Any] = lambda: None,
) -> list[Row]:
    """A label with several solvers pools them, as runs of one method."""
    rows = []
    for label, runs in solvers.items():
        for solver in runs:
            draws: Counter[int] = Counter()
            if solver.is_users:
                next(solver.solve(problems[:1], seed))
            for result in solver.solve(problems, seed):
                graph = result.problem.graph
                names = {"graph": graph.name, "draw": draws[id(graph)], "solver": label, "run": solver.name}
                rows.append(names | _measures(result) | ({"additions": solver.additions} if solver.additions else {}))
                draws[id(graph)] += 1
                advance()
    return rows


def _measures(result: Result) -> Row:
    row = {key: getattr(result, key) for key in (*MEASURES, "proven")} | {"scenario": result.problem.scenario.name}
    if result.missed is not None:
        row["missed"] = int(result.missed)
    if result.problem.reading is not None:
        row["reading"] = result.problem.reading
    return row


def by_solver(rows: Iterable[Row], key: str) -> dict[str, np.ndarray]:
    """Each solver's values, as (runs, problems)."""
    runs: dict[str, dict[str, list]] = {}
    for row in rows:
        runs.setdefault(row["solver"], {}).setdefault(row["run"], []).append(row[key])
    return {label: np.array(list(values.values())) for label, values in runs.items()}


def compare(
    rows: list[Row],
    baseline: str | None = None,
    gain_ratio: bool = False,
    intervals: bool = True,
    **setting: Any,
) -> Comparison:
    """Summarise `run_solvers`' rows. `setting` is the varied key and its value, and the folder, if any."""
    values = {key: by_solver(rows, key) for key in (*MEASURES, "missed") if all(key in row for row in rows)}
    costs = values["cost"]
    baseline = baseline or ("heft" if "heft" in costs else next(iter(costs)))
    if baseline not in costs:
        raise unknown("baseline", baseline, costs)
    reference, gap_from = _reference(rows, costs, values["failures"])
    additions = {row["solver"]: row["additions"] for row in rows if "additions" in row}
    groupings = _groupings(rows[: len(reference)])
    banded = [key for key in values if key not in ("failures", "solve_s")] if setting and intervals else []
    summary = []
    for label, cost in costs.items():
        gap, gap_interval = relative_difference(cost, reference[None], intervals, groupings)
        difference, interval = (
            (0.0, None) if label == baseline else relative_difference(cost, costs[baseline], intervals, groupings)
        )
        summary.append(
            setting
            | {"solver": label, "runs": len(cost), "problems": len(reference)}
            | {key: float(values[key][label].mean()) for key in values}
            | {f"{key}_interval": band(values[key][label], groupings) for key in banded}
            | {"gap": gap, "gap_interval": gap_interval, "gap_from": gap_from}
            | (
                {"gain_ratio": float(np.divide(reference, cost, out=np.ones_like(cost), where=cost > 0).mean())}
                if gain_ratio
                else {}
            )
            | {"baseline": baseline, "difference": difference, "difference_interval": interval}
            | ({"additions": additions[label]} if label in additions else {})
        )
    references = np.resize(reference, len(rows)).tolist()  # each run lists the problems in the same order
    detailed = [
        setting | row | {"gap": (row["cost"] - best) / abs(best) if best else None, "gap_from": gap_from}
        for row, best in zip(rows, references, strict=True)
    ]
    return Comparison(detailed, summary, next(iter(setting), None))


def _groupings(one_run: list[Row]) -> list[np.ndarray] | None:
    """A trace's reading is one observation, however many draws and graphs meet it."""
    if "reading" not in one_run[0]:
        return None
    graphs = np.cumsum([row["draw"] == 0 for row in one_run])
    return [graphs, np.array([row["reading"] for row in one_run])]


def _reference(
    rows: list[Row], costs: dict[str, np.ndarray], failures: dict[str, np.ndarray]
) -> tuple[np.ndarray, str]:
    every_cost, every_failure = np.vstack(list(costs.values())), np.vstack(list(failures.values()))
    if "applications" in rows[0]:  # a stream's cost has its missed deadlines in it
        return every_cost.min(0), BEST_SOLVER
    exact = [row for row in rows if row["run"] == "exact"]
    if exact and all(row["proven"] for row in exact):
        return costs[exact[0]["solver"]][0], PROOFS[exact[0]["proven"]].optimum
    return np.where(every_failure == every_failure.min(0), every_cost, np.inf).min(0), BEST_FOUND
