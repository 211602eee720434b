"""A stream again, as plainly as possible, to check the event loop against."""

import copy
import heapq
import itertools
import math
from collections import defaultdict
from functools import cache, partial

from tests.network_oracle import SLACK, Network, pieces_of


class Stream:
    """Each run has a `time_s`, a `device`, a `graph`, a `plan`, and whether that is `early`."""

    def __init__(self, scenario):
        self.network = Network(scenario)
        self.routes = cache(self.network.routes)
        self.now_s, self.events, self.order, self.free = 0.0, [], itertools.count(), defaultdict(float)

    def at(self, time_s, happen):
        heapq.heappush(self.events, (time_s, next(self.order), happen))

    def simulate(self, runs):
        applications = [Application(self, run) for run in runs]
        for application, run in zip(applications, runs, strict=True):
            self.at(run["time_s"], application.go_through)
        while self.events:
            self.now_s, _, happen = heapq.heappop(self.events)
            happen()
        return [application.totals() for application in applications]

    def hop(self, here, there, size_bytes):
        """When it arrives, and its energy."""
        link, nodes = self.network.links[here, there], self.network.nodes
        begin_s = max(self.now_s, self.free[link["queue"]] if self.network.settings["contention"] else 0)
        hold_s = sent_s(link, begin_s, 8 * size_bytes) - begin_s
        self.free[link["queue"]] = begin_s + hold_s
        return begin_s + hold_s + link.get("latency_s", 0), (nodes[here]["send_w"] + nodes[there]["receive_w"]) * hold_s


def sent_s(link, time_s, bits):
    if "rates_bps" not in link or not bits:
        return time_s + bits / link["bps"]
    slot = int(time_s / link["slot_s"])
    while True:
        bps, end_s = link["rates_bps"][slot % len(link["rates_bps"])], (slot + 1) * link["slot_s"]
        if bits <= bps * (end_s - time_s):
            return time_s + bits / bps
        bits, time_s, slot = bits - bps * (end_s - time_s), end_s, slot + 1


class Application:
    def __init__(self, stream, run):
        self.stream, self.run, self.network = stream, run, copy.copy(stream.network)
        self.network.origin = run["device"]
        self.tasks = {task["id"]: task for task in run["graph"]["nodes"]}
        self.pieces = {
            name: [piece for piece in pieces_of(task.get("input_bytes"), None, ("for", name)) if piece[2]]
            for name, task in self.tasks.items()
        }
        for edge in run["graph"]["edges"]:
            self.pieces[edge["target"]] += pieces_of(edge.get("bytes"), edge["source"], ("for", edge["target"]))
        self.place, self.finished, self.missing, self.times_s = {None: run["device"]}, {None}, {}, {}
        self.held, self.waiting = set(), {}
        self.energy_j = self.rent = self.end_s = 0

    def go_through(self, finished=None):
        for step in self.run["plan"]:
            name, pieces = step["id"], self.pieces[step["id"]]
            if name in self.place:
                wanted = [piece for piece in pieces if piece[0] == finished]
            elif self.run["early"] or all(piece[0] in self.finished for piece in pieces):
                assert step["place"] in self.network.allowed(self.tasks[name])
                self.place[name], self.missing[name] = step["place"], len(pieces)
                wanted = [piece for piece in pieces if piece[0] in self.finished]
                if not pieces:
                    self.start(name)
            else:
                continue
            for piece in wanted:
                self.ask(piece, self.place[name], partial(self.got_one, name))

    def ask(self, piece, target, then):
        route = self.stream.routes(self.place[piece[0]])[target]
        last = max(at for at, node in enumerate(route) if at == 0 or (piece, node) in self.held)
        if route[last] == target:
            then()
            return
        there = route[last + 1]
        if (piece, there) not in self.waiting:
            arrival_s, energy_j = self.stream.hop(route[last], there, piece[2])
            self.energy_j += energy_j
            self.stream.at(arrival_s, partial(self.arrived, piece, there))
        self.waiting.setdefault((piece, there), []).append(partial(self.ask, piece, target, then))

    def arrived(self, piece, node):
        self.held.add((piece, node))
        for go_on in self.waiting[piece, node]:
            go_on()

    def got_one(self, name):
        self.missing[name] -= 1
        if not self.missing[name]:
            self.start(name)

    def start(self, name):
        where, free = self.place[name], self.stream.free
        node, run_s = self.network.nodes[where], self.network.run_s(self.tasks[name], where)
        core = min(((where, k) for k in range(node["cores"])), key=free.__getitem__)
        start_s = max(self.stream.now_s, free[core])
        free[core], self.times_s[name] = start_s + run_s, (start_s, start_s + run_s)
        self.energy_j, self.rent = self.energy_j + node["compute_w"] * run_s, self.rent + node["cost_per_s"] * run_s
        self.stream.at(free[core], partial(self.finish, name))

    def finish(self, name):
        self.finished.add(name)
        self.done()
        if size_bytes := self.tasks[name].get("output_bytes"):
            self.ask((name, ("home",), size_bytes), self.run["device"], self.done)
        self.go_through(name)

    def done(self):
        self.end_s = self.stream.now_s

    def totals(self):
        settings, latency_s = self.network.settings, self.end_s - self.run["time_s"]
        energy_j = self.energy_j + self.network.nodes[self.run["device"]]["idle_w"] * latency_s
        failures = int(latency_s > (math.inf if settings["deadline_s"] is None else settings["deadline_s"]) + SLACK)
        cost = settings["phi"] * energy_j + (1 - settings["phi"]) * latency_s + self.rent + settings["omega"] * failures
        return {
            "cost": cost,
            "latency_s": latency_s,
            "energy_j": energy_j,
            "failures": failures,
            "times_s": self.times_s,
        }
