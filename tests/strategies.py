"""Small random graphs and scenarios, with the awkward cases: pins, limits, zeros and loose tasks."""

import numpy as np
from hypothesis import strategies as st

import mec_rllib as mec

seeds = st.integers(0, 2**32 - 1)


def random_graph(seed, most_tasks=9, scale=1.0):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, most_tasks + 1)
    nodes = []
    for index in rng.permutation(count):
        cycles, up, down = rng.uniform([1e6, 1e3, 1e2], [1e8, 5e4 * scale, 3e4]) * (rng.random(3) > 0.05)
        nodes.append({"id": f"t{index}", "cycles": cycles, "upload_bytes": up, "download_bytes": down})
        if rng.random() < 0.12:
            nodes[-1]["pin"] = rng.choice(["local", "edge"])
        if rng.random() < 0.1:
            nodes[-1]["max_delay_s"] = rng.uniform(0.01, 0.1)
    edges = [{"source": f"t{a}", "target": f"t{b}"} for b in range(count) for a in range(b) if rng.random() < 0.3]
    return mec.load_graph({"nodes": nodes, "edges": edges})


graphs = seeds.map(random_graph)
services = seeds.map(lambda seed: random_graph(seed, scale=500))
scenarios = st.builds(
    mec.load_scenario,
    st.sampled_from(["device-edge", "low-battery"]),
    phi=st.sampled_from([0, 0.3, 0.5, 1]),
    omega=st.sampled_from([0, 1]),
    timing=st.sampled_from(["paper", "paper", "mrlco"]),
    uplink_bps=st.sampled_from([2e6, 8e6]),
    vms=st.sampled_from([1, 8]),
    deadline_s=st.sampled_from([None, None, 0.12]),
    max_charge_s=st.sampled_from([0.1, 0.01, 0]),
    charger_distance_m=st.sampled_from([1, 2.5]),
)
uav_scenarios = st.builds(
    mec.load_scenario,
    st.just("uav"),
    alpha=st.sampled_from([0, 0.5, 0.9, 1]),
    allocation=st.sampled_from(["equal", "sqrt"]),
    edge_hz=st.sampled_from([1.5e10, 2e8]),
    delay_limit_s=st.sampled_from([200, 2]),
    energy_limit_j=st.sampled_from([200, 5]),
)


def places_for(graph, seed):
    """A legal place for each task id."""
    rng = np.random.default_rng(seed)
    return {task["id"]: task.get("pin", str(rng.choice(["local", "edge"]))) for task in graph.tasks()}


def every_placement(graph, order):
    pins = {task["id"]: task.get("pin") for task in graph.tasks()}
    for bits in range(2 ** len(order)):
        plan = [{"id": name, "place": ("local", "edge")[bits >> at & 1]} for at, name in enumerate(order)]
        if all(pins[step["id"]] in (None, step["place"]) for step in plan):
            yield plan
