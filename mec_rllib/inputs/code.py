"""Code that is named as `module:name`. Only the user names it: never a policy, a run or a request."""

import shlex
from importlib import import_module
from typing import Any

from mec_rllib.errors import InputError


def import_object(import_path: str) -> Any:
    module, _, name = import_path.partition(":")
    if not (module and name):
        raise InputError(f"expected module:name, not {import_path!r}")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"cannot import {import_path!r}: {error}") from None


def import_subclass[Base](import_path: str, base: type[Base]) -> type[Base]:
    found = import_object(import_path)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{import_path} is not a subclass of {base.__module__}.{base.__name__}")
    return found


def names_code(value: object) -> bool:
    return isinstance(value, str) and ":" in value


def untrusted(key: str, name: object) -> InputError:
    """For code that only a stored file names, since that file may come from a stranger."""
    return InputError(
        f"it was trained with {name!r}, and going on would run that code; "
        f"if you trust it, pass --set {shlex.quote(f'{key}={name}')}"
    )
