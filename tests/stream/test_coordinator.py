import json

import pytest
from fastapi.testclient import TestClient

import mec_rllib as mec
from mec_rllib.graphs.write import native_document
from mec_rllib.serving.server import create_app
from mec_rllib.serving.services import load_services
from tests.stream.cases import random_stream

SOLVERS = ["greedy", "pretrained", "edge", "tests.stream.cases:cheapest"]
CHAIN = {
    "directed": True,
    "nodes": [{"id": "a", "cycles": 1e6, "pin": "local"}, {"id": "b", "cycles": 3e8}, {"id": "c", "cycles": 1}],
    "edges": [{"source": "a", "target": "b", "bytes": 50_000}, {"source": "b", "target": "c", "bytes": 10}],
}
READY = {"graph": CHAIN, "task": "b", "device": "south-2", "finished": {"a": "south-2"}}


def client_of(solvers, scenario):
    services = load_services([f"{at}={solver}" for at, solver in enumerate(solvers)], scenario, {})
    return TestClient(create_app(services), base_url="http://localhost")


@pytest.fixture(scope="module")
def campus():
    return client_of(["greedy", "heft"], "campus")


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("case", ["campus", 1, 2])
def test_a_stream_that_asks_the_coordinator_goes_as_one_that_does_not(tmp_path, solver, case):
    graphs, scenario = mec.generate(count=3, scenario="campus", tasks=12), {"base": "campus-busy", "applications": 15}
    if case != "campus":
        _, graphs, scenario = random_stream(case, tmp_path)
    client = client_of([solver], scenario)

    def ask(task):
        answer = client.post("/services/0/place", json={"graph": native_document(task.graph), **task.state()})
        assert answer.status_code == 200, answer.text
        assert answer.json()["finish_s"] == pytest.approx(task.options[answer.json()["place"]].finish_s)
        return answer.json()["place"]

    asked, alone = (list(mec.stream(graphs, scenario, one).applications()) for one in (ask, solver))
    assert asked == alone


def test_the_present_rates_and_queues_move_a_task(campus):
    def place(**state):
        return campus.post("/services/0/place", json=READY | state).json()["place"]

    uplink = {"from": "south-2", "to": "south-edge"}
    assert place() == "south-edge"
    assert place(nodes={"south-edge": {"wait_s": 1}}) == "north-edge"
    assert place(links=[uplink | {"bps": "1 Mbps"}]) == place(links=[uplink | {"wait_s": 2}]) == "south-2"
    assert place(links=[uplink | {"bps": 0}], copies=[{"maker": "a", "node": "south-edge"}]) == "south-edge"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"task": "z"}, "unknown task"),
        ({"task": "a"}, "already placed"),
        ({"task": "c"}, "its parent 'b' is not among the `finished`"),
        ({"device": "south"}, "several nodes"),
        ({"device": "cloud"}, "not a device"),
        ({"finished": {"a": "cloud"}}, "cannot run on cloud"),
        ({"nodes": {"moon": {}}}, "unknown node"),
        ({"nodes": {"cloud": {"wait_s": -1}}}, "wait_s"),
        ({"links": [{"from": "south-2", "to": "cloud"}]}, "no link"),
        ({"copies": [{"maker": "c", "node": "cloud"}]}, "does not need"),
        ({"queues": {}}, "unknown setting"),
        ({"age_s": float("nan")}, "age_s"),
    ],
)
def test_a_bad_request_is_named(campus, changes, cause):
    answer = campus.post(
        "/services/0/place", content=json.dumps(READY | changes), headers={"content-type": "application/json"}
    )
    assert answer.status_code == 422 and cause in answer.json()["detail"]


def test_an_early_solver_places_no_single_task_and_a_request_names_no_file(campus):
    assert "post the graph to /plan" in campus.post("/services/1/place", json=READY).json()["detail"]
    for settings in (
        {"arrivals_file": "a.csv"},
        {"links.fibre.trace_file": "a.csv"},
        {"links": {"fibre": {"trace_file": "a"}}},
    ):
        assert (
            "over HTTP" in campus.post("/services/1/plan", json={"graph": CHAIN, "settings": settings}).json()["detail"]
        )
