"""The figures and claims for a device with a wrong belief."""

import numpy as np

from mec_rllib.evaluation.comparison import Comparison, Row, compare, percent
from mec_rllib.evaluation.figures import episodes_axis, percent_axis, plot_gaps, plot_lines
from mec_rllib.experiments import hidden_runs as runs
from mec_rllib.experiments.hidden_runs import FEW_EPISODES, META, POOLED
from mec_rllib.experiments.report import Report
from mec_rllib.experiments.study import Study, among, tagged, versus, where


def write(report: Report, study: Study, rows: list[Row]) -> None:
    inside, budgets = _weighed_alike(rows, list(runs.unseen_devices(study.quick))), runs.budgets(study.quick)
    _curves(report, inside, budgets)
    _outside(report, rows, list(runs.outside_devices(study.quick)), (0, FEW_EPISODES, budgets[-1]))
    if study.ablations:
        _ablations(report, inside, budgets[-1])


def _weighed_alike(rows: list[Row], devices: list[str]) -> list[Row]:
    """Costs over their device's mean optimum, so that a gap is the mean of the devices' gaps."""
    scaled = []
    for device in devices:
        own = where(rows, device=device)
        optimum = np.mean([row["cost"] for row in where(own, solver="exact")])
        scaled += [row | {"cost": row["cost"] / optimum} for row in own]
    return scaled


def _along(rows: list[Row], budgets: tuple[int, ...]) -> list[Row]:
    shown = among(rows, (META, POOLED, "exact"))
    curves = sum((compare(where(shown, episodes=one), "exact", episodes=one) for one in budgets), Comparison())
    return among(curves.summary, (META, POOLED))


def _gaps_by_budget(summary: list[Row]) -> list[Row]:
    return [
        {"policy": solver}
        | {
            f"{row['episodes']} episodes": percent(row["gap"], row["gap_interval"])
            for row in where(summary, solver=solver)
        }
        for solver in (META, POOLED)
    ]


def _at(rows: list[Row], solver: str, episodes: int) -> list[Row]:
    return tagged(where(rows, solver=solver, episodes=episodes), solver=f"{solver}, {episodes} episodes")


def _curves(report: Report, rows: list[Row], budgets: tuple[int, ...]) -> None:
    summary = _along(rows, budgets)
    text = (
        "Each policy believes in device-edge, and learns a device's true links, CPU and φ from its rewards alone. "
        "The mean gap from the true rank-order optimum, over unseen devices and graphs. The control has no inner "
        "loop, and fine-tunes its weights at a rate that was chosen on other devices."
    )
    with report.section(
        "hidden", "Adapting to hidden settings", text, summary, _gaps_by_budget(summary), (8, 3.6)
    ) as canvas:
        ax = canvas.subplots()
        plot_lines(ax, summary, "episodes", "gap", marked=True)
        percent_axis(ax)
        episodes_axis(ax)
    few, most = _at(rows, META, FEW_EPISODES), _at(rows, META, budgets[-1])

    def against(own: list[Row], other: list[Row]) -> Row:
        return versus(own + other, own[0]["solver"], other[0]["solver"])

    report.claim_lower(
        f"With hidden settings, {FEW_EPISODES} episodes after meta-training beat as many or more after pooled training",
        {f"against {one}": against(few, _at(rows, POOLED, one)) for one in budgets[:-1] if one >= FEW_EPISODES},
    )
    report.claim_lower(
        "With hidden settings, more episodes keep helping",
        {f"cost after {budgets[-1]} against {FEW_EPISODES}": against(most, few)},
    )


def _outside(report: Report, rows: list[Row], devices: list[str], budgets: tuple[int, ...]) -> None:
    summaries = {device: _along(where(rows, device=device), budgets) for device in devices}
    table = [{"device": device} | row for device, summary in summaries.items() for row in _gaps_by_budget(summary)]
    data = [row for device, summary in summaries.items() for row in tagged(summary, device=device)]
    text = f"Devices that differ from the belief in one way. The chart is of {META}."
    with report.section("outside", "Outside the trained ranges", text, data, table, (9, 3.6)) as canvas:
        ax = canvas.subplots()
        plot_lines(ax, where(data, solver=META), "episodes", "gap", "device", marked=True)
        percent_axis(ax)
        episodes_axis(ax)


def _ablations(report: Report, rows: list[Row], most: int) -> None:
    present = dict.fromkeys((row["solver"], row["episodes"]) for row in among(rows, runs.ABLATIONS))
    cases = [(META, FEW_EPISODES), (META, most), *present]
    labelled = [row for solver, episodes in cases for row in _at(rows, solver, episodes)]
    comparison = compare(labelled + where(rows, solver="exact"), labelled[0]["solver"])
    text = f"The fit is the inner loop's fitting of the context. Costs are relative. {comparison.caption()}"
    title = "Each addition for hidden settings switched off"
    with report.section("hidden-ablations", title, text, comparison.summary, comparison.table(), (9, 3.4)) as canvas:
        plot_gaps(canvas.subplots(), comparison.summary)
