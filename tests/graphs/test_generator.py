import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mec_rllib as mec


@given(st.integers(1, 80), st.floats(0, 1), st.floats(0, 1), st.integers(0, 99))
def test_daggens_rules(tasks, width, density, seed):
    (graph,) = mec.generate(tasks=tasks, width=width, density=density, seed=seed)
    sizes = np.bincount(graph.levels)
    assert len(graph) == tasks and sizes.max() <= max(1, 1.5 * tasks**width)
    assert (sizes[:-1] >= int(0.5 * tasks**width)).all()
    assert (np.diff(graph.levels[graph.edges]) == 1).all() and len(np.unique(graph.edges, axis=0)) == len(graph.edges)
    parents = np.bincount(graph.edges[:, 1], minlength=tasks)
    assert (parents <= 1 + density * sizes[graph.levels - 1]).all()


def test_sizes_follow_the_computing_share():
    (graph,) = mec.generate(tasks=500)
    local_s, transfer_s = graph.cycles / 1.5e9, (graph.upload_bytes + graph.download_bytes) / 1e6
    share = (local_s / (local_s + transfer_s))[graph.upload_bytes > 5e3]
    assert (share.min(), share.max()) == pytest.approx((0.5, 0.8), abs=0.01)
    assert graph.download_bytes == pytest.approx(0.4 * graph.upload_bytes)


def test_the_seed_decides():
    first, again, other = (mec.generate(count=2, seed=seed) for seed in (1, 1, 2))
    assert first[1].tasks() == again[1].tasks() and first[1].dependencies() == again[1].dependencies()
    assert first[0].tasks() != first[1].tasks() != other[1].tasks()
