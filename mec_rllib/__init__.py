"""Task offloading for mobile edge computing. Importing this loads neither torch nor Ray."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mec_rllib.errors import InputError
from mec_rllib.registration import register_envs

if TYPE_CHECKING:
    from mec_rllib.api import (
        front,
        generate,
        load_graph,
        load_scenario,
        load_solver,
        rank_order,
        save_graph,
        score,
        simulate,
        solve,
        table,
    )
    from mec_rllib.api.comparing import evaluate, stream

__version__ = "0.2.0"  # here, since a Ray job has the package's files but no installed metadata
__all__ = [
    "InputError",
    "evaluate",
    "front",
    "generate",
    "load_graph",
    "load_scenario",
    "load_solver",
    "rank_order",
    "save_graph",
    "score",
    "simulate",
    "solve",
    "stream",
    "table",
]

register_envs()


def __getattr__(name: str) -> Any:
    """Load Numba on first use, so that `--help` and `inspect` start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'mec_rllib' has no attribute {name!r}")
    module = "mec_rllib.api.comparing" if name in ("evaluate", "stream") else "mec_rllib.api"
    return globals().setdefault(name, getattr(import_module(module), name))
