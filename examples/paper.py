"""A paper's usual figures and table on campus, for your own solver beside the baselines.

    python examples/paper.py FOLDER [--quick]

Each study gets a folder with `cost.pdf` and the other figures, `table.tex`, and the figures' numbers as CSV.
"""

import argparse
from pathlib import Path

import mec_rllib as mec


def mine(task):
    """Yours goes here. This one is greedy, with a dislike of waiting for data."""
    return min(task.options, key=lambda node: task.options[node].cost + 0.3 * task.options[node].ready_s)


SOLVERS = {"mine": mine, "heft": "heft", "greedy": "greedy", "search": "search", "pretrained": "pretrained"}
STUDIES = {
    "table": None,
    "devices": {"nodes.north.count,nodes.south.count": [2, 4, 6, 8, 10]},
    "arrival-rate": {"arrivals_per_s": [0.2, 0.4, 0.6, 0.8, 1]},
    "link-rate": {"links.north-up.bps,links.south-up.bps": ["5 Mbps", "10 Mbps", "20 Mbps", "40 Mbps", "80 Mbps"]},
}


def main(folder, quick=False):
    graphs = mec.generate(count=10 if quick else 100, scenario="campus", seed=1)
    scenario = mec.load_scenario("campus", applications=20 if quick else 500)
    for name, vary in STUDIES.items():
        comparison = mec.evaluate(graphs, scenario, SOLVERS, vary=vary, draws=2 if quick else 6, out=folder / name)
        print(comparison, end="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="a few short streams, whose figures mean nothing")
    main(**vars(parser.parse_args()))
