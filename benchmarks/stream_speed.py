"""The stream simulator beside ncsim in the same run, and as a stream grows."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import permutations
from pathlib import Path

import mec_rllib as mec
from benchmarks.timing import SEED, best_s

BESIDE_NCSIM = 2000  # applications
SPEEDS_HZ = {"phone": 1.5e9, "near": 5e9, "next": 5e9, "far": 1e10}
MESH = {
    "system": "network",
    "arrivals_per_s": 1,
    "nodes": {name: {"hz": hz} for name, hz in SPEEDS_HZ.items()},
    "links": {"all": {"between": ["edge", "edge"], "bps": 2e7, "latency_s": 0.005}},
}


def for_ncsim(graphs, applications):
    """The same nodes, links, graphs and arrivals. Its data is in MB."""
    by_name, dags = {graph.name: graph for graph in graphs}, []
    for number, application in enumerate(applications):
        graph = by_name[application["graph"]]
        tasks = [
            {"id": name, "compute_cost": cycles} for name, cycles in zip(graph.ids, graph.cycles.tolist(), strict=True)
        ]
        edges = [
            {"from": graph.ids[parent], "to": graph.ids[child], "data_size": graph.download_bytes[parent] / 1e6}
            for parent, child in graph.edges.tolist()
        ]
        dags.append({"id": str(number), "inject_at": application["time_s"], "tasks": tasks, "edges": edges})
    nodes = [{"id": name, "compute_capacity": hz} for name, hz in SPEEDS_HZ.items()]
    links = [
        {"id": a + b, "from": a, "to": b, "bandwidth": 2.5, "latency": 0.005} for a, b in permutations(SPEEDS_HZ, 2)
    ]
    return {"scenario": {"name": "mesh", "network": {"nodes": nodes, "links": links}, "dags": dags}}


def stream_s(graphs, scenario, solver="greedy", **changes):
    return best_s(partial(mec.stream, graphs, mec.load_scenario(scenario, **changes), solver, plans=False), 2)


def beside_ncsim(graphs, ncsim, folder):
    applications = mec.stream(graphs, MESH | {"applications": BESIDE_NCSIM}).applications()
    (folder / "mesh.yaml").write_text(json.dumps(for_ncsim(graphs, applications)))
    worker = [ncsim, Path(__file__).with_name("ncsim_worker.py"), folder / "mesh.yaml"]
    theirs = json.loads(subprocess.run(worker, text=True, check=True, capture_output=True).stdout)
    yield from ((f"ncsim, {name}: tasks a second", speed) for name, speed in theirs.items())
    ours = 20 * BESIDE_NCSIM / stream_s(graphs, MESH, applications=BESIDE_NCSIM)
    yield "greedy on the same stream, over ncsim's faster", ours / max(theirs.values())


def with_devices(count):
    """Each device brings as much work as before, and the cells and servers grow to match."""
    scale, campus = count // 12, mec.load_scenario("campus")
    nodes = {
        name: {"count": count // 2} if node.count else {"cores": node.cores * scale}
        for name, node in campus.nodes.items()
    }
    links = {name: {"bps": link.bps * scale} for name, link in campus.links.items()}
    return {"nodes": nodes, "links": links}


def peak_mb(*arguments):
    process = subprocess.Popen([sys.executable, "-m", "mec_rllib", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def figures(ncsim, folder):
    graphs = mec.generate(folder / "graphs", count=100, scenario="campus", seed=SEED)
    if ncsim:
        yield from beside_ncsim(graphs, ncsim, folder)
    for solver in ("greedy", "pretrained", "heft", "search"):
        yield f"campus, {solver}: tasks a second", 20 * 5000 / stream_s(graphs, "campus", solver, applications=5000)
    times_s = [stream_s(graphs, "campus", applications=count) for count in (10_000, 100_000)]
    yield "time of 100,000 applications over 10,000", times_s[1] / times_s[0]
    few_s = stream_s(graphs, "campus", **with_devices(120), applications=12_000)
    for applications, words in ((12_000, "as many"), (120_000, "ten times the")):
        many_s = stream_s(graphs, "campus", **with_devices(1200), applications=applications)
        yield f"time of 1200 devices over 120, with {words} applications", many_s / few_s
    yield "MB for a million applications", peak_mb("stream", folder / "graphs", "--set", "applications=1e6")


def run(ncsim):
    with tempfile.TemporaryDirectory() as scratch:
        yield from ({"measure": name, "value": value} for name, value in figures(ncsim, Path(scratch)))
