"""The learned dispatcher: one small network scores each choice, and the task goes where the score is least.

A score is greedy's own estimate plus the network's output, so a network whose output is 0 is greedy. Its weights are
one flat array: a row of `units` for each feature, then each unit's output weight, then each feature's direct weight.
"""

import numpy as np

from mec_rllib.compiled import kernel, lean
from mec_rllib.systems.episodes import SQUASH_LIMIT
from mec_rllib.systems.network.stream.features import EXTRA_COST, FEATURES, IS_ALLOWED

_FEATURE_COUNT = len(FEATURES)
LEAST_ROOM = 1e-6  # keeps the unsquashed estimate finite


def units_of(weight_count: int) -> int:
    return (weight_count - _FEATURE_COUNT) // (_FEATURE_COUNT + 1)


@lean(reorder=True)
def best_scored(weights: np.ndarray, features: np.ndarray, hidden: np.ndarray) -> int:
    """`is_allowed` is 1 wherever a choice is scored, so its row serves as the bias."""
    units = np.uint64(len(hidden))  # unsigned indices skip the test for wrapping, which lets the loops be vectorised
    outputs_at, count = units * np.uint64(_FEATURE_COUNT), np.uint64(_FEATURE_COUNT)
    best, least = 0, np.inf
    for choice in range(len(features)):
        row = features[choice]
        if row[IS_ALLOWED] == 0:
            continue
        output = np.float32(0)
        hidden[:] = 0
        for feature in range(count):
            value = row[feature]
            output += weights[outputs_at + units + feature] * value
            for unit in range(units):
                hidden[unit] += weights[feature * units + unit] * value
        for unit in range(units):
            output += weights[outputs_at + unit] * max(hidden[unit], np.float32(0))
        # Unsquashed, so that no output can make up for a choice that is far worse.
        score = output + row[EXTRA_COST] / max(1 - row[EXTRA_COST] / SQUASH_LIMIT, LEAST_ROOM)
        if score < least or features[best, IS_ALLOWED] == 0:
            best, least = choice, score
    return best


@kernel
def choices_of(weights: np.ndarray, features: np.ndarray, units: int) -> np.ndarray:
    """Each row of weights chooses from its own slot's features."""
    hidden, choices = np.empty(units, np.float32), np.empty(len(features), np.int64)
    for slot in range(len(features)):
        choices[slot] = best_scored(weights[slot], features[slot], hidden)
    return choices
