"""Solvers side by side on the same streams."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mec_rllib.compiled import core_count, threaded_map
from mec_rllib.errors import InputError, unknown
from mec_rllib.evaluation.comparison import Comparison, Row, compare, missed_cell, percent
from mec_rllib.output import cell_text
from mec_rllib.solvers import Solver
from mec_rllib.systems import MAX_DRAWS
from mec_rllib.systems.streams import Stream, StreamResult, Workload, overload_warning

USUAL_STREAMS = 10
SHARES = np.concatenate([np.linspace(0, 0.99, 100), [0.995, 0.999, 1]])  # of the applications, for a distribution
_MEANS = ("latency_p95_s", "latency_p99_s", "decision_s")  # besides those of every comparison
_STRETCHES, _MOST_LATENCIES_KEPT = 60, 10_000


@dataclass
class StreamComparison(Comparison):
    """`rows` has one entry for each stream and solver. Every figure in `summary` is a mean over the streams."""

    quantiles_s: dict[str, np.ndarray] = field(default_factory=dict)  # each solver's latencies at SHARES
    loads: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)  # `in_progress`, in the first stream
    deadline_s: float | None = None

    def cells(self, row: Row) -> dict[str, str]:
        busiest, share = max(row["utilisation"].items(), key=lambda item: item[1])
        return (
            {"places": "early" if row["early"] else "late"}
            | {key: cell_text(row[key]) for key in ("cost", "latency_s", "latency_p95_s", "latency_p99_s", "energy_j")}
            | missed_cell(row)
            | {f"vs {cell_text(row['baseline'])}": percent(row["difference"], row["difference_interval"])}
            | {
                "busiest": f"{cell_text(busiest.partition(': ')[0])} {share:.0%}"
                + " (overloaded)" * bool(row["overloaded"])
            }
            | {"µs a task": f"{1e6 * row['decision_s']:.3g}"}
        )

    def caption(self) -> str:
        count, first = self.summary[0]["problems"], self.rows[0]
        streams = f"{count} streams" if count > 1 else "one stream"
        intervals = " Brackets are paired 95% bootstrap intervals." if count > 1 else ""
        return f"Means over {streams} of {first['applications']} applications on {first['scenario']}.{intervals}"


class _Measured(NamedTuple):
    """A result is too large to keep for every stream and solver."""

    row: Row
    latencies_s: np.ndarray
    load: tuple[np.ndarray, np.ndarray] | None


def drawn_stream(workload: Workload, seed: int, draw: int) -> Stream:
    return workload.draw(np.random.default_rng([seed, draw]))


def stream_count(workload: Workload, draws: int | None) -> int:
    if draws is not None and not 1 <= draws <= MAX_DRAWS:
        raise InputError(f"draws must be from 1 to the limit of {MAX_DRAWS:,}")
    return (draws or USUAL_STREAMS) if workload.is_random else 1


def compare_on_streams(
    workload: Workload,
    solvers: Mapping[str, Sequence[Solver]],
    count: int,
    seed: int,
    baseline: str | None,
    advance: Callable[[], object],
    **setting: Any,
) -> StreamComparison:
    baseline = baseline or ("greedy" if "greedy" in solvers else next(iter(solvers)))
    if baseline not in solvers:
        raise unknown("baseline", baseline, solvers)
    measured: dict[tuple[str, str], list[_Measured]] = {}
    for first in range(0, count, core_count()):
        streams = [
            (draw, drawn_stream(workload, seed, draw)) for draw in range(first, min(first + core_count(), count))
        ]
        for label, solver in ((label, solver) for label, runs in solvers.items() for solver in runs):
            measure = partial(_measured, label, solver, advance)
            # A user's function may keep state, and holds the GIL anyway.
            own = list(map(measure, streams)) if solver.is_users else threaded_map(measure, streams)
            measured.setdefault((label, solver.name), []).extend(own)
    plain = compare([one.row for own in measured.values() for one in own], baseline, **setting)
    comparison = StreamComparison(plain.rows, plain.summary, plain.varied)
    comparison.deadline_s = streams[0][1].scenario.deadline
    for summary in comparison.summary:
        own = [one for (label, _), runs in measured.items() if label == summary["solver"] for one in runs]
        summary |= _stream_means([one.row for one in own])
        comparison.quantiles_s[summary["solver"]] = np.quantile(
            np.concatenate([one.latencies_s for one in own]), SHARES
        )
        comparison.loads[summary["solver"]] = next(one.load for one in own if one.load)
    _warn_of_overload(comparison.summary, setting)
    return comparison


def _measured(label: str, solver: Solver, advance: Callable[[], object], drawn: tuple[int, Stream]) -> _Measured:
    draw, stream = drawn
    result = solver.run(stream)
    row = {"draw": draw, **result.summary(), "solver": label, "run": solver.name}
    row["solve_s"] = result.decision_s * result.task_count / len(result.times_s)  # for each application
    if stream.scenario.deadline is not None:
        row["missed"] = result.failures
    advance()
    latencies_s = result.latencies_s[:: len(result.times_s) // _MOST_LATENCIES_KEPT + 1].copy()
    return _Measured(row, latencies_s, in_progress(result) if draw == 0 else None)


def _stream_means(rows: list[Row]) -> Row:
    names = dict.fromkeys(name for row in rows for name in row["utilisation"])
    return {key: float(np.mean([row[key] for row in rows])) for key in _MEANS} | {
        "early": rows[0]["early"],
        "applications": rows[0]["applications"],
        "overloaded": next((row["overloaded"] for row in rows if row["overloaded"]), None),
        "utilisation": {name: sum(row["utilisation"].get(name, 0) for row in rows) / len(rows) for name in names},
    }


def _warn_of_overload(summary: list[Row], setting: Mapping[str, Any]) -> None:
    at = "".join(f" at {key}={cell_text(value)}" for key, value in setting.items())
    for row in summary:
        if row["overloaded"]:
            logging.getLogger("mec_rllib").warning("%s", overload_warning(row["solver"] + at, row["overloaded"]))


def in_progress(result: StreamResult) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each stretch of time, and the mean number of applications in progress during it."""
    starts_s = result.times_s - result.times_s[0]
    ends_s = np.sort(starts_s + result.latencies_s)
    edges_s = np.linspace(0, ends_s[-1] or 1, _STRETCHES + 1)
    spent_s = _time_since(starts_s, edges_s) - _time_since(ends_s, edges_s)
    return result.times_s[0] + (edges_s[1:] + edges_s[:-1]) / 2, np.diff(spent_s) / np.diff(edges_s)


def _time_since(times_s: np.ndarray, instants_s: np.ndarray) -> np.ndarray:
    """At each instant, added up over the sorted times that have passed."""
    passed = np.searchsorted(times_s, instants_s)
    return passed * instants_s - np.append(0, times_s.cumsum())[passed]
