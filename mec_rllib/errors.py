"""The errors and notices that users are meant to see, and helpers for wording them."""

import difflib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache


class InputError(ValueError):
    """Bad input. The message names the file, the place in it and the cause."""


class Cycle(InputError):
    """Among a graph's dependencies."""


class Diverged(InputError):
    def __init__(self, message: str = "training diverged; lower the learning rates") -> None:
        super().__init__(message)


class Interrupted(Exception):
    """Ctrl-C or SIGTERM stopped some work, which has been saved and can be resumed."""

    def __init__(self, signal_number: int) -> None:
        super().__init__("stopped and saved; add --resume to go on")
        self.signal_number = signal_number


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(name.lower(), list(known), 1, cutoff)), None)


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    choices = list(known)
    match = nearest(str(name), choices)
    hint = f"did you mean {match!r}?" if match else f"choose from {listing(choices, 30)}"
    return InputError(f"unknown {kind} {name!r}; {hint}")


def listing(names: Iterable[object], most: int = 12, separator: str = ", ") -> str:
    items = [str(name) for name in names]
    rest = f"{separator}... ({len(items)} in all)" if len(items) > most else ""
    return separator.join(items[:most]) + rest


@cache
def tell_once(message: str, level: int = logging.WARNING) -> None:
    """Say how the input was understood. Commands print it on standard error."""
    logging.getLogger("mec_rllib").log(level, "%s", message)
