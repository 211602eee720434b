"""Policies that a release wrote. Never write these again: a later format must read them, or migrate them."""

from pathlib import Path

import pytest

import mec_rllib as mec
from mec_rllib.training import adapt


@pytest.mark.parametrize(
    ("name", "graphs", "cost"), [("mtd3co", mec.generate(count=20, seed=1), 0.235586), ("dtos", "network_a", 24.9544)]
)
def test_version_1_plans_as_it_did_and_adapts(tmp_path, name, graphs, cost):
    policy = Path(__file__).parent / "version1" / name
    assert mec.evaluate(graphs, solvers=[policy]).summary[0]["cost"] == pytest.approx(cost, rel=1e-3)
    assert [row["iteration"] for row in adapt(policy, graphs, tmp_path / "run", iterations=1)] == [0, 1]
