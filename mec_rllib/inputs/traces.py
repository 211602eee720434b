"""Measured link rates, from CSV."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mec_rllib.errors import InputError, listing, located, unknown
from mec_rllib.inputs.files import read_bytes
from mec_rllib.inputs.settings import LARGEST
from mec_rllib.inputs.tables import Table, read_table
from mec_rllib.inputs.units import convert, quantity

_RATE_UNIT = re.compile(r"((?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:([kmgt]i?)?(bits?|bytes?|b)(ps|/s|/sec)(?![a-z]))")


@dataclass(frozen=True)
class Trace:
    """A file of rates, held whole so that it travels to machines that cannot see the file."""

    path: str
    content: bytes

    @classmethod
    def read(cls, path: str) -> "Trace":
        with located(path):
            return cls(path, read_bytes(Path(path)))

    def readings_bps(self, column: str | None, unit: str | None, task_ids: tuple[str, ...] = ()) -> np.ndarray:
        """(rows, 1) for a named or only column, and otherwise (rows, tasks) by the header's task ids."""
        with located(self.path):
            if column and not (unit or _unit_of(column)):
                raise InputError(f"the unit of {column!r} is not known; pass --set trace_unit=kbit/s or such")
            table = self._table((column,) if column else task_ids)
            wanted = (column,) if column else task_ids
            if column or (len(table.header) > 1 and task_ids) or table.header[0] in task_ids:
                table.number_columns = [_position(table.header, name) for name in wanted]
            elif len(table.header) > 1:
                raise InputError(f"choose a column with --set trace_column=..., from {listing(table.header, 30)}")
            else:
                table.number_columns = [0]
            heading = table.header[table.number_columns[0]]
            unit = unit or (None if heading in task_ids else _unit_of(heading))
            bps_each = convert(1, unit, "bit/s") if unit else 1
            columns = table.number_columns
            return np.array([[_rate(table, line, at, bps_each) for at in columns] for line in table.rows])

    def _table(self, names: tuple[str, ...]) -> Table:
        folded = {name.casefold() for name in names}
        try:
            return read_table(self.content, lambda row: any(c.casefold() in folded for c in row), "the names")
        except InputError as error:
            if not str(error).startswith("found no header"):
                raise
        table = read_table(self.content, bool, "the rates' names")
        if len(table.header) == 1 and re.fullmatch(r"[-+\d.eE]+", table.header[0]):
            table.rows = {1: table.header} | table.rows  # a bare list of numbers
        return table


def _unit_of(heading: str) -> str | None:
    """As in `Rate (Mbit/s)`, `rate_kbps` or `rateMbps`."""
    match = _RATE_UNIT.search(heading)
    return match and match[0]


def _position(header: list[str], name: str) -> int:
    matches = [at for at, cell in enumerate(header) if cell == name]
    matches = matches or [at for at, cell in enumerate(header) if cell.casefold() == name.casefold()]
    if len(matches) > 1:
        raise InputError(f"the column {name!r} is repeated")
    if not matches:
        raise InputError(f"{unknown('column', name, header)} (the header names every task, or trace_column picks one)")
    return matches[0]


def _rate(table: Table, line: int, column: int, bps_each: float) -> float:
    cell = table.rows[line][column]
    try:
        text = table.number_text(cell)
        try:
            rate_bps = float(text) * bps_each
        except ValueError:
            rate_bps = quantity(text, "bit/s")
        if math.isnan(rate_bps) or not 0 <= rate_bps <= LARGEST:
            raise InputError("expected a rate of 0 or more")
    except InputError as error:
        raise InputError(f"line {line}, column {table.header[column]!r}: {cell!r}: {error}") from None
    return rate_bps
