"""Each learner learns, on graphs that it did not train on."""

from pathlib import Path

import numpy as np
import pytest
import torch

import mec_rllib as mec
from mec_rllib.inputs.files import packaged
from mec_rllib.policies.policy import load_policy
from mec_rllib.systems import make_problems
from mec_rllib.systems.uav.episodes import UavEpisodes
from mec_rllib.training import adapt, load_config, train
from mec_rllib.training.validation import validation_problems

pytestmark = pytest.mark.usefixtures("ray_started")
SMALL = [{"generator": {"tasks": 10}, "count": 300}]
UNSEEN = mec.generate(count=60, tasks=10, seed=5)


def trained(tmp_path, config, overrides):
    train(load_config(config, {"actors": 0, "eval_every": 100, "eval_problems": 10} | overrides), tmp_path / "run")
    return str(tmp_path / "run")


@pytest.mark.parametrize(
    ("config", "overrides"),
    [
        ("mtd3co", {"iterations": 12, "meta.decay_steps": 120}),
        ("pg", {"iterations": 3, "learner.imitation_steps": 60}),
        ("pg", {"iterations": 8, "learner.imitation_steps": 0, "learner.entropy_bonus": 0.03}),
        ("drl", {"iterations": 5, "scenario": {"phi": 0}}),
        ("examples/reinforce.yaml", {"iterations": 40}),
    ],
)
def test_device_edge_learners_beat_the_baselines(tmp_path, config, overrides):
    run = trained(tmp_path, config, {"families": SMALL} | overrides)
    rows = mec.evaluate(UNSEEN, solvers=[run, "greedy", "edge", "exact"])
    assert rows[run]["gap"] < min(0.05, rows["greedy"]["gap"] / 2, rows["edge"]["gap"] / 2)


def test_a_wrapper_that_changes_the_reward_changes_what_is_learned(tmp_path):
    overrides = {
        "families": SMALL,
        "iterations": 4,
        "env": "tests.training.my_envs:LocalBonus-v0",
        "learner.rollouts": 24,
    }
    solver = mec.load_solver(trained(tmp_path, "mtd3co", overrides))
    assert np.mean([mec.solve(graph, solver=solver).decision.places.mean() for graph in UNSEEN]) < 0.05
    assert np.mean([mec.solve(graph, solver="exact").decision.places.mean() for graph in UNSEEN]) > 0.5


def test_the_papers_mtd3co_runs_and_names_no_additions(tmp_path):
    overrides = {"iterations": 1, "network.units": 8, "meta.families_per_step": 1}
    (row,) = mec.evaluate(UNSEEN, solvers=[trained(tmp_path, "mtd3co-paper", overrides)]).summary
    assert np.isfinite(row["cost"]) and "additions" not in row
    assert load_config("dtos-paper").card().additions == [] != load_config("mtd3co").card().additions


def test_dtos_nears_the_optimum(dtos_run):
    rows = mec.evaluate("network_c", solvers=[dtos_run, "greedy", "exact"], draws=100, seed=9)
    assert rows[str(dtos_run)]["gain_ratio"] > 0.975 > rows["greedy"]["gain_ratio"]


def test_ddpg_shares_the_edge_nearly_as_well_as_the_square_root_rule(tmp_path):
    (service,) = mec.generate(tmp_path / "service", scenario="uav", cycles_per_byte=[1, 10], seed=3)
    overrides = {
        "graphs": service.name,
        "edge_hz": 3e8,
        "network.allocation": "ddpg",
        "iterations": 20,
        "meta.decay_steps": 20,
    }
    solver, waits_s = mec.load_solver(trained(tmp_path, "dtos", overrides)), np.zeros(3)
    for seed in range(40):
        result = mec.solve(service, mec.load_scenario("uav", edge_hz=3e8), solver, seed=seed)
        used = result.decision.places > 0
        cycles, shares_hz = result.problem.cycles[used], result.decision.edge_hz[used]
        assert shares_hz.sum() <= 3e8
        waits_s += (cycles / shares_hz).sum(), np.sqrt(cycles).sum() ** 2 / 3e8, len(cycles) * cycles.sum() / 3e8
    learned, square_root, equal = waits_s
    assert learned < min(equal, 1.02 * square_root)


def test_ddqn_beats_the_uniform_plans(tmp_path):
    run = trained(tmp_path, "ddqn", {"iterations": 8, "learner.exploration_steps": 2000})
    rows = mec.evaluate("network_c", solvers=[run, "local", "edge"])
    assert rows[run]["cost"] < 0.9 * min(rows["local"]["cost"], rows["edge"]["cost"])


@pytest.mark.parametrize("config", ["meta-dtos", "meta-dtos-pooled"])
def test_one_dtos_policy_plans_new_services_of_any_size(tmp_path, config):
    families = [{"generator": {"tasks": [10, 30]}, "count": 6}]
    run = trained(tmp_path, config, {"families": families, "iterations": 6, "meta.final_lr_share": 0.5})
    services = [mec.generate(scenario="uav", tasks=tasks, seed=8)[0] for tasks in (4, 25, 60)]
    adapt(run, services, tmp_path / "adapted", iterations=1, overrides={"learner.rounds": 10})
    for service in services[1:]:
        rows = mec.evaluate(service, solvers=[run, "greedy", "exact"], draws=15, budget=100)
        assert rows[run]["gap"] < min(0.025, rows["greedy"]["gap"] / 5)
    policy, problems = load_policy(run), make_problems(services, mec.load_scenario("uav"), draws=2)
    inputs = policy.network.inputs([UavEpisodes.view(problem) for problem in problems])
    torch.testing.assert_close(policy.network(inputs)[..., :2, :4], policy.network(inputs[:2]), atol=1e-3, rtol=0)


def test_adapt_keeps_the_best_policy_and_logs_each_as_it_was(tmp_path):
    rows = adapt("pretrained", UNSEEN, tmp_path / "wild", iterations=3, overrides={"learner.inner_lr": 0.5})
    assert max(row["cost"] for row in rows) > 1.05 * rows[0]["cost"]
    assert mec.evaluate(UNSEEN, solvers=[tmp_path / "wild"]).summary[0]["cost"] == pytest.approx(
        min(row["cost"] for row in rows)
    )


def test_adapt_learns_a_setting_that_the_policy_never_met(tmp_path):
    rows = adapt(
        "pretrained",
        UNSEEN,
        tmp_path / "run",
        iterations=8,
        overrides={"timing": "mrlco", "phi": 0, "learner.inner_lr": 5e-4},
    )
    assert rows[-1]["cost"] < 0.99 * rows[0]["cost"]


def test_dtos_stays_near_greedy_on_links_that_its_scenario_never_has(tmp_path):
    run = trained(tmp_path, "dtos", {"scenario": "uav-flight", "iterations": 20, "meta.decay_steps": 20})
    service, rng = mec.load_graph("network_c"), np.random.default_rng(0)
    levels = np.repeat(np.arange(3, 9.5, 0.5)[:, None], 10, 1)
    for exponents in [*levels, *rng.uniform(3, 9, (30, 10))]:
        scenario = mec.load_scenario("uav", rates_bps=dict(zip(service.ids, 10**exponents, strict=True)))
        assert mec.solve(service, scenario, run).cost < 1.15 * mec.solve(service, scenario, "greedy").cost


@pytest.mark.parametrize("name", ["drl", "mtd3co", "meta-dtos"])
def test_generated_graphs_are_validated_on_fresh_ones(name):
    config = load_config(name, {"families": [{"generator": {"tasks": 10}, "count": 5}] * 2})
    seen = {graph.cycles.tobytes() for family in config.families() for graph in family.graphs}
    fresh = {problem.graph.cycles.tobytes() for problem in validation_problems(config)}
    assert len(fresh) >= 10 and not fresh & seen


@pytest.mark.parametrize("name", packaged("config"))
def test_each_packaged_config_loads(name):
    assert load_config(name).settings["name"] == name


def test_tau_changes_what_mtd3co_learns(tmp_path):
    overrides = {"families": SMALL, "iterations": 1, "meta.steps_per_iteration": 3}
    runs = [trained(tmp_path / str(tau), "mtd3co", overrides | {"learner.tau": tau}) for tau in (0.005, 0.5)]
    assert len({Path(run, "policy/weights.safetensors").read_bytes() for run in runs}) == 2
