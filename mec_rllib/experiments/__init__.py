"""Sweeps, and the papers' experiments with their reports."""

import mec_rllib.training  # noqa: F401  (sets Ray up before anything here imports it)
