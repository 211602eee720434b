import csv
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mec_rllib as mec
from benchmarks.optima import identical_processors
from benchmarks.splits import MODELS, cut_plan
from mec_rllib.systems.network.solvers.minimum_cut import minimum_cut
from tests import network_oracle
from tests.network.cases import every_plan, random_case
from tests.strategies import seeds

PUBLIC = Path(__file__).parents[3] / "shared/public"
SIMPLE = ("local", "edge", "greedy", "heft", "cpop", "peft")
needs_public = pytest.mark.skipif(not PUBLIC.exists(), reason="the public benchmarks are not beside this checkout")


@settings(max_examples=40)
@given(seeds)
def test_branch_and_bound_agrees_with_brute_force(monkeypatch, seed):
    graph, scenario = random_case(seed, most_tasks=4)
    network = network_oracle.Network(scenario)
    scores = [network_oracle.simulate(graph, network, plan) for plan in every_plan(graph, network)]
    found = mec.solve(graph, scenario)
    assert found.lower_bound <= min(one["cost"] for one in scores) * (1 + 1e-9)
    with monkeypatch.context() as patched:  # from a poor start, so that the tree has to find the optimum
        patched.setattr("mec_rllib.systems.network.solvers.optimisers.search", lambda problem, _: problem.decision(0))
        exact = mec.solve(graph, scenario, "exact")
    assert exact.merit == pytest.approx(min((one["failures"], one["cost"]) for one in scores), rel=1e-9)
    assert exact.proven == "global" and (found.proven is None or found.merit == pytest.approx(exact.merit))


@given(seeds)
def test_every_plan_is_legal_and_none_beats_search(seed):
    graph, scenario = random_case(seed)
    network, found = network_oracle.Network(scenario), mec.solve(graph, scenario, effort=2000)
    others = [mec.solve(graph, scenario, name) for name in SIMPLE]
    for result in [found, mec.solve(graph, scenario, "random"), *others]:
        assert result.cost == pytest.approx(network_oracle.simulate(graph, network, result.plan)["cost"])
    assert all(found.merit <= (other.failures, other.cost + 1e-12) for other in others)


@settings(max_examples=20)
@given(seeds, st.sampled_from([0.5, 1]))
def test_no_deadline_is_missed_that_latency_alone_meets(seed, phi):
    graph = mec.generate(scenario="phone-edge", tasks=[5, 30], seed=seed)[0]
    fastest = mec.solve(graph, {"base": "phone-edge", "phi": 0}, effort=3000)
    limited = {"base": "phone-edge", "phi": phi, "deadline_s": fastest.latency_s}
    assert mec.solve(graph, limited, effort=3000).failures == 0


def test_exact_proves_nothing_when_its_budget_runs_out():
    assert mec.solve(mec.generate(scenario="4g", tasks=25)[0], "phone-edge", "exact", budget=50).proven is None


def test_heft_fills_a_gap():
    tasks = nx.DiGraph()
    for name, cycles, pin in [("far", 5, "p-2"), ("waits", 5, "p-1"), ("filler", 3, "p-1")]:
        tasks.add_node(name, cycles=cycles, pin=pin)
    tasks.add_edge("far", "waits", bytes=1)
    assert mec.solve(tasks, identical_processors(2), "heft").latency_s == 11


def test_cpop_keeps_the_critical_path_on_one_node():
    tasks = nx.DiGraph([("a", "b", {"bytes": 1})])
    tasks.nodes["a"]["seconds"], tasks.nodes["b"]["seconds"] = {"p-1": 1, "p-2": 9}, {"p-1": 8, "p-2": 1}
    latencies = [mec.solve(tasks, identical_processors(2), name).latency_s for name in ("cpop", "heft")]
    assert latencies == [9, 3]


def test_peft_looks_ahead():
    tasks = nx.DiGraph([("a", "b", {"bytes": 10})])
    tasks.nodes["a"]["seconds"], tasks.nodes["b"]["seconds"] = {"p-1": 1, "p-2": 2}, {"p-1": 9, "p-2": 1}
    assert [mec.solve(tasks, identical_processors(2), name).latency_s for name in ("peft", "heft")] == [3, 10]


@needs_public
@pytest.mark.parametrize(
    ("paper", "latencies"), [("heft", {"heft": 80, "cpop": 86, "exact": 73}), ("peft", {"peft": 122, "exact": 113})]
)
def test_the_papers_examples(paper, latencies):
    path = PUBLIC / f"{paper}_example.json"
    assert {name: mec.solve(path, identical_processors(3), name).latency_s for name in latencies} == latencies


@needs_public
def test_search_finds_known_optima():
    cases = [json.loads(line) for line in (PUBLIC / "optima.jsonl").read_text().splitlines()[1::10]]
    found = [mec.solve(case["graph"], identical_processors(case["processors"])).cost for case in cases]
    assert sum(cost == case["optimum"] for cost, case in zip(found, cases, strict=True)) >= len(cases) - 1


@needs_public
def test_a_dagbench_file_is_its_own_scenario(cli):
    for row in list(csv.DictReader((PUBLIC / "dagbench_saga.csv").read_text().splitlines()))[::9]:
        path = PUBLIC / "dagbench" / row["file"]
        assert cli("plan", path, "--scenario", path, "--json").json[0]["latency_s"] <= float(row["best"])


@pytest.mark.parametrize("link", ["4g", "wifi"])
def test_search_splits_a_real_model_as_well_as_a_minimum_cut(link):
    graph, splits = mec.load_graph(next(path for path in MODELS if "squeezenet" in path.name)), 0
    for hz in np.geomspace(3e8, 3e10, 7):
        scenario = mec.load_scenario(link, phi=0.2, **{"nodes.phone.hz": hz})
        cut, found = mec.simulate(graph, scenario, cut_plan(graph, scenario)), mec.solve(graph, scenario, effort=5000)
        ours = found.problem.simulate(minimum_cut(found.problem, 0, 1))
        assert found.cost <= cut.cost * (1 + 1e-9) and ours.offloaded == cut.offloaded
        splits += 0 < cut.offloaded < len(graph)
    assert splits or link == "wifi"


def test_search_repeats_and_more_time_does_not_hurt():
    graph = mec.generate(scenario="phone-edge", tasks=60)[0]
    first, again, other = (mec.solve(graph, effort=5000, seed=seed) for seed in (1, 1, 2))
    assert first.plan == again.plan != other.plan
    assert mec.solve(graph, time_limit_s=0.5).cost < mec.solve(graph, effort=0).cost
    with pytest.raises(mec.InputError, match="not both"):
        mec.solve(graph, effort=5, time_limit_s=1)
