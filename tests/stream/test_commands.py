import csv
from pathlib import Path

import numpy as np
import pytest

import mec_rllib as mec
from tests.stream.cases import one_task

SHORT = ("--set", "applications=40")
FILE = ("--set", "arrivals_file=a.csv")


@pytest.fixture
def graphs(cli):
    cli("generate", "graphs", "--scenario", "campus", "--count", 3, "--tasks", 6)
    return "graphs"


def test_stream_prints_each_application_in_order_of_arrival(cli, graphs):
    lines = cli("stream", graphs, *SHORT, "--solver", "search", "--seed", 2, "--json", "--plot", "s.png").json
    result = mec.stream(graphs, mec.load_scenario("campus", applications=40), "search", seed=2)
    assert lines == list(result.applications()) and Path("s.png").stat().st_size
    assert list(lines[0]) == ["graph", "device", "time_s", "early", "cost", "latency_s", "energy_j", "failures", "plan"]
    assert lines[0]["early"] and Path(lines[0]["graph"]).is_file() and len(lines[0]["plan"]) == 6
    assert [line["time_s"] for line in lines] == sorted(line["time_s"] for line in lines)
    assert np.mean([line["cost"] for line in lines]) == pytest.approx(result.cost)


def test_stream_says_what_happened(cli, graphs):
    printed = cli("stream", graphs, *SHORT, "--set", "deadline_s=0.1")
    result = mec.stream(graphs, mec.load_scenario("campus", applications=40, deadline_s=0.1))
    assert 0 < result.failures < 1 and f"{result.missed.sum()} missed the deadline" in printed.out
    assert "north-up" in printed.out and "late" in printed.out and not printed.err
    overloaded = cli("stream", graphs, "--solver", "local", "--set", "arrivals_per_s=9", "--json")
    assert "more than the network can carry" in overloaded.err


def test_evaluate_pairs_the_streams_and_its_first_is_that_of_stream(cli, graphs):
    arguments = ("evaluate", graphs, "--scenario", "campus", *SHORT, "--draws", 3, "--seed", 1)
    summary = {row["solver"]: row for row in cli(*arguments, "--json", "--out", "out").json}
    assert list(summary) == ["local", "edge", "greedy", "heft", "search", "pretrained"]
    assert [row["early"] for row in summary.values()] == [False, False, False, True, True, False]
    assert summary["local"]["baseline"] == "greedy" and summary["local"]["difference_interval"][0] > 0
    assert summary["local"]["utilisation"]["cloud"] == 0 < summary["edge"]["utilisation"]["north-edge"]
    assert all(row["latency_s"] < row["latency_p95_s"] <= row["latency_p99_s"] for row in summary.values())
    assert summary["search"]["decision_s"] > 0
    first = next(
        row for row in csv.DictReader(Path("out/results.csv").read_text().splitlines()) if row["solver"] == "greedy"
    )
    assert float(first["cost"]) == mec.stream(graphs, mec.load_scenario("campus", applications=40), seed=1).cost
    assert {"latency.png", "load.pdf", "table.tex"} <= {path.name for path in Path("out").iterdir()}
    assert "3 streams of 40 applications" in cli(*arguments, "--solver", "greedy").out


def test_a_scenario_with_arrivals_still_plans_one_application(cli, graphs):
    planned = cli("plan", f"{graphs}/graph-000.json", "--scenario", "campus", "--solver", "pretrained", "--json").json[
        0
    ]
    assert mec.simulate(planned["graph"], "campus", planned).cost == planned["cost"]
    rows = cli("evaluate", graphs, "--scenario", "campus", "--set", "arrivals_per_s=none", "--solver", "peft", "--json")
    assert rows.json[0]["problems"] == 3
    assert mec.solve(planned["graph"], "campus", lambda task: "cloud").offloaded == 6


def test_pretrained_follows_the_graphs_default_scenario(cli, graphs):
    assert cli("plan", graphs, "--solver", "pretrained", "--json").json[0]["scenario"] == "phone-edge"
    assert cli("plan", "face-recognition", "--solver", "pretrained", "--json").json[0]["scenario"] == "device-edge"
    either = mec.load_solver("pretrained")
    for graph in ("face-recognition", f"{graphs}/graph-000.json"):
        assert mec.solve(graph, solver=either).plan == mec.solve(graph, solver="pretrained").plan
    assert "not uav" in cli("plan", "network_a", "--scenario", "uav", "--solver", "pretrained", code=2).err


@pytest.mark.parametrize(
    "text",
    [
        "time_s,device,graph\n0.5,north-2,graph-001\n1250,south-1,graph-000\n",
        "\ufeffGraph;Device;Arrival time (ms)\r\ngraph-000.json;SOUTH-1;1.250.000,0\r\n\r\ngraph-001;north-2;500\r\n",
        'Monday\n\nnote,time,device,graph\n"a, b",500 ms,north-2, Graph-001\n,1250,south-1,graphs/graph-000.json',
    ],
)
def test_arrivals_as_people_save_them(cli, graphs, text):
    Path(graphs, "monday.csv").write_text(text)  # among the graphs, and not one of them
    lines = cli("stream", graphs, "--set", f"arrivals_file={graphs}/monday.csv", "--json").json
    assert [(line["time_s"], line["device"], Path(line["graph"]).stem) for line in lines] == [
        (0.5, "north-2", "graph-001"),
        (1250, "south-1", "graph-000"),
    ]


def test_a_group_spreads_the_arrivals_and_no_device_means_the_first(cli, graphs):
    Path("a.csv").write_text("time_s,device,graph\n" + "1,south,graph-000\n" * 60)
    assert {line["device"] for line in cli("stream", graphs, *FILE, "--json").json} == {
        f"south-{k}" for k in range(1, 7)
    }
    Path("a.csv").write_text("time_s,graph\n1,graph-000\n")
    printed = cli("stream", graphs, *FILE, "--json")
    assert printed.json[0]["device"] == "north-1" and "all at north-1" in printed.err


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (
            "time_s,device,graph\n1,north-1,graph-000\n2,north-7,graph-000",
            FILE,
            "a.csv: line 3: unknown device 'north-7'",
        ),
        ("time_s,device,graph\n1,cloud,graph-000", FILE, "line 2: 'cloud' is not a device"),
        ("time_s,device,graph\n1,north-1,graph-000\n2,,graph-000", FILE, "line 3: unknown device ''"),
        ("time_s,graph\n1,graph-9", FILE, "a.csv: line 2: unknown graph 'graph-9'"),
        ("time_s,graph\n-1,graph-000", FILE, "line 2, column 'time_s': '-1': a time cannot be negative"),
        ("time_s,graph\nnan,graph-000", FILE, "line 2"),
        ("time_s,graph\n,graph-000", FILE, "line 2"),
        ("time_s,graph\n1e13,graph-000", FILE, "limit"),
        ("time_s,device_id,graph\n1,north-2,graph-000", FILE, "'device_id' is not understood"),
        ("when,graph\n1,graph-000", FILE, "no header row"),
        ("time_s,Mbps\n0,0\n1,0", ("--set", "links.north-up.trace_file=a.csv"), "a.csv: the trace is all outage"),
        ("Mbps\n1\n2", ("--rates", "a.csv"), "has no times"),
        ("", ("--set", "links.fibre.rates_bps=[0, 0]", "--set", "links.fibre.slot_s=1"), "all outage"),
        ("", ("--set", "links.fibre.rates_bps=[1]"), "needs `slot_s`"),
        ("", ("--set", "applications=1e8"), "less than or equal to 10000000"),
        ("", ("--scenario", "wifi"), "wifi has no arrivals"),
        ("", ("--scenario", "device-edge"), "has no streams"),
        ("", ("--solver", "exact"), "exact does not run streams"),
        ("", ("--solver", "os.path:samefile"), "takes one ready task"),
        ("", ("--solver", "builtins:repr"), "but it may run only on"),
    ],
)
def test_bad_input_is_named(cli, graphs, text, arguments, cause):
    Path("a.csv").write_text(text)
    assert cause in cli("stream", graphs, *arguments, code=2).err


def test_two_graphs_of_one_name_are_ambiguous(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,graph\n1,g\n")
    scenario = mec.load_scenario("campus", arrivals_file=str(tmp_path / "a.csv"))
    with pytest.raises(mec.InputError, match=r"could be a/g\.json or b/g\.json"):
        mec.stream([one_task(name, cycles=1) for name in ("a/g.json", "b/g.json")], scenario)


def doubled_latency(application):
    return 2 * application.latency_s + len(application.plan)


def test_a_cost_of_your_own_scores_each_application():
    scenario = mec.load_scenario("campus", applications=20, cost=f"{__name__}:doubled_latency")
    result = mec.stream(one_task(cycles=1e8), scenario, plans=False)
    assert result.cost == pytest.approx(2 * result.latency_s + 1)


def test_devices_that_a_graph_tells_apart_each_keep_their_own_times():
    graph = one_task(cycles=1.5e9, seconds={"north-2": 0.25}, pin="local")
    result = mec.stream(
        graph, mec.load_scenario("campus", run_time_noise=0, arrivals_per_s=1e-4, applications=100), "heft"
    )
    for one in result.applications():
        assert one["latency_s"] == pytest.approx(0.25 if one["device"] == "north-2" else 1, abs=1e-6)
