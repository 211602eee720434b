from itertools import product

import numpy as np
import pytest

import mec_rllib as mec
from mec_rllib.evaluation.front import undominated

SCENARIOS = {
    "device-edge": mec.load_scenario("device-edge", kappa=5e-28),
    "uav": mec.load_scenario("uav"),
    "network": mec.load_scenario("phone-edge", **{"nodes.phone.compute_w": 2}),
}


def every_plan(graph, scenario):
    places = np.array(list(product(range(len(scenario.places)), repeat=len(graph))))
    return places, mec.score(graph, scenario, places, parts=True)


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_scores_apart_are_the_simulators(scenario):
    (graph,) = mec.generate(tasks=6, scenario=scenario, seed=3)
    places, scores = every_plan(graph, scenario)
    assert np.array_equal(scores.cost, mec.score(graph, scenario, places))
    for at in (0, 21, 63):
        steps = zip(mec.rank_order(graph, scenario), places[at], strict=True)
        result = mec.simulate(graph, scenario, [{"id": name, "place": scenario.places[place]} for name, place in steps])
        assert [part[at] for part in scores] == pytest.approx([getattr(result, part) for part in scores._fields])


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_it_finds_the_best_places_from_a_fraction_of_them(scenario):
    (graph,) = mec.generate(tasks=15, scenario=scenario, seed=4)
    found = mec.solve(graph, scenario, "genetic", effort=3000)
    assert found.cost == pytest.approx(every_plan(graph, scenario)[1].cost.min(), rel=0.005)
    assert found.plan == mec.solve(graph, scenario, "genetic", effort=3000).plan


def test_nsga_ii_finds_plans_that_no_other_beats():
    scenario = SCENARIOS["network"].changed(**{"nodes.phone.compute_w": 0.05})
    (graph,) = mec.generate(tasks=10, scenario=scenario, seed=5)
    _, scores = every_plan(graph, scenario)
    points = np.column_stack([scores.latency_s, scores.energy_j])
    found = [(one.latency_s, one.energy_j) for one in mec.front(graph, scenario, "genetic", effort=2000)]
    assert len(found) > 3 and np.array(found) == pytest.approx(points[undominated(points.tolist())])


def test_it_honours_pins_and_prefers_fewer_failures():
    tasks = [{"id": "a", "cycles": 3e9, "pin": "local"}, {"id": "b", "cycles": 3e9, "output_bytes": 1e5}]
    graph = {"directed": True, "nodes": tasks, "edges": [{"source": "a", "target": "b", "bytes": 1e6}]}
    frugal = mec.load_scenario("phone-edge", phi=1, omega=0, **{"nodes.phone.compute_w": 0.01})
    for deadline_s, places in ((None, ["phone", "phone"]), (3.5, ["phone", "edge"])):
        result = mec.solve(graph, frugal.changed(deadline_s=deadline_s), "genetic")
        assert [step["place"] for step in result.plan] == places
