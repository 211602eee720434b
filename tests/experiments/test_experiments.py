import csv
from pathlib import Path

import pytest

import mec_rllib as mec
from mec_rllib.experiments.sweep_settings import read_sweep
from mec_rllib.training import load_config

pytestmark = pytest.mark.usefixtures("ray_started")
SWEEPS = sorted(path.stem for path in (Path(__file__).parents[2] / "tune_configs").glob("*.yaml"))


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize("name", SWEEPS)
def test_each_packaged_sweep_gives_valid_configs(name):
    sweep = read_sweep(name, {})
    assert sweep.points() == sweep.points() and len(sweep.points()) > 3
    first, last = (load_config(sweep.config, sweep.set | sweep.points()[at]).settings for at in (0, -1))
    assert first != last


def test_a_sweep_of_alpha_gives_a_front_and_resumes(cli):
    rows = cli("sweep", "alpha", "--out", "sweep", "--quick", "--json").json
    assert [row["alpha"] for row in rows] == [0.1, 0.9] and not Path("sweep/best").exists()
    assert rows[0]["latency_s"] > rows[1]["latency_s"] and rows[0]["energy_j"] < rows[1]["energy_j"]
    assert [float(row["cost"]) for row in rows_of("sweep/results.csv")] == [row["cost"] for row in rows]
    assert "--resume" in cli("sweep", "alpha", "--out", "sweep", "--quick", code=2).err
    Path("sweep/trials/001").rename("lost")
    assert cli("sweep", "alpha", "--out", "sweep", "--quick", "--json", "--resume").json == rows


def test_asha_stops_a_poor_trial_and_the_best_policy_is_kept(cli):
    Path("mine.yaml").write_text(
        "config: dtos\nset: {iterations: 8}\nasha: {grace_iterations: 2}\n"
        "space:\n  learner.inner_lr: [1e-2, 2e-2, 1e29, 1e-7, 1e-8]"
    )
    rows = cli("sweep", "mine.yaml", "--out", "sweep", "--json").json
    assert rows[-1]["stopped_early"] and not any(row["best"] for row in rows[2:])
    best = min(rows, key=lambda row: row["cost"])
    assert (
        mec.solve("network_c", solver="sweep/best").plan
        == mec.solve("network_c", solver=f"sweep/trials/{best['trial']}").plan
    )


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ("space: {phi: {gridsearch: [1]}}", "did you mean 'grid_search'"),
        ("space: {phi: [0.5, 7]}", "less than or equal to 1"),
        ("space: {learner.inner_lr: {loguniform: [1, 0.1]}}", "low, high"),
        ("space: {phi: [0.5]}\nset: {actors: 4000}", "a trial needs 4001 CPUs"),
    ],
)
def test_a_bad_sweep_says_so_and_writes_nothing(cli, space, cause):
    Path("mine.yaml").write_text(f"config: mtd3co\n{space}")
    assert cause in cli("sweep", "mine.yaml", "--out", "sweep", code=2).err
    assert not Path("sweep").exists()


@pytest.mark.parametrize(("paper", "options", "sections"), [("mtd3co", ["--ablations"], 10), ("dtos", [], 7)])
def test_a_quick_reproduction(cli, paper, options, sections):
    claims = cli("reproduce", paper, "--out", "out", "--quick", "--json", *options).json
    assert [one["verdict"] for one in claims] == [one["verdict"] for one in rows_of("out/data/claims.csv")]
    assert "did not hold" in {claim["verdict"] for claim in claims}  # after two iterations, most cannot have
    assert Path("out/report.html").read_text().count("data:image/png;base64,") == sections
    assert len(list(Path("out/figures").glob("*.pdf"))) == sections == len(list(Path("out/tables").glob("*.tex"))) - 1
