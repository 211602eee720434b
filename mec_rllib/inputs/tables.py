"""CSV as spreadsheets save it: any of three delimiters, decimal commas, blank rows, titles above."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from mec_rllib.errors import InputError
from mec_rllib.inputs.files import MAX_FILE_BYTES, decode, require_few_values

DELIMITERS = ",;\t"
MOST_TITLE_ROWS = 50
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(?:[eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ",."}
_SPACE = re.compile(r"[ \u00a0\u202f'’](?=\d)")
_SPACED_NUMBER = re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:{_SPACE.pattern}\d{{3}})+(?!\d)")


@dataclass
class Table:
    header: list[str]
    rows: dict[int, list[str]]  # by line number
    delimiter: str
    number_columns: list[int] | None = None  # where to look for the decimal mark; None is everywhere

    def number_text(self, cell: str) -> str:
        """The cell as Python writes numbers. Refuses 1,234 where nothing shows what the comma means."""
        if spaced := _SPACED_NUMBER.match(cell):
            cell = _SPACE.sub("", spaced[0]) + cell[spaced.end() :]
        if cell.isdigit() or not _NUMBER.fullmatch(cell) or not ("," in cell or "." in cell):
            return cell
        decimal = _decimal_mark(cell) or self._decimal_mark
        if decimal is None and "." in cell and self.delimiter != ";":
            decimal = "."
        if decimal is None:
            raise InputError(f"{cell!r} could be thousands or a decimal; write numbers without separators")
        whole, _, fraction = cell.partition(decimal)
        grouping = "," if decimal == "." else "."
        if grouping in whole and not _GROUPED[grouping].fullmatch(whole):
            return cell
        return f"{whole.replace(grouping, '')}.{fraction}"

    @cached_property
    def _decimal_mark(self) -> str | None:
        columns = range(len(self.header)) if self.number_columns is None else self.number_columns
        cells = (row[column] for row in self.rows.values() for column in columns)
        marks = {_decimal_mark(cell) for cell in cells if _NUMBER.fullmatch(cell)} - {None}
        return marks.pop() if len(marks) == 1 else None


def _decimal_mark(number: str) -> str | None:
    """The decimal mark that this number alone proves."""
    last = max(",.", key=number.rfind)
    if last not in number:
        return None
    if not _GROUPED[last].fullmatch(number):
        return last
    return ",.".replace(last, "") if number.count(last) > 1 else None


class NoHeader(InputError):
    pass


def table_text(content: bytes) -> str:
    text = re.sub(r"\Asep=.\r?\n", "\n", decode(content))
    require_few_values(sum(map(text.count, DELIMITERS + "\n")))
    return text


def read_table(
    content: bytes, is_header: Callable[[list[str]], bool], expected: str, check_rows: Callable[[int], object] = int
) -> Table:
    """The table below the first row that `is_header` accepts. `check_rows` may refuse a count early."""
    text = table_text(content)
    csv.field_size_limit(MAX_FILE_BYTES)
    try:
        headers = [(found, mark) for mark in DELIMITERS if (found := _header(text, mark, is_header))]
        if not headers:
            raise NoHeader(f"found no header row with {expected}")
        (header_line, header), delimiter = max(headers, key=lambda option: len(option[0][1]))
        reader = _reader(text, delimiter)
        rows = {}
        for cells in reader:
            if reader.line_num > header_line and (row := _trimmed(cells)) and row != header:
                if len(row) > len(header):
                    raise InputError(
                        f"line {reader.line_num} has {len(row)} cells, but the header has {len(header)}; "
                        f"put quotes around a cell that holds {delimiter!r}"
                    )
                rows[reader.line_num] = row + [""] * (len(header) - len(row))
                require_few_values(len(rows) * len(header))
                check_rows(len(rows))
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}") from None
    if not rows:
        raise InputError("the table has no rows below its header")
    return Table(header, rows, delimiter)


def _reader(text: str, delimiter: str) -> csv.Reader:  # type: ignore[name-defined]
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _header(text: str, delimiter: str, is_header: Callable[[list[str]], bool]) -> tuple[int, list] | None:
    reader = _reader(text, delimiter)
    for row in map(_trimmed, islice(reader, MOST_TITLE_ROWS)):
        if row and is_header(row):
            return reader.line_num, row
    return None


def _trimmed(cells: list[str]) -> list[str]:
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
