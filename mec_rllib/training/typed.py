"""What the user typed, in options and in files of their own, apart from the packaged recipe that it changes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mec_rllib.inputs.files import find_file, packaged, read_yaml
from mec_rllib.inputs.settings import merged, normalised, read_layered
from mec_rllib.systems import load_scenario


@dataclass(frozen=True)
class Origin:
    """How a config came about."""

    typed: dict[str, Any]
    settings: dict[str, Any]  # as they were loaded; a program may change the config's own afterwards


def typed_config(source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """As overrides for `read_settings`, with `base` for the packaged config underneath, if there is one."""
    own = dict(source) if isinstance(source, Mapping) else own_values("config", source) | {"name": Path(source).stem}
    typed = _with_own_scenario(own | dict(overrides))
    if isinstance(typed.get("families"), list):
        typed["families"] = [_with_own_scenario(one) if isinstance(one, dict) else one for one in typed["families"]]
    return typed


def own_values(kind: str, name: str | Path) -> dict[str, Any]:
    """As `read_layered`, but a packaged file is left unread, and named as the `base`."""
    read_layered(kind, name)  # refuses a chain that is broken or circular
    path = find_file(kind, name)
    values: dict[str, Any] = {}
    while path not in packaged(kind).values():
        layer = normalised(read_yaml(path), path.parent)
        base = layer.pop("base", None)
        values = merged(merged({}, layer), values)
        if base is None:
            return values
        path = find_file(kind, str(base), path.parent)
    return values | {"base": path.stem}


def _with_own_scenario(values: dict[str, Any]) -> dict[str, Any]:
    """A scenario file is replaced by what it says, since it can change under the same name."""
    named = [key for key in ("scenario", "assume") if isinstance(values.get(key), str | Path)]
    return values | {key: own_values("scenario", values[key]) for key in named}


def as_stored(values: Mapping[str, Any]) -> dict[str, Any]:
    """As they come back from a JSON file."""
    return json.loads(json.dumps(values, default=str))


def recipe_of(config: str) -> dict[str, Any]:
    """A config's files as they are today, for an experiment to keep and to start its later runs from."""
    values = read_layered("config", config) | {"name": Path(config).stem}
    return values | {"scenario": load_scenario(values.get("scenario")).model_dump(mode="json")}
