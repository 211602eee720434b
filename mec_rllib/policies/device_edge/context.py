"""A policy's context: a few numbers that say how far the truth is from the scenario that it believes in."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal

from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario

ContextKey = Literal["uplink_bps", "downlink_bps", "device_hz", "edge_hz", "upload_w", "download_w", "kappa", "phi"]
_MOST_SHIFT = math.log(1e4)


def corrected(belief: DeviceEdgeScenario, keys: Sequence[ContextKey], context: Iterable[float]) -> DeviceEdgeScenario:
    """Each number is the logarithm of a factor on its setting or, for phi, on its odds."""
    changes: dict[str, float] = {}
    for key, shift in zip(keys, context, strict=True):
        believed, factor = getattr(belief, key), math.exp(min(max(shift, -_MOST_SHIFT), _MOST_SHIFT))
        changes[key] = believed * factor / (1 - believed + believed * factor) if key == "phi" else believed * factor
    return belief.model_copy(update=changes)
