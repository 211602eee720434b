"""Fitting a policy's context, so that its corrected belief predicts the rewards that it got."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import leastsq

from mec_rllib.policies.device_edge.context import ContextKey, corrected
from mec_rllib.policies.trajectories import Trajectories
from mec_rllib.systems.device_edge.episodes import CHARGING, PLACE
from mec_rllib.systems.device_edge.replay import Episode, Replay
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario

_PRIOR = 0.03  # holds a number at 0 where the episodes say nothing of it, such as a link that was never used
_OUTLIER = 0.1  # larger errors count less than their squares, so that a failure's penalty does not decide the fit
_CLOSE_ENOUGH = 0.002
# A step's reward has kinks where its bottleneck changes, so some descents end in a wrong valley.
_STARTS, _START_SPREAD = 16, 0.8
_OFFSET = 10.0  # MINPACK's steps and tolerances are relative to the point, so it works on one that is far from 0


class Fit(NamedTuple):
    error: float  # the mean over the steps, roughly as a share of each reward
    context: np.ndarray


def episodes_in(batch: Trajectories) -> list[Episode]:
    """All that a device knows of them: each `problem` is the one that it believed in."""
    actions, rewards = batch.actions.cpu().numpy(), batch.rewards.double().cpu().numpy()
    return [
        Episode(problem, taken[: len(problem), PLACE], taken[: len(problem), CHARGING], received[: len(problem)])
        for problem, taken, received in zip(batch.problems, actions, rewards, strict=True)
    ]


def fit_context(
    episodes: Sequence[Episode],
    belief: DeviceEdgeScenario,
    keys: Sequence[ContextKey],
    present: np.ndarray,
    rng: np.random.Generator,
) -> Fit:
    """Least squares by Levenberg-Marquardt, from the most promising starts until one explains the rewards."""
    replay = Replay(episodes)
    small = np.abs(replay.received).mean() / 10 or 1.0  # errors are relative, but for rewards below this
    wanted = np.arcsinh(replay.received / small)

    def errors(context: np.ndarray) -> np.ndarray:
        return np.arcsinh(replay.rewards(corrected(belief, keys, context.tolist())) / small) - wanted

    def residuals(context: np.ndarray) -> np.ndarray:
        plain = errors(context)
        return np.concatenate([plain / np.sqrt(1 + np.abs(plain) / _OUTLIER), _PRIOR * context])

    def fit_at(context: np.ndarray) -> Fit:
        return Fit(float(np.abs(errors(context)).mean()), context)

    guesses = [present, *rng.normal(0, _START_SPREAD, (_STARTS, len(keys)))]
    starts = sorted(map(fit_at, guesses), key=lambda fit: fit.error)
    best = fit_at(present)
    for start in starts:
        if best.error < _CLOSE_ENOUGH:
            break
        far, *_ = leastsq(
            lambda point: residuals(point - _OFFSET),
            start.context + _OFFSET,
            ftol=1e-2,
            xtol=1e-4,
            factor=0.05,
            diag=np.ones(len(keys)),
            maxfev=150,
            full_output=True,  # or it warns when it runs out of steps
        )
        best = min(best, fit_at(far - _OFFSET), key=lambda fit: fit.error)
    return best
