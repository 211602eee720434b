"""Validated settings, from YAML files with a `base:` and from `key=value` overrides."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.inputs.files import find_file, parse_yaml, read_yaml
from mec_rllib.inputs.units import quantity

LARGEST = 1e30  # keeps every product of settings and sizes finite
PATH_KEYS = ("trace_file", "arrivals_file", "graphs", "eval_graphs")
NAMED_SECTIONS = ("nodes", "links")  # their keys are the user's names, which keep their case and may hold dots


def _in(unit: str) -> BeforeValidator:
    return BeforeValidator(partial(quantity, unit=unit))


_NOT_NEGATIVE = Field(ge=0, le=LARGEST)
Number = Annotated[float, _NOT_NEGATIVE, _in("")]
Fraction = Annotated[float, Field(ge=0, le=1), _in("")]
Count = Annotated[int, Field(ge=1, le=10**15), _in("")]
Whole = Annotated[int, Field(ge=0), _in("")]
Seconds = Annotated[float, _NOT_NEGATIVE, _in("s")]
Hertz = Annotated[float, Field(ge=1, le=LARGEST), _in("Hz")]
Speed = Annotated[float, Field(ge=1 / LARGEST, le=LARGEST), _in("Hz")]  # as Hertz, but it may have no unit to be 1 in
Watts = Annotated[float, _NOT_NEGATIVE, _in("W")]
Joules = Annotated[float, _NOT_NEGATIVE, _in("J")]
Metres = Annotated[float, _NOT_NEGATIVE, _in("m")]
MetresPerSecond = Annotated[float, _NOT_NEGATIVE, _in("m/s")]
Bytes = Annotated[float, _NOT_NEGATIVE, _in("B")]
BitRate = Annotated[float, _NOT_NEGATIVE, _in("bit/s")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        fields, plain = cls.model_fields, dict(values)
        for key, value in values.items():
            if key not in fields:
                raise unknown("setting", key, fields)
            if isinstance(value, str) and get_origin(fields[key].annotation) is Literal:
                plain[key] = value.lower()
        return plain

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            if place and not isinstance(first["input"], dict):
                place += f" = {first['input']!r:.80}"
            cause = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{place}: {cause}" if place else cause) from None

    def changed(self, /, **values: Any) -> Self:
        """A dotted key reaches into a section."""
        return self.parse(merged(self.model_dump(), values))

    def value_of(self, dotted_key: str) -> Any:
        key, _, rest = dotted_key.partition(".")
        value = getattr(self, key)
        if not rest:
            return value
        name, _, inner = rest.rpartition(".")
        return getattr(value[_as_written(name, value)], inner)


def read_layered(kind: str, name: str | Path) -> dict[str, Any]:
    """A packaged or user's file, laid over the chain of files that its `base:` names."""
    layers: dict[Path, dict[str, Any]] = {}
    path = find_file(kind, name)
    while True:
        if path.resolve() in layers:
            raise InputError(f"{path}: `base` leads back to this file")
        layer = layers[path.resolve()] = normalised(read_yaml(path), path.parent)
        base = layer.pop("base", None)
        if base is None:
            break
        with located(path):
            path = find_file(kind, str(base), path.parent)
    values: dict[str, Any] = {}
    for layer in reversed(layers.values()):
        values = merged(values, layer)
    return values


def normalised(values: Any, folder: Path) -> Any:
    """Keys in lower case, and paths taken from the folder of the file that holds them."""
    if isinstance(values, list):
        return [normalised(item, folder) for item in values]
    if not isinstance(values, dict):
        return values
    result = {}
    for name, value in values.items():
        key = str(name).strip().lower()
        if key in (*PATH_KEYS, "scenario", "assume", "config"):
            value = _from_folder(value, folder)
        if key == "seconds" and isinstance(value, dict):  # a file for each node
            value = {node: _from_folder(path, folder) for node, path in value.items()}
        if key in NAMED_SECTIONS and isinstance(value, dict):
            result[key] = {str(own).strip(): normalised(entry, folder) for own, entry in value.items()}
        else:
            result[key] = value if key == "rates_bps" else normalised(value, folder)
    return result


def _from_folder(value: Any, folder: Path) -> Any:
    return str((folder / value).resolve()) if isinstance(value, str) and (folder / value).exists() else value


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` over `base`, section by section. A dotted key reaches into a section."""
    result = dict(base)
    for dotted_key, value in changes.items():
        key, _, rest = dotted_key.partition(".")
        section = result.get(key) if isinstance(result.get(key), dict) else {}
        if key in NAMED_SECTIONS and rest:
            name, _, inner = rest.rpartition(".")
            value = {name: {inner: value}} if name else {rest: value}
        elif rest:
            value = {rest: value}
        if isinstance(value, dict) and key != "rates_bps":
            value = (_merged_by_name if key in NAMED_SECTIONS else merged)(section or {}, value)
        result[key] = value
    return result


def _merged_by_name(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for given, entry in changes.items():
        name = _as_written(str(given), base)
        result[name] = merged(result.get(name) or {}, entry) if isinstance(entry, dict) else entry
    return result


def _as_written(name: str, known: Collection[str]) -> str:
    """Names match in any case."""
    return name if name in known else next((one for one in known if one.lower() == name.lower()), name)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        with located(repr(assignment)):
            if not equals or not text.strip():
                raise InputError("expected key=value")
            values[key.strip().lower()] = None if text.strip().lower() == "none" else parse_yaml(text)
    return values
