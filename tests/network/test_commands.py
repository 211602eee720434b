import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import mec_rllib as mec
from mec_rllib.serving.server import create_app
from mec_rllib.serving.services import load_services

FAULTS = Path(__file__).parents[1] / "faults"
BIG_MIDDLE = FAULTS / "big_middle.json"


@pytest.mark.parametrize("options", [[], ["--data-attribute", "bytes", "--data-unit", "B"]])
def test_data_on_dependencies_is_planned_on_phone_edge(cli, options):
    (planned,) = cli("plan", BIG_MIDDLE, *options, "--json").json
    assert (planned["scenario"], round(planned["latency_s"], 3), planned["proven"]) == ("phone-edge", 0.311, "global")
    assert cli("plan", BIG_MIDDLE, "--scenario", "device-edge", "--json").json[0]["latency_s"] == pytest.approx(2)


def test_every_function_and_command_takes_the_same_default(cli):
    result = mec.solve(BIG_MIDDLE)
    Path("plan.json").write_text(json.dumps(result.to_dict()))
    assert mec.simulate(BIG_MIDDLE, result).cost == mec.score(BIG_MIDDLE, None, [[0, 1, 1, 0]])[0] == result.cost
    assert mec.evaluate(BIG_MIDDLE)["search"]["cost"] == result.cost
    assert mec.front(BIG_MIDDLE)[0].latency_s == result.latency_s
    assert cli("simulate", BIG_MIDDLE, "plan.json", "--json").json[0]["cost"] == result.cost
    assert "On phone-edge" in cli("plan", BIG_MIDDLE).out and "On device-edge" in cli("plan", "face-recognition").out
    assert mec.solve(BIG_MIDDLE, solver="pretrained").problem.scenario.name == "phone-edge"


@pytest.mark.parametrize(
    "arguments",
    [
        ["plan", BIG_MIDDLE, "--set", "uplink_bps=1e6"],
        ["plan", BIG_MIDDLE, "--solver", "lookahead"],
        ["evaluate", BIG_MIDDLE, "--vary", "uplink_bps=1e6,2e6"],
        ["evaluate", BIG_MIDDLE, "face-recognition"],
    ],
)
def test_what_only_the_other_default_has_names_the_way_back(cli, arguments):
    assert "--scenario device-edge" in cli(*arguments, code=2).err


def test_a_task_table_of_uploads_and_downloads_on_a_network():
    speeds = {"nodes.phone.hz": "20 GHz", "nodes.edge.hz": "5 THz", "links.up.bps": 18.88e6, "links.down.bps": 55e6}
    assert (
        0.025
        < mec.solve(FAULTS / "ar_pipeline.csv", mec.load_scenario("phone-edge", phi=0, **speeds)).latency_s
        < 0.035
    )


def test_vary_and_a_trace_reach_a_link(cli):
    rows = cli(
        "evaluate", BIG_MIDDLE, "--solver", "edge", "--vary", "links.up.bps=80kbps,8Mbps", "--out", "out", "--json"
    ).json
    assert [(row["links.up.bps"], round(row["latency_s"], 3)) for row in rows] == [(8e4, 1.301), (8e6, 0.311)]
    traced = ["--rates", FAULTS / "constant.csv", "--solver", "edge", "--json"]
    latencies = [
        cli("plan", BIG_MIDDLE, *traced, *more).json[0]["latency_s"] for more in ([], ["--set", "trace_link=down"])
    ]
    assert latencies == pytest.approx([0.3 + 88_000 / 5e6, 0.31 + 8000 / 5e6])


def test_a_table_changes_plan_where_the_costs_cross_and_replays_over_a_trace(cli):
    printed = cli("plan", BIG_MIDDLE, "--set", "phi=0", "--table", "links.up.bps=1kbps..10Mbps", "--plot", "table.png")
    slow, fast = json.loads(printed.out)["ranges"]
    assert (slow["low"], slow["offloaded"], fast["high"], fast["offloaded"]) == (1e3, 0, 1e7, 2)
    assert slow["high"] == fast["low"] == pytest.approx(80_000 / (2 - 0.301), rel=1e-4)
    Path("table.json").write_text(printed.out)
    Path("fixed.json").write_text(json.dumps(fast))
    Path("rates.csv").write_text("kbit/s\n8000\n10\n0\n")
    traced = ["--rates", "rates.csv", "--set", "trace_link=up", "--set", "phi=0", "--json"]
    fixed, table, best = cli(
        "evaluate", BIG_MIDDLE, "--solver", "fixed.json", "--solver", "table.json", "--solver", "search", *traced
    ).json
    assert fixed["latency_s"] == pytest.approx((0.311 + 8.301 + 2) / 3) and table["cost"] == best["cost"]
    assert Path("table.png").exists()


def test_a_table_for_another_system_and_bad_tables(cli):
    table = mec.table("face-recognition", key="uplink_bps,downlink_bps", low="100 kbps", high=1e8, effort=500)
    assert table.ranges[0].at_low.offloaded < table.ranges[-1].at_high.offloaded
    for text in ("links.up.bps=5", "links.up.bps=9..1", "nodes.edge.cores=1..4", "links.up.bsp=1..2"):
        cli("plan", BIG_MIDDLE, "--table", text, code=2)


def test_a_stored_plan_is_still_checked(cli):
    steps = [{"id": name, "place": "edge"} for name in ("cam", "a", "b", "show")]
    Path("bad.json").write_text(json.dumps({"plan": steps}))
    assert "pinned to local" in cli("plan", BIG_MIDDLE, "--solver", "bad.json", code=2).err


def test_inspect_lists_and_draws_a_scenario(cli):
    assert "phone → edge  6 Mbit/s, 27 ms" in cli("inspect", "4g", "--plot", "4g.svg").out
    assert "backhaul" in Path("4g.svg").read_text()
    assert cli("inspect", "--scenario", "5g", "--json").json[0]["places"] == ["phone", "edge", "cloud"]


def test_the_chart_has_a_lane_for_each_core_and_link_in_use(cli):
    cli("generate", "graphs", "--scenario", "4g", "--width", 0.8)
    options = ["--scenario", "4g", "--set", "nodes.edge.cores=2", "--set", "nodes.edge.hz=1e8", "--solver", "edge"]
    cli("plan", "graphs", *options, "--plot", "plan.svg")
    chart = Path("plan.svg").read_text()
    assert all(lane in chart for lane in ("edge, core 2", "phone → edge", "edge → phone")) and "cloud" not in chart


def test_the_coordinator_plans_on_a_network():
    client = TestClient(create_app(load_services(["apps=search"], "phone-edge", {})), base_url="http://localhost")
    body = {"graph": json.loads(BIG_MIDDLE.read_text()), "settings": {"links.up.bps": "80 kbps"}}
    assert round(client.post("/services/apps/plan", json=body).json()["latency_s"], 3) == 1.301
    assert client.get("/services/apps/policy").status_code == 404


def test_a_network_that_does_not_name_its_system_is_told_to(cli):
    Path("net.yaml").write_text("arrivals_per_s: 1\nnodes: {phone: {hz: 1e9}}")
    assert "give the scenario `system: network`" in cli("inspect", "net.yaml", code=2).err
