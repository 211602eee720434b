"""From what a network wants for a task to the env's action. A *choice* is (place, charging), each from -1 to 1."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mec_rllib.systems import Decision
from mec_rllib.systems.device_edge.episodes import CHARGING, PLACE, DeviceEdgeEpisodes
from mec_rllib.systems.device_edge.features import CONTROLS, FEATURES

EXTRA_LEVELS = 4  # 0 to 3 hundredths of a second on top of just enough
OPTIONS = np.array([(place, extra) for place in (-1, 1) for extra in np.linspace(-1, 1, EXTRA_LEVELS)])
_COLUMN = {name: len(FEATURES) + index for index, name in enumerate(CONTROLS)}
_BY_PLACE = {
    name: slice(_COLUMN[f"local_{name}"], _COLUMN[f"edge_{name}"] + 1)
    for name in ("allowed", "enough_steps", "spare_steps")
}


class Controls(NamedTuple):
    """The end of an observation, as arrays or as tensors. The first three have a last axis for the place."""

    allowed: Any
    enough_steps: Any
    spare_steps: Any
    max_steps: Any
    battery_share: Any
    unit_cost: Any

    @classmethod
    def of(cls, observations: Any) -> Self:
        return cls(
            allowed=observations[..., _BY_PLACE["allowed"]],
            enough_steps=observations[..., _BY_PLACE["enough_steps"]],
            spare_steps=observations[..., _BY_PLACE["spare_steps"]],
            max_steps=observations[..., _COLUMN["max_charge_steps"]],
            battery_share=observations[..., _COLUMN["battery_share"]],
            unit_cost=observations[..., _COLUMN["unit_cost"]],
        )


class Choosing:
    """For a class whose `settings.charging` says how it charges."""

    settings: Any

    def execute(self, wanted: np.ndarray, controls: Controls) -> tuple[np.ndarray, np.ndarray]:
        """The env's actions for these choices, and the choices that they amount to."""
        rows = np.arange(len(wanted))
        place = np.where(controls.allowed.all(1), wanted[:, PLACE] > 0, controls.allowed[:, 1]).astype(np.int64)
        share = (wanted[:, CHARGING] + 1) / 2
        if self.settings.charging == "absolute":
            steps = np.rint(share * controls.max_steps)
        else:
            extra = np.minimum(np.rint(share * (EXTRA_LEVELS - 1)), self.spare_steps(controls)[rows, place])
            steps = controls.enough_steps[rows, place] + extra
        return np.array([place, steps], np.int64).T, self.choices_of(place, steps, controls)

    def choices_of(self, place: np.ndarray, steps: np.ndarray, controls: Controls) -> np.ndarray:
        if self.settings.charging == "absolute":
            share = steps / np.maximum(controls.max_steps, 1)
        else:
            share = (steps - controls.enough_steps[np.arange(len(place)), place]) / (EXTRA_LEVELS - 1)
        return np.array([place, share], np.float32).T * 2 - 1

    def spare_steps(self, controls: Controls) -> Any:
        return controls.spare_steps if self.settings.charging == "learned" else 0 * controls.spare_steps

    def legal_options(self, controls: Controls, levels: Any) -> Any:
        legal = (controls.allowed[..., None] > 0) & (levels <= self.spare_steps(controls)[..., None])
        return legal.reshape(*legal.shape[:-2], -1)

    def likeliest(self, logits: np.ndarray, controls: Controls, rng: np.random.Generator | None) -> np.ndarray:
        """Of the legal OPTIONS or, given `rng`, a sample of them."""
        logits = np.where(self.legal_options(controls, np.arange(EXTRA_LEVELS)), logits, -1e9)
        return OPTIONS[(logits if rng is None else rng.gumbel(logits)).argmax(-1)]


def played(problems: Sequence[Any], act: Callable[[np.ndarray], np.ndarray]) -> list[Decision]:
    """`act` is given each step's observations in turn."""
    episodes = DeviceEdgeEpisodes(problems)
    while not episodes.done.all():
        episodes.step(np.ascontiguousarray(act(episodes.observe()[0])))
    return episodes.decisions()
