"""MTD3CO's figures and claims, from its runs' rows."""

from mec_rllib.evaluation.comparison import Comparison, Row, compare, percent
from mec_rllib.evaluation.figures import percent_axis, plot_gaps, plot_lines
from mec_rllib.experiments import hidden_report
from mec_rllib.experiments import mtd3co_runs as runs
from mec_rllib.experiments.report import Report
from mec_rllib.experiments.study import Study, among, tagged, versus, where
from mec_rllib.training.run_folder import RunFolder
from mec_rllib.training.settings import RunSettings

_RIVALS = ("drl", "heft", "greedy")
_SHOWN = ("mtd3co", *_RIVALS, "lookahead", "exact", "mtd3co-paper")
_MEASURES = {"latency_s": "latency", "energy_j": "energy"}


def write(study: Study, rows: list[Row]) -> Report:
    method = (
        f"{study.method()} mtd3co-paper has none of them, the same LSTM sizes, and half the gradient steps. Every "
        "policy plans in one pass. It adapts on one draw of a family and is measured on another."
    )
    report, iterations = Report(study.out, "MTD3CO, reproduced", method), runs.iterations_of(study.quick)
    few = min(runs.FEW_ITERATIONS, iterations[-1])
    _training(report, study)
    for number, name in enumerate(runs.TEST_FAMILIES, 5):
        _family(report, among(where(rows, setting=name), _SHOWN), name, number, iterations, few)
    _family_claims(report, rows, few, iterations[-1])
    _shifts(report, rows, iterations, few)
    hidden_report.write(report, study, where(rows, setting=runs.HIDDEN))
    _charging(report, where(rows, setting="low-battery"))
    if study.ablations:
        _ablations(report, rows, iterations[-1])
    report.write()
    return report


def _training(report: Report, study: Study) -> None:
    curves = {}
    for name in ("mtd3co", "pooled", "mtd3co-paper"):
        stored = RunSettings.parse(RunFolder(study.folder(name, study.seeds[0])).stored_settings())
        per_iteration = stored.meta.steps_per_iteration * stored.meta.families_per_step * stored.learner["updates"]
        curves[name] = study.curve(name, "gap", "gradient steps", per_iteration)
    data = [point for curve in curves.values() for point in curve]
    table = [
        {"learner": name, "gradient steps": curve[-1]["gradient steps"], "first gap": percent(curve[0]["gap"])}
        | {"last gap": percent(curve[-1]["gap"], curve[-1]["gap_interval"])}
        for name, curve in curves.items()
    ]
    text = "The gap from the rank-order optimum on fresh graphs of the training families, before any adaptation."
    with report.section("training", "Training (Figure 4)", text, data, table, (8, 3.6)) as canvas:
        ax = canvas.subplots()
        plot_lines(ax, data, "gradient steps", "gap")
        percent_axis(ax)
    for name in ("mtd3co", "mtd3co-paper"):
        first, late, last = (curves[name][at]["gap"] for at in (0, 3 * len(curves[name]) // 4, -1))
        measured = f"gap {percent(first)} at first, {percent(late)} three quarters in, {percent(last)} at the end"
        report.claim(
            f"Training improves substantially, then settles ({name})",
            measured,
            last < first / 2 and abs(late - last) < 0.01,
        )


def _along(rows: list[Row], iterations: tuple[int, ...], baseline: str) -> Comparison:
    return sum((compare(where(rows, iteration=one), baseline, iteration=one) for one in iterations), Comparison())


def _family(report: Report, rows: list[Row], name: str, number: int, iterations: tuple[int, ...], few: int) -> None:
    curves, table = _along(rows, iterations, "heft"), compare(where(rows, iteration=few))
    text = f"The table is after {few} iterations. {table.caption()} The charts leave out what is far above greedy."
    title = f"Adapting to the {name} family (Figure {number})"
    with report.section(name, title, text, curves.summary, table.table(), (11, 3.6)) as canvas:
        near = among(curves.summary, [one for one in _SHOWN if table[one]["cost"] < 1.1 * table["greedy"]["cost"]])
        for ax, measure in zip(canvas.subplots(1, 3), (*_MEASURES, "cost"), strict=True):
            plot_lines(ax, near, "iteration", measure, legend=measure == "cost")


def _family_claims(report: Report, rows: list[Row], few: int, last: int) -> None:
    sparse, wide = (where(rows, setting=name, iteration=few) for name in ("sparse", "wide"))
    for measure, word in _MEASURES.items():
        report.claim_lower(
            f"Sparse: after {few} iterations MTD3CO has lower {word} than DRL, HEFT and greedy",
            {f"against {rival}": versus(sparse, "mtd3co", rival, measure) for rival in _RIVALS},
        )
    report.claim_lower(
        "Sparse: greedy has the highest latency",
        {f"{one} against greedy": versus(sparse, one, "greedy", "latency_s") for one in ("mtd3co", "drl", "heft")},
    )
    report.claim_lower(
        "Sparse: HEFT beats DRL in latency and energy",
        {f"heft's {word} against drl's": versus(sparse, "heft", "drl", measure) for measure, word in _MEASURES.items()},
    )
    report.claim_lower(
        "Wide: after a few iterations MTD3CO and DRL have lower latency than HEFT",
        {f"{one} against heft": versus(wide, one, "heft", "latency_s") for one in ("mtd3co", "drl")},
    )
    larger = where(rows, setting="n30", iteration=2)
    report.claim_lower(
        "30 tasks: after 2 iterations MTD3CO has lower latency than DRL",
        {"against drl": versus(larger, "mtd3co", "drl", "latency_s")},
    )
    for solver in ("mtd3co", "mtd3co-paper"):
        report.claim_lower(
            f"MTD3CO costs less than HEFT on all three families ({solver})",
            {name: versus(where(rows, setting=name, iteration=few), solver, "heft") for name in runs.TEST_FAMILIES},
        )
    own = [row | {"solver": str(row["iteration"])} for row in where(rows, solver="mtd3co")]
    report.claim_lower(
        f"Adapting for {last} iterations improves on the meta-policy",
        {"cost, over the three families": versus(own, str(last), "0")},
    )


def _shifts(report: Report, rows: list[Row], iterations: tuple[int, ...], few: int) -> None:
    by_shift = {name: among(where(rows, setting=name), (*runs.STARTS, "heft", "exact")) for name in runs.TEST_SHIFTS}
    curves = {name: _along(own, iterations, "pooled") for name, own in by_shift.items()}
    table = [
        {
            "shift": name,
            "iteration": row["iteration"],
            "start": row["solver"],
            "gap": percent(row["gap"], row["gap_interval"]),
        }
        | {"vs pooled": percent(row["difference"], row["difference_interval"])}
        for name, curve in curves.items()
        for row in among(curve.summary, runs.STARTS)
        if row["iteration"] in (0, few, iterations[-1])
    ]
    rates = ", ".join(f"{start} {where(rows, solver=start)[0]['rate']:g}" for start in runs.STARTS)
    text = (
        "Pooled training is the same run with no inner step. Each start's learning rate was chosen on other shifts "
        f"({', '.join(runs.TUNING_SHIFTS)}): {rates}. Gaps are from the rank-order optimum."
    )
    data = [row for name, curve in curves.items() for row in tagged(curve.summary, shift=name)]
    with report.section("shifts", "Adapting to shifted settings", text, data, table, (12, 3.4)) as canvas:
        for ax, name in zip(canvas.subplots(1, len(curves)), curves, strict=True):
            plot_lines(
                ax,
                among(curves[name].summary, (*runs.STARTS, "heft")),
                "iteration",
                "gap",
                legend=name == list(curves)[-1],
            )
            percent_axis(ax)
            ax.set_title(name)
    together = [row for own in by_shift.values() for row in where(own, iteration=few)]
    for start, words in (("pooled", "pooled training"), ("scratch", "starting from scratch")):
        report.claim_lower(
            f"Under shifted settings that the policy sees, meta-training adapts faster than {words}",
            {f"cost after {few} iterations, over {len(by_shift)} shifts": versus(together, "meta", start)},
        )


def _charging(report: Report, rows: list[Row]) -> None:
    comparison = compare(rows)
    text = f"The sparse family in low-battery, with no adaptation. {comparison.caption()}"
    with report.section(
        "charging", "Learned charging", text, comparison.summary, comparison.table(), (8, 3.4)
    ) as canvas:
        plot_gaps(canvas.subplots(), comparison.summary)
    rivals = ("its places, just enough", "trained with just enough")
    report.claim_lower(
        "Learning when to charge lowers the cost",
        {f"against {one}": versus(rows, "learned charging", one) for one in rivals},
    )


def _ablations(report: Report, rows: list[Row], last: int) -> None:
    families = [row for name in runs.TEST_FAMILIES for row in where(rows, setting=name)]
    comparison = compare(among(families, (*runs.ABLATIONS, "heft", "exact")), "all additions")
    sgd = versus(where(families, iteration=last), "mtd3co, adapted by SGD", "mtd3co")
    text = (
        f"Each run has {runs.ABLATION_BUDGET:.0%} of the main run's inner loops, and is not adapted. "
        f"{comparison.caption()} "
        f"Adapting the main run by plain SGD in place of Adam changes its cost after {last} iterations by "
        f"{percent(sgd['difference'], sgd['difference_interval'])}."
    )
    with report.section(
        "ablations", "Each addition switched off", text, comparison.summary, comparison.table(), (8, 4)
    ) as canvas:
        plot_gaps(canvas.subplots(), comparison.summary)
