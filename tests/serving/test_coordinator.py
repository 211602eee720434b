"""The coordinator as a real process."""

import io
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

import mec_rllib as mec
from benchmarks.coordinator import running_coordinator
from mec_rllib.graphs.write import native_document
from mec_rllib.serving.server import create_app


@pytest.fixture(scope="module")
def client(dtos_run):
    with (
        running_coordinator(str(dtos_run), "apps=pretrained") as (url, _),
        httpx.Client(base_url=url, timeout=60) as client,
    ):
        yield client


def test_32_clients_each_get_the_answer_of_plan(client, dtos_run, cli):
    plans = cli("plan", "network_c", "--solver", dtos_run, "--draws", 128, "--json").json

    def ask(planned):
        rates = {step["id"]: step["rate_bps"] for step in planned["plan"]}
        return client.post("/services/survey/decision", json={"rates_bps": rates}).json()

    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(ask, plans))
    assert [(one["cost"], one["plan"]) for one in answers] == [(one["cost"], one["plan"]) for one in plans]


def test_a_posted_graph(client):
    (graph,) = mec.generate()
    answer = client.post(
        "/services/apps/plan", json={"graph": native_document(graph), "settings": {"uplink_bps": "2 Mbps"}}
    )
    assert answer.json()["plan"] == mec.solve(graph, mec.load_scenario(uplink_bps=2e6), "pretrained").plan


def test_a_device_downloads_the_policy_and_adapts_it(client, cli):
    zipfile.ZipFile(io.BytesIO(client.get("/services/apps/policy").content)).extractall("downloaded")
    (adapted,) = cli("adapt", "downloaded", "face-recognition", "--iterations", 1, "--out", "mine", "--json").json
    assert adapted["cost_before_adaptation"] == mec.solve("face-recognition", solver="pretrained").cost


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("nope/decision", '{"rates_bps": []}', 404, "unknown service"),
        ("..%2Fsurvey/decision", '{"rates_bps": []}', 404, "Not Found"),
        ("survey/decision", '{"rates_bps": [1]}', 422, "expected 10"),
        ("survey/decision", '{"rates_bps": {"t0": 1}}', 422, "none given for t1"),
        ("survey/decision", '{"rates_bps": {"t0": -1}}', 422, "t0: Input should be greater"),
        ("survey/decision", '{"rates_bps": [NaN]}', 422, "rates_bps.0"),
        ("survey/decision", "{", 422, "JSON"),
        ("survey/decision", " " * 2**21, 413, "over the limit"),
        ("apps/decision", '{"rates_bps": [1]}', 422, "post a graph"),
        ("apps/plan", '{"graph": {"nodes": [], "edges": []}}', 422, "no tasks"),
        ("apps/plan", '{"graph": {}, "settings": {"trace_file": "rates.csv"}}', 422, "cannot be set"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request(client, path, body, status, cause):
    answer = client.post(f"/services/{path}", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status and cause in answer.json()["detail"]


def test_docs_and_hosts(client):
    assert "/services/{service_id}/decision" in client.get("/openapi.json").json()["paths"]
    assert client.get("/services", headers={"Host": "elsewhere.example"}).status_code == 400


def test_the_flight_example(client):
    script = Path(__file__).parents[2] / "examples/flight.py"
    printed = subprocess.check_output([sys.executable, script, str(client.base_url), "survey"], text=True)
    assert printed.count("offload:") == 12


def test_a_token(cli):
    assert "needs a token" in cli("serve", "pretrained", "--host", "0.0.0.0", code=2).err
    guarded = TestClient(create_app({}, "secret"))
    sent = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer secret"}]
    assert [guarded.get("/services", headers=headers).status_code for headers in sent] == [401, 401, 200]
    assert guarded.get("/health").json() == {"status": "ok"}
