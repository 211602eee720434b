import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mec_rllib as mec
from mec_rllib.systems.network.problem import NetworkProblem
from mec_rllib.systems.network.stream import records, simulation
from mec_rllib.systems.network.stream.catalogue import Origins
from mec_rllib.systems.network.stream.rates import rates_of
from mec_rllib.systems.network.stream.ready_task import ReadyTask
from mec_rllib.systems.network.stream.simulation import Method, Setup, Simulations
from mec_rllib.systems.network.stream.workload import NetworkStream
from tests import stream_oracle
from tests.stream.cases import cheapest, one_task, random_policy, random_stream

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/stream.jsonl").read_text().splitlines()]
MEASURES = ("cost", "latency_s", "energy_j", "failures")
SOLVERS = ["local", "edge", "random", "greedy", "heft", "search", random_policy(), cheapest]
PAIR = {
    "system": "network",
    "phi": 0,
    "nodes": {"phone": {"role": "device", "hz": 1}, "server": {"hz": 1e30}},
    "links": {"radio": {"between": ["phone", "server"], "bps": 8}},
}


def in_plan_order(run, scenario):
    """Each of these times is more than all the later ones together, so the ranks fall as the plan goes."""
    graph, turns = mec.load_graph(run["graph"]), {step["id"]: turn for turn, step in enumerate(run["plan"])}
    own_s = np.array([0.5 ** turns[name] for name in graph.ids])
    return NetworkProblem(graph, scenario, own_s, scenario.places.index(run["device"]))


def replayed(scenario, runs):
    """The event loop, told each run's own plan."""
    origins, problems = Origins(scenario), [in_plan_order(run, scenario) for run in runs]
    arrivals = np.array([(run["time_s"], at, problems[at].origin) for at, run in enumerate(runs)], records.ARRIVAL)
    rates = rates_of(scenario, origins.network, np.random.default_rng(0))
    setup = Setup(origins, list(map(origins.packed, problems)), arrivals, rates)
    one = Simulations([setup], Method(records.ASK, wants_features=True, stops_at_arrivals=True), keep_plans=True)
    while one.advance() or one.stops[0] != records.ENDED:
        world = one.worlds[0]
        if one.stops[0] == records.TASK_IS_READY:
            task = ReadyTask(setup, world)
            places = {step["id"]: step["place"] for step in runs[task.application]["plan"]}
            one.answers[0] = task.choice_of(places[task.id], "the case")
        elif (run := runs[one.status["arrived"][0] - 1])["early"]:
            hosts = origins.host_names(scenario.places.index(run["device"]))
            tasks = world.live.applications[one.status["newest"][0]]["first_task"] + np.arange(len(run["plan"]))
            world.live.tasks["choice"][tasks] = [hosts.index(step["place"]) for step in run["plan"]]
            world.live.ready[: len(tasks)], one.status["end_ready"] = tasks, len(tasks)
        one.stops[0] = records.RUNNING
    return list(one.result(0, NetworkStream(setup)).applications())


@pytest.mark.parametrize("case", CASES)
def test_worked_examples(case):
    for result, expected in zip(
        replayed(mec.load_scenario(case["scenario"]), case["runs"]), case["expect"], strict=True
    ):
        assert {key: result[key] for key in MEASURES} == pytest.approx(expected, rel=1e-9)


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6))
def test_every_solver_agrees_with_the_plain_stream(tmp_path_factory, seed):
    documents, graphs, scenario = random_stream(seed, tmp_path_factory.getbasetemp())
    for solver in SOLVERS:
        applications = list(mec.stream(graphs, scenario, solver, seed=seed).applications())
        runs = [one | {"graph": documents[one["graph"]]} for one in applications]
        for result, plain in zip(applications, stream_oracle.Stream(scenario).simulate(runs), strict=True):
            assert [result[key] for key in MEASURES] == pytest.approx([plain[key] for key in MEASURES], rel=1e-9)
            for step in result["plan"]:
                assert (step["start_s"], step["finish_s"]) == pytest.approx(plain["times_s"][step["id"]], rel=1e-9)


@pytest.mark.parametrize(("queue", "noise"), [("core", 0), ("core", 0.5), ("link", 0)])
def test_one_queue_has_the_mean_wait_of_m_g_1(queue, noise):
    services_s, per_s = np.array([1.0, 5.0]), 0.2
    kind = {
        "core": lambda s: {"cycles": s, "pin": "local"},
        "link": lambda s: {"cycles": 1, "input_bytes": s, "pin": "edge"},
    }
    scenario = PAIR | {"arrivals_per_s": per_s, "applications": 400_000, "run_time_noise": noise}
    result = mec.stream([one_task(**kind[queue](s)) for s in services_s], scenario, plans=False)
    load = per_s * services_s.mean()
    wait_s = per_s * (services_s**2).mean() * np.exp(noise**2) / (2 * (1 - load))
    assert result.latency_s - services_s.mean() == pytest.approx(wait_s, rel=0.03)
    assert max(result.utilisation.values()) == pytest.approx(load, rel=0.01)
    assert result.overloaded is None


def test_fading_is_a_log_normal_ar1_process_about_the_median(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,graph\n" + "".join(f"{slot + 0.25},one\n" for slot in range(40_000)))
    radio = {"bps": 8e6, "fading": 0.5, "coherence_s": 4}
    scenario = mec.load_scenario(PAIR, links={"radio": radio}, arrivals_file=str(tmp_path / "a.csv"))
    streams = [mec.stream(one_task(cycles=1, input_bytes=1000), scenario, "edge", seed=seed) for seed in range(10)]
    levels = np.log(1e-3 / np.concatenate([stream.latencies_s for stream in streams])) / 0.5
    assert (levels.mean(), levels.std()) == pytest.approx((0, 1), abs=0.015)
    for lag in (1, 2, 8, 128):
        assert np.corrcoef(levels[lag:], levels[:-lag])[0, 1] == pytest.approx(np.exp(-lag / 4), abs=0.015)


def test_a_timed_trace_holds_each_rate_until_the_next_from_each_links_own_offset(tmp_path):
    (tmp_path / "rates.csv").write_text("time_s,rate (bit/s)\n0,8\n1,0\n4,16\n5,8\n")  # 32 bits in 6 s
    link = {"trace_file": str(tmp_path / "rates.csv")}
    scenario = mec.load_scenario(PAIR, nodes={"phone": {"count": 20}}, links={"radio": link}, arrivals_per_s=1e-5)
    whole_periods = mec.stream(one_task(cycles=1, input_bytes=4000), scenario, "edge").latencies_s
    assert np.median(whole_periods) == pytest.approx(6000, abs=3)
    (tmp_path / "a.csv").write_text("time_s,device,graph\n" + "".join(f"0,phone-{k + 1},one\n" for k in range(20)))
    at_once = mec.stream(
        one_task(cycles=1, input_bytes=1), scenario.changed(arrivals_file=str(tmp_path / "a.csv")), "edge"
    )
    assert len(set(at_once.latencies_s.round(6))) > 8
    assert at_once.latencies_s.min() >= 0.5 and at_once.latencies_s.max() <= 4


def decisions_before(instant_s, result, solver_is_early):
    """A late task is placed when its last parent finishes, which is no later than its own start."""
    return [
        (one["time_s"], step["id"], step["place"])
        for one in result.applications()
        for step in one["plan"]
        if (one["time_s"] if solver_is_early else decided_s(one, step)) < instant_s
    ]


GRAPHS = mec.generate(count=5, scenario="campus", tasks=10)
PARENTS = {
    graph.name: {graph.ids[at]: [graph.ids[p] for p, c in graph.edges if c == at] for at in range(10)}
    for graph in GRAPHS
}


def decided_s(application, step):
    finishes_s = {one["id"]: one["finish_s"] for one in application["plan"]}
    return max([application["time_s"], *(finishes_s[parent] for parent in PARENTS[application["graph"]][step["id"]])])


@pytest.mark.parametrize("solver", ["greedy", "heft", "search", "pretrained", random_policy(), cheapest])
@pytest.mark.parametrize("instant_s", [1.0, 2.5])
def test_what_happens_after_an_instant_changes_no_decision_before_it(tmp_path, solver, instant_s):
    rng, results = np.random.default_rng(0), []
    times_s, rates_bps = np.sort(rng.uniform(0, 4, 60)), rng.uniform(2e6, 3e7, 400)
    for future in (1, 0.03):
        is_later = np.arange(400) * 0.5 >= instant_s
        link = {"rates_bps": np.where(is_later, future * rates_bps, rates_bps).tolist(), "slot_s": 0.5, "fading": 0}
        moved_s = np.where(times_s >= instant_s, instant_s + future * (times_s - instant_s), times_s)
        rows = [f"{time_s},north-{at % 6 + 1},{GRAPHS[at % 5].name}" for at, time_s in enumerate(moved_s)]
        (path := tmp_path / f"{future}.csv").write_text("\n".join(["time_s,device,graph", *rows]))
        scenario = mec.load_scenario("campus", links={"north-up": link, "north-down": link}, arrivals_file=str(path))
        results.append(mec.stream(GRAPHS, scenario, solver))
    first, second = (decisions_before(instant_s, result, result.early) for result in results)
    assert first == second and len(first) > 50
    assert results[0].cost != results[1].cost


def test_a_running_tasks_noise_is_not_seen(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,graph\n0,one\n0.001,one\n")
    scenario, seen, latencies_s = PAIR | {"arrivals_file": str(tmp_path / "a.csv"), "run_time_noise": 1}, set(), set()

    def note(task):
        seen.add(json.dumps([task.options, task.features, task.state()]))
        return "local"

    for seed in range(5):
        latencies_s.add(mec.stream(one_task(cycles=10), scenario, note, seed=seed).latency_s)
    assert len(seen) == 2 and len(latencies_s) == 5


def test_a_function_is_not_shown_the_rates_to_come(tmp_path):
    scenario = mec.load_scenario(
        PAIR, links={"radio": {"rates_bps": [8, 1234], "slot_s": 1}}, arrivals_per_s=1, applications=1
    )
    shown = []
    mec.stream(one_task(cycles=1), scenario, lambda task: shown.append(task.scenario) or "local")
    assert shown[0].places == scenario.places and "1234" not in repr(shown[0])


def test_every_solver_meets_the_same_stream_and_a_longer_one_starts_alike():
    short, long = (mec.load_scenario("campus", applications=count) for count in (50, 80))
    results = [mec.stream(GRAPHS, *pair, seed=3) for pair in ((short, "local"), (short, "search"), (long, "local"))]
    arrivals = [
        [(one["time_s"], one["device"], one["graph"]) for one in result.applications()][:50] for result in results
    ]
    assert arrivals[0] == arrivals[1] == arrivals[2]
    assert results[0].energies_j.tolist() == results[2].energies_j[:50].tolist()  # so the noise is the same too
    assert mec.stream(GRAPHS, short, "local", seed=4).times_s[0] != arrivals[0][0][0]


def test_an_overloaded_stream_is_named_and_its_queues_may_grow_to_a_limit(caplog, monkeypatch):
    scenario = mec.load_scenario("campus-busy", applications=3000, arrivals_per_s=3)
    result = mec.stream(GRAPHS, scenario, "edge")
    assert "-up" in result.overloaded and "more than the network can carry" in caplog.text
    monkeypatch.setattr(simulation, "_FIRST_ROOM", 1)
    assert mec.stream(GRAPHS, scenario, "edge").costs.tolist() == result.costs.tolist()
    monkeypatch.setattr(simulation, "MAX_IN_PROGRESS", 2000)
    with pytest.raises(mec.InputError, match="in progress are over the limit"):
        mec.stream(GRAPHS, scenario, "edge")


def test_the_solvers_rank_as_they_should_on_campus():
    graphs = mec.generate(count=30, scenario="campus", seed=5)
    solvers = ["local", "random", "heft", "greedy", "search", "pretrained", cheapest]
    compared = mec.evaluate(graphs, mec.load_scenario("campus", applications=200), solvers, draws=2)
    cost = {row["solver"]: row["cost"] for row in compared.summary}
    assert max(cost["search"], cost["pretrained"]) < 0.94 * cost["greedy"]
    assert cost["greedy"] == cost["cheapest"] < cost["heft"] < 0.6 * min(cost["local"], cost["random"])
