import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

import mec_rllib as mec
from mec_rllib.policies.dispatch.solver import dispatch_solver
from mec_rllib.policies.policy import build_network

GRAPHS = mec.generate(count=4, scenario="campus", tasks=[3, 8], pinned_share=0.3)
SETTINGS = {"graphs": GRAPHS, "scenario": {"base": "campus-busy", "applications": 12, "deadline_s": 0.15}}


def played(env, choose, seed=0):
    (observation, info), rewards, done = env.reset(seed=seed), [], False
    stream = info["problem"]
    while not done:
        assert observation in env.observation_space
        observation, reward, done, _, info = env.step(choose(observation, info))
        rewards.append(reward)
    return stream, rewards, info["result"]


@pytest.mark.parametrize("observation", ["flat", "graph"])
def test_it_is_a_gymnasium_env(observation):
    env = gym.make("mec_rllib/Stream-v0", observation=observation, render_mode="ansi", **SETTINGS).unwrapped
    env.reset()
    assert "is ready" in env.render()
    check_env(env, skip_render_check=True)


def test_a_policy_plays_the_env_as_it_runs_a_stream_and_the_rewards_sum_to_minus_the_cost():
    torch.manual_seed(0)
    network = build_network({"kind": "dispatch"})
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)

    def choose(observation, info):
        action = network.next_action(observation, None)
        assert action == network(torch.tensor(observation["features"])).argmin()
        assert info["action_mask"][action] and observation["places"][observation["current_task"]] == -1
        return action

    stream, rewards, result = played(gym.make("mec_rllib/Stream-v0", observation="graph", **SETTINGS), choose)
    alone = dispatch_solver(network.flat_weights(), "").run(stream, keep_plans=True)
    assert list(result.applications()) == list(alone.applications()) and 0 < result.failures < 1
    assert len(rewards) == result.task_count and sum(rewards) == pytest.approx(-result.cost)
    assert max(rewards) <= 0 and rewards[-1] > -0.3 * result.cost  # the last does not carry the rest


def test_a_barred_action_gives_way_to_the_first_that_is_allowed():
    env = gym.make("mec_rllib/Stream-v0", **SETTINGS)
    barred = played(env, lambda _, info: 3)[2]
    assert (
        barred.cost
        == played(env, lambda _, info: 3 if info["action_mask"][3] else info["action_mask"].argmax())[2].cost
    )
    env.reset()
    with pytest.raises(ValueError, match="each action"):
        env.step(4)


def test_slots_are_as_single_envs_and_start_again():
    settings = SETTINGS | {"vary": {"nodes.north-edge.hz": [2e9, 9e9], "arrivals_per_s": [0.2, 2]}}
    envs, results = gym.make_vec("mec_rllib/Stream-v0", 3, **settings), {}
    envs.reset(seed=[5, 6, 5])
    sums, episodes = np.zeros(3), 0
    for _ in range(300):
        _, rewards, ended, _, infos = envs.step(np.array([1, 1, 0]))
        sums += rewards
        for slot in np.flatnonzero(ended):
            assert sums[slot] == pytest.approx(-infos["result"][slot].cost)
            results.setdefault(slot, infos["result"][slot])
            sums[slot], episodes = 0, episodes + 1
    single = gym.make("mec_rllib/Stream-v0", **settings)
    for slot, (seed, action) in enumerate([(5, 1), (6, 1), (5, 0)]):
        assert results[slot].cost == played(single, lambda *_, action=action: action, seed)[2].cost
    assert episodes > 6


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_by_itself(copied):
    env = gym.make("mec_rllib/Stream-v0", **SETTINGS).unwrapped
    env.reset(seed=1)
    env.step(1)
    other = copied(env)
    first, second = ([one.step(step % 2)[:2] for step in range(20)] for one in (other, env))
    assert all(np.array_equal(a[0], b[0]) and a[1] == b[1] for a, b in zip(first, second, strict=True))


def test_with_no_arrivals_an_application_comes_alone():
    _, rewards, result = played(gym.make("mec_rllib/Stream-v0", graphs=GRAPHS[:1], scenario="phone-edge"), lambda *_: 0)
    assert len(result.times_s) == 1 and len(rewards) == len(GRAPHS[0])
