"""Random layered task graphs, by daggen's rules."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from mec_rllib.compiled import kernel
from mec_rllib.errors import InputError
from mec_rllib.graphs.task_graph import (
    MAX_DEPENDENCIES,
    MAX_TASKS,
    SIZES,
    TaskGraph,
    require_within_limits,
)
from mec_rllib.inputs.settings import Bytes, Count, Fraction, Number, Seconds, Settings


def _ordered(bounds: tuple[Any, Any]) -> tuple[Any, Any]:
    if bounds[0] > bounds[1]:
        raise InputError("a range is [low, high]")
    return bounds


# [low, high], drawn uniformly. A single number stands for both ends.
type Range[Bound] = Annotated[
    tuple[Bound, Bound],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value)),
    AfterValidator(_ordered),
]

# The computing share of a task is defined on the default device and link.
_SHARE_DEVICE_HZ = 1.5e9
_SHARE_BYTES_PER_S = 1e6


class Generator(Settings):
    """The shape of a graph. Each system's generator adds the sizes of its tasks."""

    pin_names: ClassVar[tuple[str, ...]] = ("local", "edge")

    tasks: Range[Annotated[Count, Field(le=MAX_TASKS)]] = (20, 20)
    width: Range[Fraction] = (0.6, 0.6)
    density: Range[Fraction] = (0.6, 0.6)
    pinned_share: Fraction = 0.0  # of the tasks, as many to each of `pin_names`

    def draw_sizes(self, rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        """SIZES, and any other columns."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator, name: str = "generated") -> TaskGraph:
        count = int(rng.integers(*self.tasks, endpoint=True))
        width, density, seed = rng.uniform(*self.width), rng.uniform(*self.density), int(rng.integers(2**32))
        edges = _layered_edges(count, width, density, seed)
        require_within_limits(count, len(edges))
        columns = self.draw_sizes(rng, count)
        sizes: dict[str, Any] = {key: columns.pop(key) for key in SIZES}
        return TaskGraph(_names(count), edges, name=name, columns=columns, pins=self._draw_pins(rng, count), **sizes)

    def _draw_pins(self, rng: np.random.Generator, count: int) -> dict[int, tuple[str, ...]]:
        if not self.pinned_share:
            return {}
        pinned = np.flatnonzero(rng.random(count) < self.pinned_share).tolist()
        chosen = rng.integers(len(self.pin_names), size=count)
        return {task: (self.pin_names[chosen[task]],) for task in pinned}


class ApplicationGenerator(Generator):
    cycles: Range[Number] = (1e7, 1e8)
    computing_share: Range[Annotated[Fraction, Field(gt=0)]] = (0.5, 0.8)
    upload_bytes: Range[Bytes] = (5e3, 5e4)
    download_ratio: Range[Number] = (0.4, 0.4)
    max_delay_s: Range[Seconds] | None = None

    def draw_sizes(self, rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        cycles, share = rng.uniform(*self.cycles, count), rng.uniform(*self.computing_share, count)
        ratio = rng.uniform(*self.download_ratio, count)
        transfer_s = cycles / _SHARE_DEVICE_HZ * (1 - share) / share
        upload_bytes = np.clip(transfer_s * _SHARE_BYTES_PER_S / (1 + ratio), *self.upload_bytes)
        sizes = {"cycles": cycles, "upload_bytes": upload_bytes, "download_bytes": ratio * upload_bytes}
        if self.max_delay_s:
            sizes["max_delay_s"] = rng.uniform(*self.max_delay_s, count)
        return sizes


class GeneratedGraphs(Sequence[TaskGraph]):
    """`count` graphs, each made when asked for and from a seed of its own, so a million cost nothing."""

    def __init__(self, generator: Generator, count: int, seed: Sequence[int]) -> None:
        self.generator, self.count_, self.seed = generator, count, tuple(seed)

    def __len__(self) -> int:
        return self.count_

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self.count_)[index]
        if isinstance(chosen, range):
            return [self[one] for one in chosen]
        # The length keeps (1,) and (1, 0) apart, which NumPy's seeding would not.
        rng = np.random.default_rng([len(self.seed), *self.seed, chosen])
        return self.generator.draw(rng, f"generated-{chosen}")


@lru_cache(maxsize=256)
def _names(count: int) -> tuple[str, ...]:
    return tuple(f"t{index}" for index in range(count))


@kernel
def _layered_edges(count: int, width: float, density: float, seed: int) -> np.ndarray:
    np.random.seed(seed)
    ends = []
    above = np.arange(0)
    first = 0
    while first < count:
        last = min(first + max(1, int(count**width * np.random.uniform(0.5, 1.5))), count)
        for task in range(first, last):
            for chosen in range(min(1 + int(np.random.random() * density * len(above)), len(above))):
                other = np.random.randint(chosen, len(above))
                above[chosen], above[other] = above[other], above[chosen]
                ends.append(above[chosen])
                ends.append(task)
            if len(ends) > 2 * MAX_DEPENDENCIES:
                return np.array(ends).reshape(-1, 2)
        above = np.arange(first, last)
        first = last
    return np.array(ends).reshape(-1, 2)
