"""Alibaba's table of tasks. The rows here are made up."""

from pathlib import Path

import pytest

import mec_rllib as mec

HEADER = "task_name,instance_num,job_name,task_type,status,start_time,end_time,plan_cpu,plan_mem\n"
ROWS = (
    "R3_1_2,1,j_1,1,Terminated,130,150,100,0.2\n"
    "task_Nzg3,4,j_2,1,Terminated,160,161,100,0.2\n"
    "M1,1,j_1,1,Terminated,100,110,100,0.2\n"
    "M2,1,j_1,1,Terminated,104,130,,\n"
)
READ = ("--format", "alibaba", "--draw-missing")


@pytest.mark.parametrize(
    "text",
    [ROWS, HEADER + ROWS, "\ufeff" + (HEADER + ROWS + "\n").replace(",", ";").replace("\n", "\r\n"), ROWS + ROWS],
    ids=["bare", "header", "spreadsheet", "repeated"],
)
def test_each_job_is_a_graph_that_can_be_planned_and_streamed(cli, text):
    Path("tasks.csv").write_text(text)
    assert "2 graphs to jobs: 4 tasks, 2 dependencies" in cli("convert", "tasks.csv", "jobs", *READ).out
    job = mec.load_graph("jobs/j_1.json")
    assert dict(zip(job.ids, job.cycles / 1.5e9, strict=True)) == {"M1": 10, "M2": 26, "R3_1_2": 20}
    assert set(job.to_networkx().edges) == {("M1", "R3_1_2"), ("M2", "R3_1_2")}
    from_folder, from_table = (cli("plan", *source, "--json").json for source in (["jobs"], ["tasks.csv", *READ]))
    assert sorted(one["cost"] for one in from_folder) == sorted(one["cost"] for one in from_table)
    arrived = cli("stream", "jobs", "--set", "arrivals_file=jobs/arrivals.csv", "--json").json
    assert [(one["time_s"], Path(one["graph"]).stem) for one in arrived] == [(0, "j_1"), (60, "j_2")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("M4,1,j_1,1,Failed,100,110,100,0.2", "a task is not Terminated"),
        ("M4,1,j_1,1,Terminated,100,0,100,0.2", "a task ends before it starts"),
        ("M4_9,1,j_1,1,Terminated,100,110,100,0.2", "a task lacks a parent"),
        ("M4" + "_1" * 24 + ",1,j_1,1,Terminated,100,110,100,0.2", "a name has 50 characters"),
        ("M4_5,1,j_1,1,Terminated,1,2,1,1\nM5_4,1,j_1,1,Terminated,1,2,1,1", "the dependencies form a cycle"),
    ],
)
def test_a_faulty_job_is_left_out_counted_and_named(cli, row, reason):
    Path("tasks.csv").write_text(ROWS + row)
    printed = cli("convert", "tasks.csv", "jobs", *READ)
    assert "left out 1 job" in printed.err and f"1 where {reason}" in printed.err and "j_1" in printed.err
    assert sorted(path.name for path in Path("jobs").iterdir()) == ["arrivals.csv", "j_2.json", "left-out.txt"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "no rows"),
        (ROWS + "M1,1,j_3", "line 5 has 3 cells"),
        (ROWS.replace("j_2", "../j_2"), "line 2: '../j_2' is no job's name"),
        (ROWS.replace("160", "noon"), "line 2: 'noon'"),
        (ROWS.replace("Terminated", "Running"), "every job was left out"),
    ],
)
def test_a_bad_table_is_refused_and_leaves_nothing(cli, text, cause):
    Path("tasks.csv").write_text(text)
    assert cause in cli("convert", "tasks.csv", "jobs", *READ, code=2).err
    assert [path.name for path in Path().iterdir()] == ["tasks.csv"]
