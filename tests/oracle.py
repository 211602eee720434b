"""Both models again, as plainly as possible, to check the kernels against."""

import math

import networkx as nx

SLACK = 1e-12


def device_edge(graph, scenario, plan):
    g, s = graph.to_networkx(), scenario
    mrlco = s.timing == "mrlco"
    harvest_w = s.charge_efficiency * s.charger_w * s.charge_gain / max(s.charger_distance_m, 1) ** s.path_loss_exponent
    cpu = up = vm = down = charger = energy = failures = 0
    battery = min(s.battery_j, s.battery_capacity_j)
    finish, uploaded, charges = {}, {}, []
    for step in plan:
        name, task, local = step["id"], g.nodes[step["id"]], step["place"] == "local"
        parents = list(g.predecessors(name))
        ready = max((finish[parent] for parent in parents), default=0)
        if local:
            used = s.kappa * s.device_hz**2 * task["cycles"]
        else:
            t_up, t_down = 8 * task["upload_bytes"] / s.uplink_bps, 8 * task["download_bytes"] / s.downlink_bps
            used = s.upload_w * t_up + s.download_w * t_down
        charge = step.get("charge_s")
        if charge is None:
            options = [k / 100 for k in range(round(s.max_charge_s * 100) + 1)] if harvest_w else [0]
            wanted = min(used, s.battery_capacity_j) - SLACK
            charge = next((one for one in options if battery + harvest_w * one >= wanted), options[-1])
        waits_for = max((uploaded.get(p, finish[p]) for p in parents), default=0) if mrlco and not local else ready
        start = max(cpu if local else up, waits_for, charger)
        charger = start + charge if charge else charger
        if local:
            finish[name] = cpu = start + charge + task["cycles"] / s.device_hz
        else:
            uploaded[name] = start + charge + t_up
            up = up if mrlco and not parents else uploaded[name]
            vm = max(vm, uploaded[name]) + task["cycles"] * s.vms / s.edge_hz
            finish[name] = down = (vm if mrlco else max(down, vm)) + t_down
        battery = min(battery + harvest_w * charge, s.battery_capacity_j)
        failures += (
            used > battery + SLACK
            or finish[name] - ready > task.get("max_delay_s", math.inf) + SLACK
            or (s.deadline_s is not None and finish[name] > s.deadline_s + SLACK)
        )
        battery, energy = max(battery - used, 0), energy + used
        charges.append(charge)
    latency = max(finish.values())
    cost = s.phi * energy + (1 - s.phi) * latency + s.omega * failures
    return {"cost": cost, "latency_s": latency, "energy_j": energy, "failures": failures, "charges": charges}


def uav(graph, scenario, offloaded, rates_bps):
    g, s = graph.to_networkx(), scenario
    cycles = dict(g.nodes(data="cycles"))
    claims = {name: math.sqrt(cycles[name]) if s.allocation == "sqrt" else cycles[name] > 0 for name in offloaded}
    finish, energy = {}, 0
    for name in nx.topological_sort(g):
        task = g.nodes[name]
        if name in offloaded:
            send = 8 * task["upload_bytes"] / rates_bps[name]
            wait = cycles[name] and cycles[name] / (s.edge_hz * claims[name] / sum(claims.values()))
            delay, used = send + wait, s.transmit_w * send + task.get("idle_w", s.idle_w) * wait
        else:
            delay = cycles[name] / task.get("device_hz", s.device_hz)
            used = s.compute_w * delay
        finish[name] = max((finish[parent] for parent in g.predecessors(name)), default=0) + delay
        energy += used
    latency = max(finish.values())
    late, drained = latency > s.delay_limit_s, energy > s.energy_limit_j
    cost = s.alpha * latency + (1 - s.alpha) * energy + s.delay_penalty * late + s.energy_penalty * drained
    return {"cost": cost, "latency_s": latency, "energy_j": energy, "failures": late + drained}
