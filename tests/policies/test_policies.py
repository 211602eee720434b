import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given

import mec_rllib as mec
from mec_rllib.policies.card import PolicyCard, policy_folder
from mec_rllib.policies.policy import Policy, build_network, load_policy, shared_policy
from mec_rllib.systems import make_problems
from tests.strategies import graphs, scenarios

NETWORKS = [
    {"kind": "seq2seq-td3", "attention_reach": 4},
    {
        "kind": "seq2seq-td3",
        "layers": 2,
        "parallel_attention": False,
        "derived_features": False,
        "charging": "absolute",
    },
    {"kind": "seq2seq-softmax"},
    {"kind": "graph-softmax"},
]
PRETRAINED = mec.load_solver("pretrained")


def test_planning_takes_one_thread_and_gives_the_others_back():
    policy, seen, before = load_policy("pretrained"), [], torch.get_num_threads()
    policy.network.trunk.embed.register_forward_hook(lambda *_: seen.append(torch.get_num_threads()))
    torch.set_num_threads(3)
    policy.decide(make_problems(mec.generate(), mec.load_scenario()))
    seen.append(torch.get_num_threads())
    torch.set_num_threads(before)
    assert seen == [1, 3]


def untrained(settings):
    torch.manual_seed(0)
    return Policy(build_network(settings), PolicyCard(network=settings, scenario={}))


@pytest.mark.parametrize("settings", NETWORKS)
def test_training_sees_the_states_that_acting_saw_whatever_shares_the_batch(settings):
    import gymnasium as gym

    from mec_rllib.training.learners.rollouts import roll_out

    network, acted = untrained(settings).network, []
    choose = network.choose
    network.choose = lambda states, *rest: acted.append(states) or choose(states, *rest)
    env = gym.make_vec(
        "mec_rllib/DeviceEdge-v0", 6, graphs=mec.generate(tasks=[3, 45], count=9), scenario="low-battery"
    )
    batch = roll_out(env, 0, lambda problems: network.actor(problems, np.random.default_rng(0)), network.tensor)
    states = network(batch)
    torch.testing.assert_close(states[batch.valid], torch.stack(acted, 1)[batch.valid], atol=1e-4, rtol=0)
    shortest = batch.valid.sum(1).argmin().item()
    alone = network(batch.select(np.array([shortest])))[0]
    torch.testing.assert_close(alone, states[shortest, : len(alone)], atol=1e-4, rtol=0)


@pytest.mark.parametrize("settings", NETWORKS)
def test_save_and_load(tmp_path, settings):
    policy, problems = untrained(settings), make_problems(mec.generate(count=3), mec.load_scenario("low-battery"))
    policy.save(tmp_path)
    plans = [[one.plan for one in each.solver("", 3).solve(problems)] for each in (policy, load_policy(tmp_path))]
    assert plans[0] == plans[1]


def flip_last_byte(folder):
    content = (folder / "weights.safetensors").read_bytes()
    (folder / "weights.safetensors").write_bytes(content[:-3] + bytes([content[-3] ^ 1]) + content[-2:])


def edit_card(change):
    def damage(folder):
        card = json.loads((folder / "policy.json").read_text())
        (folder / "policy.json").write_text(json.dumps(change(card)))

    return damage


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (flip_last_byte, "checksum"),
        (lambda folder: (folder / "weights.safetensors").write_bytes(b"\x10"), "damaged"),
        (lambda folder: (folder / "weights.safetensors").unlink(), "damaged"),
        (lambda folder: (folder / "policy.json").write_text("{"), "not valid JSON"),
        (edit_card(lambda card: card | {"format_version": 2}), "newer"),
        (edit_card(lambda card: card | {"assume": {"base": "mine.yaml"}}), "cannot have a `base`"),
        (edit_card(lambda card: card | {"network": card["network"] | {"units": 4096}}), "do not fit"),
        (edit_card(lambda card: card | {"network": {"kind": "lstm"}}), "unknown kind"),
    ],
)
def test_a_damaged_policy(tmp_path, damage, cause):
    damage(shutil.copytree(policy_folder("pretrained"), tmp_path / "policy"))
    with pytest.raises(mec.InputError, match=cause):
        load_policy(tmp_path)


@given(graphs, scenarios)
def test_a_policys_plan_is_legal(graph, scenario):
    result = mec.solve(graph, scenario, PRETRAINED)
    assert mec.simulate(graph, scenario, result.plan).cost == pytest.approx(result.cost)


def test_pretrained_is_small_and_near_the_optimum():
    assert sum(path.stat().st_size for path in policy_folder("pretrained").iterdir()) < 2e6
    family = mec.generate(count=60, width=0.8, density=0.4, seed=11)
    plain = mec.evaluate(family, solvers=["pretrained", "exact"]).summary[0]
    sampled = mec.evaluate(family, solvers=["pretrained", "exact"], samples=16).summary[0]
    assert sampled["gap"] < plain["gap"] < 0.01
    assert sampled["solver"] == "pretrained + best of 16 samples"
    for larger, scenario in ((mec.generate(count=3, tasks=300), None), (family, "low-battery")):
        assert mec.evaluate(larger, scenario, ["pretrained", "heft"])["pretrained"]["difference"] < -0.02


def with_objective(policy, **objective):
    return replace(policy, card=policy.card.changed(objective=objective)).solver("policy")


def test_an_objective_keeps_each_draws_rates():
    policy = load_policy(Path(__file__).parent / "version1/dtos")
    problems = make_problems([mec.load_graph("network_a")], mec.load_scenario("uav"), draws=8)
    plain, same = (
        [one.plan for one in solver.solve(problems)]
        for solver in (policy.solver(""), with_objective(policy, alpha=0.5))
    )
    assert plain == same and len({str([step["place"] for step in plan]) for plan in same}) > 1


@given(graphs)
def test_an_objective_with_another_rank_order_gives_that_settings_plan(graph):
    believed = {"uplink_bps": 1e5, "edge_hz": 1e12}
    result = mec.solve(graph, None, with_objective(shared_policy("pretrained"), **believed))
    expected = mec.solve(graph, believed, PRETRAINED).plan
    assert [(step["id"], step["place"]) for step in result.plan] == [(step["id"], step["place"]) for step in expected]


def test_an_objective_does_not_offload_over_a_dead_link():
    result = mec.solve(
        mec.generate()[0], {"uplink_bps": 0}, with_objective(shared_policy("pretrained"), uplink_bps=8e6)
    )
    assert {step["place"] for step in result.plan} == {"local"}


@given(graphs, scenarios)
def test_the_shipped_policy_plans_as_its_torch_network_does(graph, scenario):
    by_torch = mec.solve(graph, scenario, shared_policy("pretrained").solver("torch"))
    assert mec.solve(graph, scenario, PRETRAINED).cost == pytest.approx(by_torch.cost, rel=1e-6)
