"""Paired bootstrap intervals."""

from collections.abc import Sequence

import numpy as np

_RESAMPLES = 2000
Interval = tuple[float, float]


def relative_difference(
    values: np.ndarray, reference: np.ndarray, with_interval: bool = True, groupings: Sequence[np.ndarray] | None = None
) -> tuple[float | None, Interval | None]:
    """mean(values) / mean(reference) - 1, and its 95% interval. Both are (runs, problems).

    Problems are resampled in pairs, so their own spread cancels; each side's runs are resampled too. Problems that
    are not independent are resampled by `groupings`, each of which gives every problem a group.
    """
    if not reference.any():
        return (None if values.any() else 0.0), None
    difference = float(_relative(values.mean(), reference.mean()))
    rng, count = np.random.default_rng(0), values.shape[1]
    groups = [np.unique(labels, return_inverse=True)[1] for labels in groupings or [np.arange(count)]]
    if not with_interval or (len(values) == len(reference) == 1 and not np.any(groups)):
        return difference, None
    differences = []
    batch = max(1, min(_RESAMPLES, 2_000_000 // count))
    for _ in range(0, _RESAMPLES, batch):
        problems = np.prod([_weights(rng, group.max() + 1, batch)[:, group] for group in groups], axis=0)
        top, bottom = (((problems @ side.T) * _weights(rng, len(side), batch)).sum(1) for side in (values, reference))
        differences.append(_relative(top[bottom != 0], bottom[bottom != 0]))
    low, high = np.quantile(np.concatenate(differences), [0.025, 0.975])
    return difference, (float(low), float(high))


def _relative(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Positive where `values` are higher, even under a cost of the user's own that is negative."""
    return (values / reference - 1) * np.sign(reference)


def _weights(rng: np.random.Generator, count: int, resamples: int) -> np.ndarray:
    return rng.multinomial(count, np.full(count, 1 / count), resamples) / count


def band(values: np.ndarray, groupings: Sequence[np.ndarray] | None = None) -> Interval | None:
    """The 95% interval of the mean of (runs, problems)."""
    size = float(np.abs(values).mean()) or 1.0
    interval = relative_difference(values, np.full((1, values.shape[1]), size), True, groupings)[1]
    return interval and (size * (interval[0] + 1), size * (interval[1] + 1))


def mean_interval(values: np.ndarray) -> Interval | None:
    """Of the mean of (runs, problems), over the runs alone: how much the seed matters."""
    return band(values.mean(1, keepdims=True))
