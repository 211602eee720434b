"""Gymnasium's spaces, imported on first use, since planning needs none."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gymnasium.spaces import Box, Discrete, MultiDiscrete

__all__ = ["Box", "Discrete", "MultiDiscrete"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("gymnasium.spaces"), name)
