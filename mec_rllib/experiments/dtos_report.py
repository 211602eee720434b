"""DTOS's figures and claims, from its runs' rows."""

from itertools import pairwise
from typing import Any

from mec_rllib.evaluation.comparison import Comparison, Row, compare, percent
from mec_rllib.evaluation.figures import plot_gaps, plot_lines
from mec_rllib.experiments.dtos_runs import DRAWS, LEARNERS, Cases, experiments
from mec_rllib.experiments.report import UNCLEAR, Report
from mec_rllib.experiments.study import Study, among, tagged, versus, where

_RIVALS = ("local", "edge", "random", "ddqn")
_PAPER_MARGINS = {10: 0.139, 20: 0.271, 30: 0.119}
_NEAR_OPTIMAL = 0.98


def write(study: Study, rows: list[Row]) -> Report:
    method = (
        f"{study.method()} dtos-paper has none of them. Each case is measured on {DRAWS} fresh draws of the rates. "
        "A policy's plan is the best of its networks' own decisions. DDQN is trained for each service, but once for "
        "all the other data sizes and once for the complexities. Networks A to C stand in for the paper's."
    )
    report, cases = Report(study.out, "DTOS, reproduced", method), experiments(study.quick)
    _alpha(report, rows, cases["alpha"])
    _learning_rates(report, study, rows, cases["learning rate"])
    _convergence(report, study, cases["network"])
    _rivals(report, rows, cases, "network", "networks", "The algorithms on each network (Figure 7)")
    _rivals(report, rows, cases, "mean data size (MB)", "data-sizes", "Data sizes (Figure 8)")
    _rivals(report, rows, cases, "cycles per kbit", "complexity", "Computational complexity (Figure 9)")
    _rivals(report, rows, cases, "devices", "devices", "Network sizes (Table 2)")
    for learner in LEARNERS:
        for count, case in cases["devices"].items():
            row = versus(where(rows, case=case), learner, "ddqn")
            claim = f"With {count} devices DTOS costs {_PAPER_MARGINS[count]:.1%} less than DDQN ({learner})"
            reached = (row["difference_interval"] or [row["difference"]])[0] <= -_PAPER_MARGINS[count]
            report.claim(claim, percent(row["difference"], row["difference_interval"]), reached)
    report.write()
    return report


def _along(rows: list[Row], key: str, cases: Cases, baseline: str) -> Comparison:
    return sum(
        (
            compare(where(rows, case=case), baseline, gain_ratio=True, intervals=True, **{key: value})
            for value, case in cases.items()
        ),
        Comparison(),
    )


def _alpha(report: Report, rows: list[Row], cases: Cases) -> None:
    comparison = _along(among(rows, (*LEARNERS, "exact")), "alpha", cases, "exact")
    title = "The weight of delay (Figure 4)"
    with report.section(
        "alpha", title, comparison.caption(), comparison.summary, comparison.table(), (9, 3.4)
    ) as canvas:
        for ax, measure in zip(canvas.subplots(1, 2), ("latency_s", "energy_j"), strict=True):
            plot_lines(ax, comparison.summary, "alpha", measure, legend=measure == "energy_j", marked=True)
    for learner in LEARNERS:
        own = where(comparison.summary, solver=learner)
        traded = all(a["latency_s"] > b["latency_s"] and a["energy_j"] < b["energy_j"] for a, b in pairwise(own))
        ends = (("latency_s", "s"), ("energy_j", "J"))
        measured = ", ".join(f"{own[0][key]:.1f} to {own[-1][key]:.1f} {unit}" for key, unit in ends)
        report.claim(f"Each rise in α lowers delay and raises energy ({learner})", measured, traded)


def _curves(
    report: Report, study: Study, cases: Cases, key: str, name: str, title: str
) -> dict[str, dict[Any, list[Row]]]:
    """Gain ratio during training, by learner and then by the experiment's value."""
    curves = {}
    for learner, config, changes in (("dtos", study.config, study.overrides), ("dtos-paper", "dtos-paper", {})):
        rounds = study.configured(config, changes).settings["learner"]["rounds"]
        curves[learner] = {
            value: tagged(
                study.curve(f"{learner}/{case}", "gain_ratio", "rounds", rounds), solver=learner, **{key: value}
            )
            for value, case in cases.items()
        }
    table = [
        {
            "learner": learner,
            key: value,
            "final gain ratio": curve[-1]["gain_ratio"],
            "rounds to settle": _settled(curve),
        }
        for learner, own in curves.items()
        for value, curve in own.items()
    ]
    data = [point for own in curves.values() for curve in own.values() for point in curve]
    text = (
        "The optimum's cost over the policy's, on fresh rates. A run has settled once it stays within 0.01 of its end."
    )
    with report.section(name, title, text, data, table, (10, 3.4)) as canvas:
        for ax, learner in zip(canvas.subplots(1, 2, sharey=True), LEARNERS, strict=True):
            plot_lines(ax, where(data, solver=learner), "rounds", "gain_ratio", key, legend=learner == LEARNERS[-1])
            ax.set_title(learner)
    return curves


def _settled(curve: list[Row]) -> int:
    away = [at for at, point in enumerate(curve) if abs(point["gain_ratio"] - curve[-1]["gain_ratio"]) > 0.01]
    return curve[away[-1] + 1 if away else 0]["rounds"]


def _learning_rates(report: Report, study: Study, rows: list[Row], cases: Cases) -> None:
    by_learner = _curves(report, study, cases, "learning rate", "learning-rates", "Learning rates (Figure 5)")
    for learner, curves in by_learner.items():
        own = where(rows, solver=learner)
        by_rate = [row for rate, case in cases.items() for row in tagged(where(own, case=case), solver=str(rate))]
        report.claim_lower(
            f"0.01 is the best learning rate ({learner})",
            {f"cost against {rate:g}": versus(by_rate, "0.01", str(rate)) for rate in cases if rate != 0.01},
        )
        early = [point for point in curves[0.01] if point["rounds"] <= 3000][-1]
        measured = f"{early['gain_ratio']:.3f} after {early['rounds']} rounds"
        report.claim(
            f"The gain ratio nears 1 (at least {_NEAR_OPTIMAL}) in 3000 rounds ({learner})",
            measured,
            early["gain_ratio"] >= _NEAR_OPTIMAL,
        )


def _convergence(report: Report, study: Study, cases: Cases) -> None:
    for learner, curves in _curves(report, study, cases, "network", "convergence", "Convergence (Figure 6)").items():
        rounds = {network: _settled(curve) for network, curve in curves.items()}
        slowest = all(rounds["C"] > count for network, count in rounds.items() if network != "C")
        measured = "rounds to settle: " + ", ".join(f"{network} {count}" for network, count in rounds.items())
        converged = all(curve[-1]["gain_ratio"] >= _NEAR_OPTIMAL for curve in curves.values())
        report.claim(
            f"The most tangled network, C, converges last ({learner})",
            measured if converged else f"{measured}, but not all near the optimum",
            slowest if converged else UNCLEAR,
        )


def _rivals(report: Report, rows: list[Row], cases: dict[str, Cases], key: str, name: str, title: str) -> None:
    comparison = _along(rows, key, cases[key], "ddqn")
    as_bars = key in ("network", "devices")
    with report.section(
        name, title, comparison.caption(), comparison.summary, comparison.table(), (11 if as_bars else 8, 3.6)
    ) as canvas:
        if as_bars:
            for ax, value in zip(canvas.subplots(1, len(cases[key]), squeeze=False)[0], cases[key], strict=True):
                plot_gaps(ax, where(comparison.summary, **{key: value}))
                ax.set_title(f"{key}: {value}")
        else:
            plot_lines(canvas.subplots(), comparison.summary, key, "cost", marked=True)
    for learner in LEARNERS:
        report.claim_lower(
            f"DTOS costs less than local, edge, random and DDQN in {title.rpartition('(')[2][:-1]} ({learner})",
            {
                f"against {rival} at {value}": versus(where(rows, case=case), learner, rival)
                for value, case in cases[key].items()
                for rival in _RIVALS
            },
        )
