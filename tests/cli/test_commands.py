import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

import mec_rllib as mec
from mec_rllib import solvers
from mec_rllib.systems import system_named

HOSTILE = ["[b]x", "$x^$", "=1+1", "<b>", 'say "hi"', "任务", ":smile:", "\x1b[31m"]


@pytest.mark.parametrize(("graph", "scenario"), [("face-recognition", "low-battery"), ("network_a", "uav-flight")])
def test_simulate_reads_what_plan_prints(cli, graph, scenario):
    printed = cli("plan", graph, "--scenario", scenario, "--seed", 3, "--json", "--plot", "plan.png")
    Path("plan.json").write_text(printed.out)
    (planned,), (scored,) = printed.json, cli("simulate", graph, "plan.json", "--scenario", scenario, "--json").json
    assert scored == {key: planned[key] for key in scored}
    assert planned.keys() - scored.keys() == {"solver", "solve_s", "proven", "lower_bound"}
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")


def test_plan_says_when_nothing_meets_the_limits(cli):
    assert "meets the limits" in cli("plan", "face-recognition", "--set", "phi=1", "--set", "deadline_s=100 ms").out
    assert "meets the limits" not in cli("plan", "face-recognition", "--set", "phi=1", "--set", "deadline_s=1").out


def test_nothing_is_overwritten_unasked(cli):
    Path("taken").mkdir()
    for name in ("taken/mine.txt", "mine.png", "mine.json"):
        Path(name).write_text("mine")
    for command in (
        ["generate", "taken"],
        ["evaluate", "face-recognition", "--out", "taken"],
        ["convert", "network_a", "mine.json"],
        ["plan", "face-recognition", "--plot", "mine.png"],
        ["adapt", "pretrained", "face-recognition", "--out", "taken"],
    ):
        assert "already exists" in cli(*command, code=2).err
    assert {path.read_text() for path in Path().rglob("*.*")} == {"mine"}


def test_names_stay_text(cli):
    nodes = [{"id": name, "cycles": 1e7, "upload_bytes": 1e4, "download_bytes": 1e3} for name in HOSTILE]
    Path("=cmd.json").write_text(json.dumps({"nodes": nodes, "edges": []}))
    table = cli("plan", "=cmd.json", "--plot", "plan.svg").out
    assert all(name in table for name in HOSTILE[:-1]) and "\x1b" not in table
    cli("inspect", "=cmd.json", "--plot", "graph.svg")
    assert "$x^$" in Path("graph.svg").read_text()
    cli("evaluate", "=cmd.json", "--solver", "50%_&=heft", "--out", "out")
    assert next(csv.DictReader(Path("out/results.csv").read_text().splitlines()))["graph"] == "'=cmd.json"
    assert r"50\%\_\&" in Path("out/table.tex").read_text()


def test_a_users_solver(cli, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("my_solvers.py").write_text(
        "import mec_rllib as mec\n"
        "def away(graph, scenario):\n"
        "    print('thinking')\n"
        "    return [{'id': name, 'place': 'edge'} for name in mec.rank_order(graph, scenario)]\n"
        "def backwards(graph, scenario):\n"
        "    return away(graph, scenario)[::-1]\n"
    )
    cli("generate", "graphs", "--count", 8)
    named = ["--solver", "my_solvers:away", "--solver", "edge", "--solver", "heft"]
    mine, edge, _ = cli("evaluate", "graphs", *named, "--out", "out", "--json").json
    assert mine["cost"] == edge["cost"] and mine["baseline"] == "heft" and mine["difference_interval"][0] > 0
    assert Path("out/results.csv").read_text().count(",my_solvers:away,my") == 8
    assert "before its parent" in cli("evaluate", "graphs", "--solver", "my_solvers:backwards", code=2).err


def test_effort_is_spent_once_and_may_be_written_as_a_power(cli, monkeypatch):
    spent, methods = [], system_named("device-edge").solvers
    search = methods["search"]
    monkeypatch.setattr(solvers, "_warm", set())
    monkeypatch.setitem(methods, "search", lambda problem, asked: spent.append(asked.effort) or search(problem, asked))
    cli("plan", "face-recognition", "--effort", "2e3")
    assert sum(spent) == 2000


def test_a_comparison_with_no_policy_refuses_to_refine(cli):
    assert "need a policy" in cli("evaluate", "face-recognition", "--solver", "heft", "--refine", code=2).err


def test_vary(cli):
    rows = cli(
        "evaluate", "face-recognition", "--solver", "edge", "--vary", "uplink_bps=1e6,4 Mbps", "--out", "out", "--json"
    ).json
    assert [row["uplink_bps"] for row in rows] == [1e6, 4e6] and rows[0]["cost"] > rows[1]["cost"]


def test_inspect_shows_a_graph_that_cannot_be_planned(cli):
    Path("bare.dot").write_text("digraph { a -> b -> d; a -> c }")
    (facts,) = cli("inspect", "bare.dot", "--json").json
    assert [facts[key] for key in ("tasks", "dependencies", "cycles", "depth", "width")] == [4, 3, None, 3, 2]
    assert facts["critical_path"] == ["a", "b", "d"]
    assert "--draw-missing" in cli("plan", "bare.dot", code=2).err


def test_convert_does_not_drop_numbers_that_it_cannot_read(cli):
    Path("g.stg").write_text("1\n0 0 0\n1 4 1 0\n2 0 1 1")
    assert "--work-unit" in cli("convert", "g.stg", "g.json", code=2).err
    cli("convert", "g.stg", "g.json", "--work-unit", "Mcycles")
    assert mec.load_graph("g.json").cycles.sum() == 4e6


@pytest.mark.parametrize("name", ["device-edge", "low-battery", "mrlco", "uav", "uav-flight"])
def test_what_show_prints_is_a_usable_file(cli, name):
    Path("copy.yaml").write_text(cli("show", name).out)
    assert mec.load_scenario("copy.yaml") == mec.load_scenario(name)


HEAVY = ["torch", "ray", "matplotlib", "gymnasium"]


@pytest.mark.parametrize(
    ("arguments", "unloaded"),
    [
        (["plan", "face-recognition"], [*HEAVY, "scipy.linalg"]),
        (["plan", "face-recognition", "--solver", "pretrained"], HEAVY),
        (["plan", "face-recognition", "--scenario", "wifi"], HEAVY),
        (["plan", "network_a", "--scenario", "uav"], HEAVY),
        (["stream", "face-recognition", "--solver", "pretrained"], HEAVY),
        (["adapt", "pretrained", "face-recognition", "--iterations", "1", "--out", "run"], []),
    ],
)
def test_what_a_command_loads_and_starts(cli, tmp_path, arguments, unloaded):
    if unloaded:
        cli(*arguments)  # so that its kernels are in the cache
    script = f"""
import sys
from mec_rllib.cli import app
app({arguments!r}, standalone_mode=False)
assert not sys.modules.keys() & {set(unloaded) or "set()"}
assert "ray" not in sys.modules or not sys.modules["ray"].is_initialized()
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.parametrize(("graph", "draws"), [("network_a", 100_000_000), ("large", 100_000)])
def test_too_many_draws_are_refused_before_any_is_made(cli, graph, draws):
    cli("generate", "large", "--scenario", "uav", "--tasks", 200)
    assert "limit of" in cli("plan", graph, "--scenario", "uav", "--draws", draws, code=2).err


@pytest.mark.parametrize(("key", "scenario"), [("device_hz", "device-edge"), ("max_delay_s", "uav")])
def test_a_key_that_the_system_ignores_is_named(cli, key, scenario):
    task = {"id": "a", "cycles": 1e7, "upload_bytes": 1e4, "download_bytes": 0}
    for name, extra in (("plain.json", {}), ("keyed.json", {key: 5})):
        Path(name).write_text(json.dumps({"nodes": [task | extra], "edges": []}))
    assert cli("plan", "plain.json", "--scenario", scenario).err == ""
    assert f"ignores the tasks' {key}" in cli("plan", "keyed.json", "--scenario", scenario, "--json").err


def test_generate_writes_nothing_that_plan_would_refuse(cli):
    wide = ["--tasks", 230_000, "--width", 0.5, "--density", 0.015]
    assert "limit of 64 MiB" in cli("generate", "graphs", *wide, code=2).err and not Path("graphs").exists()


def test_labels_are_shown(cli):
    labelled = Path(__file__).parents[1] / "faults/labelled_jobs.dot"
    assert "trim sample: x" in cli("plan", labelled, "--draw-missing", "--plot", "plan.svg").out
    assert "report" in Path("plan.svg").read_text()
    assert "trim sample: x -> align sample: x" in cli("inspect", labelled).out
