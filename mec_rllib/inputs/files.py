"""Files into text and documents, within the stated limits."""

import json
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import yaml

from mec_rllib.errors import InputError, located, unknown

MAX_FILE_BYTES = 64 * 2**20
MAX_SETTINGS_BYTES = 2**20
MAX_VALUES = 6_000_000
MAX_NESTING = 64
PACKAGED = Path(__file__).parent.parent / "data"


def read_bytes(path: Path, limit_bytes: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size or limit_bytes, limit_bytes) + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(error.strerror) from None
    require_small(len(content), limit_bytes)
    return content


@dataclass(frozen=True)
class HeldFile:
    """A file held whole, so that it travels to machines that cannot see it."""

    path: str
    content: bytes = field(repr=False)
    _parsed: dict[tuple, Any] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def read(cls, path: str) -> Self:
        with located(path):
            return cls(path, read_bytes(Path(path)))

    def parsed[Parsed](self, parse: Callable[..., Parsed], *options: Hashable) -> Parsed:
        """`parse(self, *options)`, worked out once."""
        if (parse, options) not in self._parsed:
            with located(self.path):
                self._parsed[parse, options] = parse(self, *options)
        return self._parsed[parse, options]


def require_small(size_bytes: int, limit_bytes: int = MAX_FILE_BYTES) -> None:
    if size_bytes > limit_bytes:
        raise InputError(f"the file is over the limit of {limit_bytes // 2**20} MiB")


def decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def require_few_values(count: int) -> None:
    """A parsed value takes far more memory than its text, so the file's size alone is no guard."""
    if count > MAX_VALUES:
        raise InputError(f"the file is over the limit of {MAX_VALUES:,} values")


def too_deep() -> InputError:
    return InputError(f"the file is nested deeper than the limit of {MAX_NESTING} levels")


def parse_json(content: bytes) -> Any:
    require_few_values(content.count(b",") + content.count(b"{") + content.count(b"["))
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}") from None
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise InputError(str(error)) from None
    _require_shallow(document)
    return document


def _require_shallow(document: Any) -> None:
    level, count = [document], 0
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return
        count += sum(map(len, containers))  # YAML's aliases can multiply a small file
        require_few_values(count)
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise too_deep()


def _without_repeats(pairs: list[tuple[Any, Any]]) -> dict:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise InputError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice")
    return mapping


class _Loader(yaml.SafeLoader):
    """YAML's own rule lets a repeated key silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        with located(f"line {node.start_mark.line + 1}"):
            _without_repeats([(str(key.value).strip().lower(), None) for key, _ in node.value])
        return super().construct_mapping(node, deep)


def parse_yaml(content: str | bytes) -> Any:
    try:
        document = yaml.load(content, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise too_deep() from None
    _require_shallow(document)
    return document


def read_yaml(path: Path) -> dict[str, Any]:
    with located(path):
        document = parse_yaml(read_bytes(path, MAX_SETTINGS_BYTES))
        if not isinstance(document, dict):
            raise InputError("expected lines of the form `key: value`")
    return document


@cache
def packaged(kind: str) -> dict[str, Path]:
    """The packaged scenarios, configs, sweeps or examples, by name."""
    return {path.stem: path for path in sorted((PACKAGED / f"{kind}s").iterdir())}


def find_file(kind: str, name: str | Path, folder: Path = Path()) -> Path:
    """The packaged file of that name, or else the user's own."""
    names = packaged(kind)
    path = names.get(str(name).lower(), folder / name)
    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file") if path.suffix else unknown(kind, str(name), names)
    return path
