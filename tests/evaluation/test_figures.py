from itertools import combinations

import pytest

from mec_rllib.evaluation.figures import figure, plot_front, plot_learning


def test_names_of_close_and_equal_points_do_not_cover_each_other():
    points = [(0.47, 0.72), (0.512, 0.244), (0.517, 0.241), (0.517, 0.241), (0.517, 0.241), (0.555, 0.23)]
    with figure() as canvas:
        ax = canvas.subplots()
        plot_front(ax, points, [f"{count} offloaded" for count in range(len(points))])
        canvas.draw_without_rendering()
        boxes = [name.get_window_extent() for name in ax.texts]
    assert len(boxes) == len(points)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize("gaps", [(0.045, 0.023), (0.33, 0.33), (-0.02, -0.03), (3.0, 0.015)])
def test_the_gap_axis_shows_numbers_over_any_range(gaps):
    rows = [{"iteration": at, "eval_cost": 1, "gap": gap, "gap_from": "heft"} for at, gap in enumerate(gaps)]
    with figure() as canvas:
        plot_learning(canvas, rows)
        low, high = canvas.axes[1].get_ylim()
        assert sum(low <= tick <= high for tick in canvas.axes[1].get_yticks()) >= 3
