"""A table of when applications arrive, where, and which."""

import re
from typing import NamedTuple

import numpy as np

from mec_rllib.errors import InputError, listing
from mec_rllib.inputs.files import HeldFile
from mec_rllib.inputs.tables import Table, read_table
from mec_rllib.inputs.traces.headings import seconds_each
from mec_rllib.inputs.units import quantity

LATEST_S = 1e10  # past this, a clock of seconds is too coarse for a millisecond's task
_BEFORE_A_TIME = re.compile(r"(arrival|start|submit|release)[ _-]*(?=time)", re.IGNORECASE)
_COLUMNS = "time_s, graph and, if you like, device"


class Names(NamedTuple):
    """A column of names."""

    distinct: list[str]
    first_lines: list[int]
    of_row: np.ndarray  # indices into `distinct`


class Arrivals(NamedTuple):
    """In order of time, and then as in the file."""

    times_s: np.ndarray
    graphs: Names
    devices: Names | None


def read_arrivals(file: HeldFile) -> Arrivals:
    table = read_table(file.content, _is_header, _COLUMNS)
    times_at, graphs_at, devices_at = (_column(table.header, kind) for kind in ("time", "graph", "device"))
    assert times_at is not None and graphs_at is not None
    table.number_columns = [times_at]
    times_s = _times_s(table, times_at)
    order = np.argsort(times_s, kind="stable")
    devices = None if devices_at is None else _names(table, devices_at, order)
    return Arrivals(times_s[order], _names(table, graphs_at, order), devices)


def _unit_s(heading: str) -> float | None:
    return seconds_each(_BEFORE_A_TIME.sub("", heading))


def _kind(heading: str) -> str:
    return "time" if _unit_s(heading) else heading.lower()


def _is_header(row: list[str]) -> bool:
    return {"time", "graph"} <= set(map(_kind, row))


def _column(header: list[str], kind: str) -> int | None:
    columns = [at for at, heading in enumerate(header) if _kind(heading) == kind]
    if len(columns) > 1:
        raise InputError(f"several columns give the {kind} ({listing(repr(header[at]) for at in columns)}); keep one")
    strangers = [heading for heading in header if kind in heading.lower()]
    if not columns and strangers:  # or every application would start from the first device
        raise InputError(f"the column {strangers[0]!r} is not understood; the columns are {_COLUMNS}")
    return columns[0] if columns else None


def _times_s(table: Table, column: int) -> np.ndarray:
    unit_s, times_s = _unit_s(table.header[column]) or 1, np.empty(len(table.rows))
    for index, (line, row) in enumerate(table.rows.items()):
        try:
            text = table.number_text(row[column])
            try:
                time_s = float(text) * unit_s
            except ValueError:
                time_s = quantity(text, "s")
            if time_s < 0:
                raise InputError("a time cannot be negative")
            if not time_s <= LATEST_S:
                raise InputError(f"expected seconds from the start, up to the limit of {LATEST_S:g}")
        except InputError as error:
            raise InputError(f"line {line}, column {table.header[column]!r}: {row[column]!r:.60}: {error}") from None
        times_s[index] = time_s
    return times_s


def _names(table: Table, column: int, order: np.ndarray) -> Names:
    numbers: dict[str, int] = {}
    of_row = np.array([numbers.setdefault(row[column], len(numbers)) for row in table.rows.values()])
    first_rows = np.unique(of_row, return_index=True)[1]
    return Names(list(numbers), np.array(list(table.rows))[first_rows].tolist(), of_row[order])
