"""A policy that assumes one scenario learns of the true one through its rewards alone."""

from itertools import pairwise
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mec_rllib as mec
from mec_rllib.policies.policy import load_policy
from mec_rllib.training import adapt, load_config, train

TRUTHS = [
    {"uplink_bps": 2.5e6, "downlink_bps": 4e6, "device_hz": 1e9, "phi": 0.8},
    {"uplink_bps": 3e7, "downlink_bps": 1e7, "device_hz": 2.5e9, "phi": 0.6},
]
SEEN, UNSEEN = (mec.generate(count=30, tasks=10, seed=seed) for seed in (1, 2))


@pytest.fixture(scope="module")
def run(ray_started, tmp_path_factory):
    overrides = {
        "families": [{"generator": {"tasks": 10}, "count": 300}],
        "iterations": 12,
        "meta.decay_steps": 120,
        "learner.critic_warmup_steps": 20,
    }
    out = tmp_path_factory.mktemp("hidden") / "run"
    train(load_config("mtd3co-hidden", overrides, actors=0, eval_every=100, eval_problems=20), out)
    return out


def gap(run, truth):
    return mec.evaluate(UNSEEN, truth, [run, "exact"]).summary[0]["gap"]


def steps(graph, scenario, solver):
    return [(step["id"], step["place"], step["charge_s"]) for step in mec.solve(graph, scenario, solver).plan]


def test_an_unadapted_policys_plans_do_not_depend_on_the_truth(run):
    for graph in UNSEEN:
        assert steps(graph, TRUTHS[0], run) == steps(graph, TRUTHS[1], run) == steps(graph, None, run)
    assert any(mec.rank_order(graph, TRUTHS[0]) != mec.rank_order(graph, TRUTHS[1]) for graph in UNSEEN)


@pytest.mark.parametrize("truth", TRUTHS)
def test_the_inner_loop_matters(run, tmp_path, truth):
    rows = adapt(run, SEEN, tmp_path / "adapted", episodes=8, overrides=truth)
    assert [row["episodes"] for row in rows] == [0, 8]
    assert gap(tmp_path / "adapted", truth) < min(0.1, gap(run, truth) / 3)
    assert {key: rows[-1][f"believed_{key}"] for key in truth} == pytest.approx(truth, rel=0.1)
    assert load_policy(tmp_path / "adapted").card.assume == load_policy(run).card.assume


def test_with_no_rewards_adapting_learns_nothing_of_the_truth(run, tmp_path):
    for number, truth in enumerate(TRUTHS):
        adapt(
            run, SEEN, tmp_path / str(number), episodes=12, overrides=truth | {"env": "tests.training.my_envs:Mute-v0"}
        )
    assert len({Path(tmp_path, one, "policy/weights.safetensors").read_bytes() for one in "01"}) == 1


@pytest.mark.parametrize(("policy", "episodes", "played"), [("run", 45, 45), ("run", 3, 3), ("pretrained", 20, 16)])
def test_adapt_plays_no_more_than_its_episodes(run, cli, monkeypatch, policy, episodes, played):
    from tests.training import my_envs

    monkeypatch.setattr(my_envs.Counted, "resets", 0)
    options = ["--episodes", episodes, "--set", "env=tests.training.my_envs:Counted-v0", "--out", "mine", "--json"]
    (row,) = cli("adapt", run if policy == "run" else policy, "face-recognition", *options).json
    assert row["episodes"] == my_envs.Counted.resets == played
    assert Path("mine/curve.png").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["adapt", "pretrained", "face-recognition", "--episodes", 3], "more than 3 episodes at once"),
        (["adapt", "pretrained", "face-recognition", "--episodes", 30, "--iterations", 2], "not both"),
        (["train", "mtd3co-hidden", "--set", "assume=none"], "need `assume`"),
        (["train", "mtd3co-hidden", "--set", "assume=uav"], "the true one is device-edge"),
        (["train", "mtd3co-hidden", "--set", "assume.cost=os:getcwd"], "belongs in the true scenario"),
        (["train", "mtd3co-hidden", "--set", "hidden.phi=[0.1, 2]"], "less than or equal to 1"),
        (["train", "mtd3co", "--set", "learner.context_episodes=8"], "needs a network.context"),
    ],
)
def test_bad_input_says_so_and_writes_nothing(cli, arguments, cause):
    assert cause in cli(*arguments, "--out", "run", code=2).err
    assert not Path("run").exists()


@given(st.integers(0, 1000), st.sampled_from(TRUTHS), st.sampled_from(["flat", "graph"]))
def test_an_env_shows_the_belief_and_pays_by_the_truth(seed, truth, observation):
    believing, plain = (
        gym.make("mec_rllib/DeviceEdge-v0", graphs=SEEN[:5], observation=observation, disable_env_checker=True, **own)
        for own in ({"scenario": truth, "assume": "device-edge"}, {})
    )
    (_, info), _ = believing.reset(seed=seed), plain.reset(seed=seed)
    assert info["problem"].scenario == mec.load_scenario()
    paid = 0
    for place in np.random.default_rng(seed).integers(2, size=10):
        (seen, reward, _, _, info), (usual, _, _, _, usual_info) = (env.step([place, 0]) for env in (believing, plain))
        np.testing.assert_equal((seen, info["unpaid_bound"]), (usual, usual_info["unpaid_bound"]))
        paid -= reward
    assert paid == pytest.approx(mec.simulate(info["result"].problem.graph, truth, usual_info["result"].plan).cost)


def test_each_inner_loop_meets_another_device_within_the_ranges():
    config = load_config("mtd3co-hidden", device_hz=2e9)
    truths = [config.families()[0].device([seed]).scenario for seed in range(5)]
    assert all(2e6 <= one.uplink_bps <= 3.2e7 and 0.1 <= one.phi <= 0.9 and one.device_hz == 2e9 for one in truths)
    assert all(one.uplink_bps != other.uplink_bps and one.phi != other.phi for one, other in pairwise(truths))
    assert config.settings["assume"]["device_hz"] == 1.5e9
