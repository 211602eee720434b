"""Random numbers that are a function of a key and a count, so that every solver meets the same ones."""

import numpy as np

from mec_rllib.compiled import lean

_BRIDGE_SLOTS = 128  # the correlation over this many is below 1e-13
_SLOTS_PER_COHERENCE = 4
# For a slot that is midway between two known ones, from the widest such pair down: its mean's weight, and its spread.
_CORRELATIONS = np.exp(-(2.0 ** np.arange(6, -1, -1)) / _SLOTS_PER_COHERENCE)
_WEIGHTS = _CORRELATIONS / (1 + _CORRELATIONS**2)
_SPREADS = np.sqrt((1 - _CORRELATIONS**2) / (1 + _CORRELATIONS**2))


def fading_slot_s(coherence_s: float) -> float:
    return coherence_s / _SLOTS_PER_COHERENCE


@lean
def mixed(key: np.uint64, count: int) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = key + np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@lean
def uniform(key: np.uint64, count: int) -> float:
    """Between 0 and 1, and neither."""
    return (float(mixed(key, count) >> np.uint64(12)) + 0.5) / 2.0**52


@lean
def normal(key: np.uint64, count: int) -> float:
    return np.sqrt(-2 * np.log(uniform(key, 2 * count))) * np.cos(2 * np.pi * uniform(key, 2 * count + 1))


@lean
def fading_level(key: np.uint64, slot: int) -> float:
    """A unit Gaussian AR(1) process at any slot, in a few steps and with no state.

    Slots that are far apart are independent. Each one between is drawn given the two that it is midway between.
    """
    low, width = slot - slot % _BRIDGE_SLOTS, _BRIDGE_SLOTS
    at_low, at_high, depth = normal(key, low), normal(key, low + width), 0
    while low != slot:
        width //= 2
        middle = _WEIGHTS[depth] * (at_low + at_high) + _SPREADS[depth] * normal(key, low + width)
        if slot < low + width:
            at_high = middle
        else:
            low, at_low = low + width, middle
        depth += 1
    return at_low
