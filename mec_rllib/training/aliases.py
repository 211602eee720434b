"""RLlib's names for values in `config.settings`. Each value is kept once, so the two names cannot disagree."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mec_rllib.training.base_config import RunConfig


class Alias:
    """An attribute of an AlgorithmConfig that reads and writes the setting `key`, such as `meta.outer_lr`."""

    def __init__(self, key: str) -> None:
        self.key = key

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, config: RunConfig | None, owner: type) -> Any:
        return self if config is None else self.read(config)

    def __set__(self, config: RunConfig, value: Any) -> None:
        if "settings" in vars(config):  # until then, RLlib's constructor is assigning its own defaults
            self.write(config, value)

    def key_in(self, settings: dict[str, Any]) -> str:
        return self.key

    def read(self, config: RunConfig) -> Any:
        *sections, key = self.key_in(config.settings).split(".")
        values = config.settings
        for section in sections:
            values = values.get(section, {})
        return values.get(key)

    def write(self, config: RunConfig, value: Any) -> None:
        config.aliases_used = config.aliases_used | {self.name}
        self.store(config.settings, value)

    def store(self, settings: dict[str, Any], value: Any) -> None:
        *sections, key = self.key_in(settings).split(".")
        for section in sections:
            settings = settings.setdefault(section, {})
        settings[key] = value


class OptimizerAlias(Alias):
    """For the outer optimiser or, where the outer update only averages weights, for the inner one."""

    def __init__(self, outer: str, inner: str) -> None:
        super().__init__(outer)
        self.inner_key = inner

    def key_in(self, settings: dict[str, Any]) -> str:
        return self.inner_key if settings.get("meta", {}).get("update") == "weights" else self.key


class ActorCount(Alias):
    """Where the settings leave the number of actors open, it is what fits the machine."""

    def read(self, config: RunConfig) -> Any:
        actors = super().read(config)
        return config.fitted.get(self.name, 0) if actors is None else actors


class EvaluationInterval(Alias):
    """RLlib evaluates within `Algorithm.train` only when asked, since a run folder's loop does so itself."""

    def read(self, config: RunConfig) -> Any:
        return super().read(config) if self.name in config.aliases_used else None

    def write(self, config: RunConfig, value: Any) -> None:
        if value in (None, 0):
            config.aliases_used = config.aliases_used - {self.name}
        else:
            super().write(config, value)


class Fitted:
    """An attribute that is worked out from the machine, unless the user assigns it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, config: RunConfig | None, owner: type) -> Any:
        return self if config is None else config.fitted.get(self.name, 0)
