"""Comparisons over a setting or over folders, and what they leave for a paper."""

import csv
import re
from pathlib import Path

import pytest

import mec_rllib as mec
from examples import paper
from mec_rllib.evaluation.figures import figure, plot_lines

SOLVERS = ("--solver", "local", "--solver", "heft")


def test_vary_reaches_the_generator(cli):
    rows = cli("evaluate", *SOLVERS, "--vary", "tasks=5,20", "--count", 4, "--json").json
    assert [(row["tasks"], row["problems"]) for row in rows] == [(5, 4), (5, 4), (20, 4), (20, 4)]
    assert rows[2]["cost"] == mec.evaluate(mec.generate(tasks=20, count=4), solvers=["local"])["local"]["cost"]
    assert "is for generated graphs" in cli("evaluate", "face-recognition", "--vary", "tasks=5,20", code=2).err


def test_several_folders_get_a_row_each(cli):
    for folder, tasks in (("small", 4), ("small-not", 12)):
        mec.generate(folder, tasks=tasks, count=3)
    rows = cli("evaluate", "small", "small-not", "--solver", "local", "--json").json
    assert [(row["folder"], row["problems"]) for row in rows] == [("small", 3), ("small-not", 3)]
    assert rows[1]["cost"] == cli("evaluate", "small-not", "--solver", "local", "--json").json[0]["cost"]


def test_the_share_of_missed_deadlines(cli):
    graphs = mec.generate("graphs", count=8)
    latencies_s = sorted(mec.solve(graph, solver="local").latency_s for graph in graphs)
    arguments = ("evaluate", "graphs", "--solver", "local", "--set", f"deadline_s={latencies_s[5] + 1e-6}")
    assert cli(*arguments, "--json").json[0]["missed"] == 0.25
    assert re.search(r"25(\.0+)?%", cli(*arguments).out)


def test_a_users_solver_is_timed_after_a_warm_up(monkeypatch):
    clock = {"now_s": 0.0, "next_s": 60.0}

    def slow_at_first(graph, scenario):
        clock.update(now_s=clock["now_s"] + clock["next_s"], next_s=1.0)
        return [{"id": name, "place": "local"} for name in mec.rank_order(graph, scenario)]

    monkeypatch.setattr("time.perf_counter", lambda: clock["now_s"])
    assert mec.evaluate(mec.generate(count=3), solvers={"mine": slow_at_first})["mine"]["solve_s"] == pytest.approx(1)


def test_each_solver_has_its_own_marker_and_dash():
    rows = [{"solver": f"s{solver}", "tasks": x, "cost": 1.0} for solver in range(7) for x in (1, 2)]
    with figure() as canvas:
        plot_lines(ax := canvas.subplots(), rows=rows, x="tasks", y="cost", marked=True)
        lines = [line for line in ax.lines if line.get_gid()]
        assert len({line.get_marker() for line in lines}) == 7
        assert len({str(line._unscaled_dash_pattern) for line in lines}) == 7


def test_the_papers_script(tmp_path):
    paper.main(tmp_path, quick=True)
    for study, key in (("devices", "nodes.north.count,nodes.south.count"), ("arrival-rate", "arrivals_per_s")):
        rows = list(csv.DictReader((tmp_path / study / "summary.csv").read_text().splitlines()))
        assert {row["solver"] for row in rows} == set(paper.SOLVERS) and len({row[key] for row in rows}) == 5
    pdf = (tmp_path / "link-rate/cost.pdf").read_bytes()
    assert b"/Type3" not in pdf and b"/FontFile2" in pdf
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) <= 3.5 * 72

    costs = [float(row["cost"]) for row in csv.DictReader(Path(tmp_path, "table/summary.csv").read_text().splitlines())]
    heading, *body = (line for line in (tmp_path / "table/table.tex").read_text().splitlines() if " & " in line)
    column = heading.split(" & ").index("Cost")
    assert "_" not in heading
    assert [r"\textbf" in line.split(" & ")[column] for line in body] == [cost == min(costs) for cost in costs]
