"""The cost of search and of pretrained: above the rank-order optimum, or (the last rows) above heft."""

import mec_rllib as mec
from benchmarks.timing import SEED
from mec_rllib.evaluation.comparison import percent

SPARSE = {"width": 0.8, "density": 0.4}
AGAINST_EXACT = {
    "sparse": (SPARSE, {}),
    "wide": ({"width": 0.9, "density": 0.6}, {}),
    "n30": ({"tasks": 30}, {}),
    "10 tasks": ({"tasks": 10}, {}),
    "narrow": ({"tasks": 25, "width": 0.3, "density": 0.9}, {}),
    "dense": ({"tasks": 25, "width": 0.7, "density": 1}, {}),
    "2 Mbit/s": ({}, {"uplink_bps": 2e6, "downlink_bps": 2e6}),
    "4 Mbit/s": ({}, {"uplink_bps": 4e6, "downlink_bps": 4e6}),
    "20 Mbit/s": ({}, {"uplink_bps": 2e7, "downlink_bps": 2e7}),
    "phi 0": ({}, {"phi": 0}),
    "phi 0.2": ({}, {"phi": 0.2}),
    "phi 0.9": ({}, {"phi": 0.9}),
}
AGAINST_HEFT = {
    "low-battery": (SPARSE, {"base": "low-battery"}),
    "100 tasks": ({"tasks": 100, "count": 30}, {}),
    "1000 tasks": ({"tasks": 1000, "count": 6}, {}),
}


def run():
    for reference, families in (("exact", AGAINST_EXACT), ("heft", AGAINST_HEFT)):
        for name, (shape, scenario) in families.items():
            graphs = mec.generate(**{"count": 200, "seed": SEED} | shape)
            solvers = dict.fromkeys([reference, "heft", "pretrained", "search"])
            rows = mec.evaluate(graphs, scenario, list(solvers), baseline=reference)
            yield (
                {"family": name, "against": reference}
                | {one: percent(rows[one]["difference"]) for one in ("heft", "pretrained", "search")}
                | {"failures": sum(rows[one]["failures"] for one in ("pretrained", "search"))}
            )
