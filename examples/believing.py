"""A solver of your own, for `--solver believing:search`: the best that a device does by trusting a wrong belief."""

import mec_rllib as mec


def search(graph, scenario):
    return mec.solve(graph, "device-edge", "search").plan
