"""Devices ask the coordinator what to do as the UAV flies over them.

mec-rllib train dtos --graphs network_c --scenario uav-flight --out runs/survey
mec-rllib serve runs/survey &
python examples/flight.py http://127.0.0.1:8000 survey
"""

import json
import sys
from itertools import islice
from urllib.request import Request, urlopen

import numpy as np

import mec_rllib as mec
from mec_rllib.systems.uav.channel import rate_stream

coordinator, service = sys.argv[1:]
devices, scenario = mec.load_graph("network_c"), mec.load_scenario("uav-flight")
# Real devices would measure their rates.
for slot, rates_bps in enumerate(islice(rate_stream(devices, scenario, np.random.default_rng(0)), 12)):
    body = json.dumps({"rates_bps": dict(zip(devices.ids, rates_bps, strict=True))}).encode()
    request = Request(f"{coordinator}/services/{service}/decision", body, {"Content-Type": "application/json"})
    with urlopen(request) as response:
        answer = json.load(response)
    offloaded = [step["id"] for step in answer["plan"] if step["place"] == "edge"]
    print(f"{slot * scenario.slot_s:4.0f} s  cost {answer['cost']:6.2f}  offload: {' '.join(offloaded)}")
