"""A seeded fuzz run: whatever is done to a file, a command gives a finite cost or a clear error."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

import mec_rllib as mec
from mec_rllib.graphs.draft import ReadOptions
from tests.graphs.test_jobs import HEADER, ROWS

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 100))
JOBS = ReadOptions(format="alibaba", draw_missing=True)
PIECES = [
    *(b"", b"null", b"[]", b"{}", b"-1", b"0", b"1e999", b"1e-320", b"9" * 25, b"nan", b"true", b"a", b"1e29"),
    *(b'"', b",", b";", b"\n", b"\0", b"\xff", b" ", b":", b"_", b"-", b".", b"*", b"phone", b"edge"),
]
GRAPH = "id,cycles,output (kB),parents\ncamera,2e6,230,\ndetect,4.2e8,1,camera\n"
NETWORK = """system: network
arrivals_per_s: 0.5
applications: 5
run_time_noise: 0.1
deadline_s: 1
nodes:
  phone: {role: device, count: 2, hz: 1.5 GHz, send_w: 0.5}
  edge: {hz: 5e9, cores: 2}
links:
  up: {from: phone, to: edge, bps: 20 Mbps, latency_s: 5 ms, shared: true, fading: 0.5, coherence_s: 2}
  down: {from: edge, to: phone, bps: 4e7, rates_bps: [1e6, 0, 4e7], slot_s: 1}
"""


def streamed(**changes):
    return mec.stream("app.csv", mec.load_scenario("campus", applications=3, **changes))


READERS = {
    "network.yaml": (NETWORK, lambda path: mec.stream("app.csv", path)),
    "arrivals.csv": ("time_s,device,graph\n0.5,north-1,app\n2,south,app\n", lambda path: streamed(arrivals_file=path)),
    "trace.csv": ("time_s,Mbps\n0,4\n1,0\n2.5,30\n", lambda path: streamed(**{"links.north-up.trace_file": path})),
    "times.csv": (
        "task,time (ms)\ncamera,0.4\ndetect,8\n",
        lambda path: mec.solve(mec.load_graph("app.csv", seconds={"edge": path}), solver="heft"),
    ),
    "jobs.csv": (
        HEADER + ROWS,
        lambda path: mec.stream(path, {"base": "campus", "applications": 3}, reader=JOBS),
    ),
}


@pytest.mark.parametrize("name", READERS)
def test_a_mangled_file_is_used_or_clearly_refused(monkeypatch, tmp_path, name):
    monkeypatch.chdir(tmp_path)
    Path("app.csv").write_text(GRAPH)
    (text, use), rng, refused = READERS[name], random.Random(0), 0
    for _ in range(ROUNDS):
        content = text.encode()
        for _ in range(rng.choice([1, 1, 2])):
            at = rng.randrange(len(content))
            content = content[:at] + rng.choice(PIECES) + content[at + rng.randrange(5) :]
        Path(name).write_bytes(content)
        try:
            assert np.isfinite(use(name).cost), content
        except mec.InputError:
            refused += 1
    assert 0 < refused < ROUNDS
