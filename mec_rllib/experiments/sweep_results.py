"""What a sweep leaves: results.csv, a plot and the best trial's policy."""

import shutil
from pathlib import Path

import numpy as np

from mec_rllib.evaluation.comparison import Row
from mec_rllib.evaluation.figures import figure, label, plot_front
from mec_rllib.evaluation.front import undominated
from mec_rllib.experiments.sweep_trials import SweepTrial
from mec_rllib.output import cell_text, write_csv
from mec_rllib.policies.policy import load_policy
from mec_rllib.training.run_folder import RunFolder
from mec_rllib.training.validation import MEASURES, validation_of


def write_results(trials: list[SweepTrial], is_rankable: bool, out: Path) -> tuple[list[Row], str]:
    """The rows of results.csv, and a sentence on what they show."""
    rows = [_result(trial) for trial in trials]
    keys = [key for key in trials[0].point if key != "seed"]
    verdict = _keep_best(rows, keys, out) if is_rankable else _draw_front(rows, keys, out)
    write_csv(out / "results.csv", rows)
    return rows, verdict


def _result(trial: SweepTrial) -> Row:
    settings = trial.config.settings
    means = validation_of(trial.config).means(load_policy(trial.folder, settings["network"]["kind"]))
    iterations = RunFolder(trial.folder).saved_iteration()
    return {
        "trial": trial.folder.name,
        **trial.understood_point(),
        **{key: means[key] for key in MEASURES},
        "iterations_run": iterations,
        "stopped_early": iterations < settings["iterations"],
    }


def _by_setting(rows: list[Row], keys: list[str]) -> dict[str, list[Row]]:
    """Trials that differ only in their seed, under a name for their setting."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(", ".join(f"{key}={cell_text(row[key])}" for key in keys), []).append(row)
    return groups


def _mean(rows: list[Row], key: str) -> float:
    return float(np.mean([row[key] for row in rows]))


def _keep_best(rows: list[Row], keys: list[str], out: Path) -> str:
    groups = sorted(_by_setting(rows, keys).items(), key=lambda group: _mean(group[1], "cost"))
    name, best = groups[0][0], min(groups[0][1], key=lambda row: row["cost"])
    for row in rows:
        row["best"] = row is best
    shutil.copytree(out / "trials" / best["trial"] / "policy", out / "best" / "policy", dirs_exist_ok=True)
    with figure(out / "sweep.png", size=(9, 1.5 + 0.3 * min(len(groups), 40))) as canvas:
        ax = canvas.subplots()
        for height, (_, group) in enumerate(groups[:40]):
            for row in group:
                ax.plot(row["cost"], height, "x" if row["stopped_early"] else "o", color="C0")
        ax.set_yticks(range(len(groups[:40])), [label(group[0], 70) for group in groups[:40]])
        ax.invert_yaxis()
        ax.set_xlabel("validation cost of each seed (x: stopped early)")
    return f"The best mean over seeds is at {name}. Its best trial's policy is in {out / 'best'}."


def _draw_front(rows: list[Row], keys: list[str], out: Path) -> str:
    groups = _by_setting(rows, keys)
    points = [(_mean(group, "latency_s"), _mean(group, "energy_j")) for group in groups.values()]
    on_front = undominated(points)
    for index, group in enumerate(groups.values()):
        for row in group:
            row["on_front"] = index in on_front
    with figure(out / "sweep.png") as canvas:
        plot_front(canvas.subplots(), points, list(groups))
    return (
        f"Costs under different {', '.join(keys)} cannot be ranked; {out / 'sweep.png'} shows the latency-energy front."
    )
