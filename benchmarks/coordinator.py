"""The coordinator under 32 clients, which share the machine with it."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle

import numpy as np
import psutil

import mec_rllib as mec
from benchmarks.timing import SEED, command, sparse_shape
from mec_rllib.graphs.write import native_document
from mec_rllib.policies.card import pretrained_folder

CLIENTS = 32


@contextmanager
def running_coordinator(*runs):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with subprocess.Popen(
        [sys.executable, "-m", "mec_rllib", "serve", *runs, "--port", str(address[1])], stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as attempt:
                    if attempt.connect_ex(address) == 0:
                        break
                time.sleep(0.1)
            yield f"http://{address[0]}:{address[1]}", psutil.Process(server.pid)
        finally:
            server.terminate()


async def latencies_s(url, path, bodies, clients=CLIENTS):
    """Bare sockets, since an HTTP library would take more of the two cores than the coordinator does."""

    async def client(own):
        reader, writer = await asyncio.open_connection(*url.removeprefix("http://").split(":"))
        times_s = []
        for body in map(json.dumps, own):
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
            started_s = time.perf_counter()
            writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            answer = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
            times_s.append(time.perf_counter() - started_s)
            assert answer.startswith(b"HTTP/1.1 200")
        writer.close()
        return times_s

    return np.concatenate(await asyncio.gather(*(client(bodies[index::clients]) for index in range(clients))))


async def slowdown_behind(url, path, small, large):
    """One client's small plans, while the others wait for large ones. Also how many times longer they take."""
    alone_s = await latencies_s(url, path, small, clients=1)
    load = asyncio.create_task(latencies_s(url, path, large))
    await asyncio.sleep(1)  # until the large ones are queued
    behind_s = []
    for body in cycle(small):
        behind_s.extend(await latencies_s(url, path, [body], clients=1))
        if load.done():
            break
    await load
    return behind_s, float(np.mean(behind_s) / np.mean(alone_s))


def row(name, a_second, times_s, server):
    return {
        "request": name,
        "a second": a_second,
        "99th percentile (ms)": 1e3 * float(np.quantile(times_s, 0.99)),
        "memory after (MB)": server.memory_info().rss / 1e6,
    }


def ready_tasks(**settings):
    graphs = mec.generate(scenario="campus", seed=SEED, **settings)
    return [{"graph": native_document(one), "task": one.ids[0]} for one in graphs]


def run():
    rates = [{"rates_bps": one} for one in np.random.default_rng(SEED).uniform(8e5, 8e7, (10_000, 10)).tolist()]
    small, large = (
        [{"graph": native_document(one)} for one in mec.generate(count=count, tasks=tasks, density=0.2, seed=SEED)]
        for count, tasks in ((500, 20), (32, 1000))
    )
    ready, ready_in_large = ready_tasks(count=500), ready_tasks(count=32, **sparse_shape(1000))
    loads = [
        ("decision", "service/decision", rates[:1000]),
        ("decision, ten times as many", "service/decision", rates),
        ("plan, 20 tasks", "pretrained/plan", small),
        ("plan, 1000 tasks", "pretrained/plan", large),
        ("place, 20 tasks", "dispatcher/place", ready),
        ("place, 1000 tasks", "dispatcher/place", ready_in_large),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        command("train", "dtos", "--iterations", 5, "--actors", 0, "--out", scratch)()
        services = f"service={scratch}", "pretrained", f"dispatcher={pretrained_folder('network')}"
        with running_coordinator(*services) as (url, server):
            for name, path, bodies in loads:
                started_s = time.perf_counter()
                times_s = asyncio.run(latencies_s(url, f"/services/{path}", bodies))
                yield row(name, len(bodies) / (time.perf_counter() - started_s), times_s, server)
            times_s, ratio = asyncio.run(slowdown_behind(url, "/services/pretrained/plan", small[:100], large))
            mixed = row("plan, 20 tasks, behind those of 1000", len(times_s) / sum(times_s), times_s, server)
            yield mixed | {"times as long as alone": ratio}
