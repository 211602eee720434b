"""Reproducing a paper with one call."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mec_rllib.errors import InputError, unknown
from mec_rllib.evaluation.comparison import Row
from mec_rllib.experiments import dtos_report, dtos_runs, mtd3co_report, mtd3co_runs
from mec_rllib.experiments.study import Study
from mec_rllib.experiments.trials import claim_folder
from mec_rllib.training.cluster import ray_running

_PAPERS = {
    "mtd3co": ("td3", mtd3co_runs.run, mtd3co_report.write),
    "dtos": ("dtos", dtos_runs.run, dtos_report.write),
}


def reproduce_paper(
    paper: str,
    out: Path,
    *,
    config: str | None = None,
    seeds: Sequence[int] | None = None,
    overrides: Mapping[str, Any] | None = None,
    quick: bool = False,
    ablations: bool = False,
    resume: bool = False,
    progress: Callable[..., Any] = lambda **changes: None,
) -> list[Row]:
    """Write `out`/report.html, and return its claims. Ablations can be added to a finished one by resuming."""
    if paper not in _PAPERS:
        raise unknown("paper", paper, _PAPERS)
    if ablations and paper != "mtd3co":
        raise InputError("--ablations is for mtd3co; `reproduce dtos` always shows dtos-paper beside dtos")
    learner, run, write = _PAPERS[paper]
    study = Study(
        out.resolve(), config or paper, tuple(seeds or range(3)), dict(overrides or {}), quick, ablations, progress
    )
    settings = study.configured(study.config, study.overrides).settings
    if settings["learner"].get("kind") != learner:
        raise InputError(f"reproducing {paper} needs a config with its {learner} learner")
    claim_folder(study.out, "study.json", {"paper": paper, "settings": settings, "quick": quick}, resume)
    with ray_running():
        rows = run(study)
    return write(study, rows).claims
