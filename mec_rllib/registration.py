"""Makes the envs known by id, to Gymnasium and to Ray, each once it is imported. Planning needs neither."""

from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    import gymnasium

# Each id's system. None takes that of any scenario.
ENV_SYSTEMS = {
    "mec_rllib/DeviceEdge-v0": "device-edge",
    "mec_rllib/Uav-v0": "uav",
    "mec_rllib/Network-v0": "network",
    "mec_rllib/Offloading-v0": None,
}
STREAM_ENV = "mec_rllib/Stream-v0"


def register_envs() -> None:
    register_post_import_hook(_register_with_gymnasium, "gymnasium")
    register_post_import_hook(_register_with_ray, "ray.tune.registry")


def _register_with_gymnasium(gymnasium: ModuleType) -> None:
    for env_id, system in ENV_SYSTEMS.items():
        gymnasium.register(
            env_id,
            entry_point="mec_rllib.envs.single:OffloadingEnv",
            vector_entry_point="mec_rllib.envs.vector:OffloadingVectorEnv",
            kwargs={"system": system},
        )
    gymnasium.register(
        STREAM_ENV, "mec_rllib.envs.stream:StreamEnv", vector_entry_point="mec_rllib.envs.stream:StreamVectorEnv"
    )


def _register_with_ray(registry: ModuleType) -> None:
    """A remote runner has not imported this package, so Gymnasium there knows none of its ids."""

    def register() -> None:
        for env_id in (*ENV_SYSTEMS, STREAM_ENV):
            registry.register_env(env_id, partial(_make_env, env_id))

    register()
    registry.ray._private.worker._post_init_hooks.append(register)  # each cluster has a registry of its own


def _make_env(env_id: str, config: dict[str, Any]) -> gymnasium.Env | gymnasium.vector.VectorEnv:
    import gymnasium

    return gymnasium.make_vec(env_id, **config) if "num_envs" in config else gymnasium.make(env_id, **config)
