"""Gymnasium's interface for many episodes in one kernel call."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mec_rllib.envs.slots import RENDER_MODES, EnvSlots, Slots
from mec_rllib.systems import Problem


class OffloadingVectorEnv(VectorEnv):
    """As OffloadingEnv. Equal seeds in a list of seeds give equal episodes.

    With `autoreset_mode` DISABLED, a finished episode stands still, with no reward, until a `reset` restarts it.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2, "autoreset_mode": AutoresetMode.NEXT_STEP}
    slots_class: type[Slots] = EnvSlots

    def __init__(
        self, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **settings: Any
    ) -> None:
        if AutoresetMode(autoreset_mode) == AutoresetMode.SAME_STEP:
            raise ValueError('for same-step resets, pass vectorization_mode="sync"')
        self.num_envs, self.slots = num_envs, self.slots_class(**settings)
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.render_mode = self.slots.render_mode
        self.single_observation_space, self.single_action_space = self.slots.observation_space, self.slots.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: Any = None, options: dict | None = None) -> tuple[Any, dict[str, Any]]:
        """`seed` is one for all, or a list with a seed or None for each. `options["reset_mask"]` restarts only some."""
        seeds = list(seed) if isinstance(seed, list | tuple | np.ndarray) else [None] * self.num_envs
        if len(seeds) != self.num_envs:
            raise ValueError(f"expected {self.num_envs} seeds, got {len(seeds)}")
        mask = (options or {}).get("reset_mask")
        if mask is not None and (np.shape(mask) != (self.num_envs,) or np.asarray(mask).dtype != bool):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans")
        slots = range(self.num_envs) if mask is None else np.flatnonzero(mask).tolist()
        first_seed = (
            seed
            if isinstance(seed, int | np.integer)
            else next((seeds[at] for at in slots if seeds[at] is not None), None)
        )
        super().reset(seed=None if first_seed is None else int(first_seed))
        problems = self._draw({slot: seeds[slot] for slot in slots})
        if len(problems) == self.num_envs:
            self.slots.start(list(problems.values()))
        else:
            for slot, problem in problems.items():
                self.slots.restart(slot, problem)
        return self._observe(problem=self._as_seen(problems))

    def _as_seen(self, slots: Iterable[int]) -> dict[int, Problem]:
        return {slot: self.slots.problem(slot) for slot in slots}

    def _draw(self, seeds: Mapping[int, int | None]) -> dict[int, Problem]:
        draw = self.slots.source.draw
        seeded = {one: draw(np.random.default_rng(one)) for one in dict.fromkeys(seeds.values()) if one is not None}
        return {slot: draw(self.np_random) if one is None else seeded[one] for slot, one in seeds.items()}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        restarts = self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
        finished = np.flatnonzero(self.slots.done).tolist() if restarts else []
        rewards, results = self.slots.step(np.asarray(actions))
        for slot in finished:
            self.slots.restart(slot, self.slots.source.draw(self.np_random))
        observations, infos = self._observe(problem=self._as_seen(finished), result=results)
        return observations, rewards, self.slots.done, np.zeros(self.num_envs, bool), infos

    def action_masks(self) -> np.ndarray:
        return self.slots.masks()

    def render(self) -> Any:
        return tuple(self.slots.render(slot) for slot in range(self.num_envs))

    def _observe(self, **by_slot: Mapping[int, object]) -> tuple[Any, dict[str, Any]]:
        """In Gymnasium's form, where `_key` says which slots have a `key`."""
        observations, infos = self.slots.observe()
        infos |= {f"_{key}": np.ones(self.num_envs, bool) for key in infos}
        for key, values in by_slot.items():
            if values:
                infos[key], infos[f"_{key}"] = np.empty(self.num_envs, object), np.zeros(self.num_envs, bool)
                infos[key][list(values)] = np.fromiter(values.values(), object, len(values))
                infos[f"_{key}"][list(values)] = True
        return observations, infos
