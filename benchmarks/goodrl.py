"""GOODRL's own arrivals on its 24 machines. The folder holds `graphs/` (DAX), `pool.yaml` and `arrivals.csv`."""

import mec_rllib as mec


def run(goodrl):
    graphs = [mec.load_graph(path, reference_hz=1.6e9) for path in sorted((goodrl / "graphs").iterdir())]
    for solver in ("greedy", "heft", "pretrained"):
        result = mec.stream(graphs, goodrl / "pool.yaml", solver, plans=False)
        yield {"solver": solver, "mean latency (s)": result.latency_s, "µs a task": 1e6 * result.decision_s}
