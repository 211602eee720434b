import numpy as np
import pytest

import mec_rllib as mec
from mec_rllib.evaluation.intervals import relative_difference


def test_the_interval_is_paired_and_covers_the_truth():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(60):
        reference = rng.uniform(1, 10, (1, 40))
        _, (low, high) = relative_difference(reference * rng.normal(1.05, 0.01, 40), reference)
        assert high - low < 0.02  # unpaired, it would be some thirty times as wide
        covered += low < 0.05 < high
    assert 50 <= covered <= 60


def test_runs_that_disagree_widen_the_interval():
    reference = np.ones((1, 50))
    difference, (low, high) = relative_difference(np.array([[1.0], [1.1], [1.2]]) * reference, reference)
    assert difference == pytest.approx(0.1) and low < 0.04 and high > 0.16


def test_a_gap_says_what_it_is_from():
    family = mec.generate(count=5)
    proven = mec.evaluate(family, solvers=["heft", "exact"])
    assert proven["heft"]["gap_from"] == "the rank-order optimum"
    assert proven["heft"]["gap"] == pytest.approx(proven["heft"]["cost"] / proven["exact"]["cost"] - 1)
    for comparison in (
        mec.evaluate(family, solvers=["heft", "search"]),
        mec.evaluate(family, "low-battery", ["heft", "exact"]),
    ):
        assert comparison["heft"]["gap_from"] == "the best plan found" and comparison["heft"]["gap"] > 0


def test_a_label_pools_runs():
    family = mec.generate(count=4)
    pooled, apart = (mec.evaluate(family, solvers=one) for one in ({"both": ["local", "edge"]}, ["local", "edge"]))
    assert pooled["both"]["runs"] == 2
    assert pooled["both"]["cost"] == pytest.approx((apart["local"]["cost"] + apart["edge"]["cost"]) / 2)
