from pathlib import Path

import pytest

import mec_rllib as mec
from mec_rllib.training import adapt, load_config, train

SMALL = {"eval_problems": 3, "applications": 60, "while_training.applications": 15, "learner.streams": 8}
UNSEEN = mec.generate(count=30, scenario="campus", seed=9)


def against_greedy(run, graphs=UNSEEN, scenario="campus", **changes):
    compared = mec.evaluate(
        graphs, mec.load_scenario(scenario, applications=300, **changes), ["greedy", f"run={run}"], draws=2
    )
    return compared["run"]["difference"]


def weights(run):
    return Path(run, "policy/weights.safetensors").read_bytes()


@pytest.fixture(scope="module")
def run(ray_started, tmp_path_factory):
    out = tmp_path_factory.mktemp("dispatch") / "run"
    last = train(load_config("dispatch", SMALL, iterations=3, actors=0), out)
    assert last["gap_from"] == "greedy" and last["gap"] < -0.04
    return out


def test_dispatch_learns_and_fits_other_numbers_of_nodes(run):
    assert against_greedy(run) < -0.04
    assert against_greedy(run, **{"nodes.north-edge.count": 3, "nodes.south.count": 9}) < -0.03
    assert mec.stream(UNSEEN, solver=run).stream.scenario.applications == 60  # its own scenario is the default


def test_it_gives_the_same_bytes_on_actors_and_after_a_resume(ray_started, tmp_path):
    def config(iterations, actors):
        return load_config("dispatch", SMALL | {"meta.steps_per_iteration": 2}, iterations=iterations, actors=actors)

    train(config(2, actors=0), tmp_path / "whole")
    train(config(1, actors=1), tmp_path / "resumed")
    halfway = weights(tmp_path / "resumed")
    train(config(2, actors=0), tmp_path / "resumed", resume=True)
    assert halfway != weights(tmp_path / "resumed") == weights(tmp_path / "whole")


def test_adapting_helps_on_another_network(run, tmp_path):
    changes = {"phi": 0.9, "links.north-up.bps": 6e6, "links.south-up.bps": 6e6, "arrivals_per_s": 0.3}
    graphs = mec.generate(count=30, scenario="campus", seed=8)
    rows = adapt(run, graphs, tmp_path / "adapted", episodes=640, overrides=changes | {"adapt.inner_lr": 0.02})
    assert rows[-1]["episodes"] == 640
    assert against_greedy(tmp_path / "adapted", **changes) < against_greedy(run, **changes) - 0.005


def test_pretrained_adapts_to_single_applications(tmp_path):
    overrides = {"adapt.updates": 1, "while_training.applications": 3}
    rows = adapt("pretrained", UNSEEN[:3], tmp_path / "adapted", iterations=1, overrides=overrides)
    result = mec.solve(UNSEEN[0], solver=tmp_path / "adapted")
    assert len(rows) == 2 and result.problem.scenario.places == ("phone", "edge")


def test_rllibs_ppo_learns(ray_started, tmp_path):
    train(load_config("ppo", eval_problems=1, applications=60, iterations=8), tmp_path / "ppo")
    assert against_greedy(tmp_path / "ppo") < -0.02


def test_a_dispatcher_takes_no_belief_and_another_policy_no_stream():
    with pytest.raises(mec.InputError, match="not for a dispatcher"):
        load_config("dispatch", assume="campus")
    with pytest.raises(mec.InputError, match="does not run streams"):
        mec.stream(UNSEEN, "campus", Path(mec.__file__).parent / "data/pretrained/device-edge")
