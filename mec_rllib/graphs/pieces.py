"""The data that moves between tasks, as pieces: who makes each, and who fetches it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mec_rllib.errors import InputError

ORIGIN = -1  # the maker of an input, which lies at the application's own device from the start
PRIVATE = ""  # the name of a piece that only one task fetches
OUTPUT = "output"  # the name of the one piece that a task makes for all its children, where the file gives no other
Data = float | dict[str, float]  # in bytes, as a native file has it: one private piece, or pieces by name


@dataclass(frozen=True, eq=False)
class Pieces:
    """Task i fetches `fetched[fetch_start[i]:fetch_start[i + 1]]`: its inputs, then each dependency's pieces.

    Every dependency has at least one piece, if only of 0 bytes, and no input is empty. A piece that several tasks
    fetch is held once.
    """

    maker: np.ndarray  # [pieces] a task's index, or ORIGIN
    size_bytes: np.ndarray  # [pieces]
    names: tuple[str, ...]  # [pieces] PRIVATE, or distinct among the maker's
    fetch_start: np.ndarray  # [tasks + 1]
    fetched: np.ndarray  # [fetches] indices of pieces
    output_bytes: np.ndarray  # [tasks] what goes to the origin when the task finishes; 0 is nothing

    def __post_init__(self) -> None:
        for array in (self.maker, self.size_bytes, self.fetch_start, self.fetched, self.output_bytes):
            array.flags.writeable = False

    @classmethod
    def from_data(
        cls,
        ids: Sequence[str],
        inputs: Sequence[Data],
        carried: dict[tuple[int, int], Data],
        output_bytes: np.ndarray,
        positions: np.ndarray | None = None,
    ) -> Pieces:
        """From each task's inputs and what each (parent, child) carries, whose `positions` may give another order."""
        table = _PieceTable(ids)
        fetches = []
        for task, data in enumerate(inputs):
            if isinstance(data, dict):
                data = {name: size for name, size in data.items() if size != 0}
            if data:
                fetches += [(task, -1, piece) for piece in table.add(ORIGIN, data)]
        order = range(len(carried)) if positions is None else positions.tolist()
        for position, ((parent, child), data) in zip(order, carried.items(), strict=True):
            for piece in table.add(parent, data or 0.0):
                fetches.append((child, position, piece))
        fetchers, fetch_positions, fetched = np.array(fetches, np.int64).reshape(-1, 3).T
        return cls(
            maker=np.array(table.makers, np.int64),
            size_bytes=np.array(table.sizes, float),
            names=tuple(table.names),
            fetch_start=_starts(fetchers, len(ids)),
            fetched=fetched[np.lexsort((fetch_positions, fetchers))],
            output_bytes=output_bytes,
        )

    @classmethod
    def from_task_sizes(cls, edges: np.ndarray, upload_bytes: np.ndarray, download_bytes: np.ndarray) -> Pieces:
        """A task's download is one piece for all its children, or else its output. The rest of an upload is input."""
        task_count = len(upload_bytes)
        parents, children = edges.T
        has_children = np.bincount(parents, minlength=task_count) > 0
        input_bytes = upload_bytes - _sums(children, download_bytes[parents], task_count)
        makers, input_tasks = np.flatnonzero(has_children), np.flatnonzero(input_bytes > 0)
        piece_made_by = len(input_tasks) + np.cumsum(has_children) - 1
        fetchers = np.concatenate([input_tasks, children])
        fetched = np.concatenate([np.arange(len(input_tasks)), piece_made_by[parents]])
        return cls(
            maker=np.concatenate([np.full(len(input_tasks), ORIGIN), makers]),
            size_bytes=np.concatenate([input_bytes[input_tasks], download_bytes[makers]]),
            names=(PRIVATE,) * len(input_tasks) + (OUTPUT,) * len(makers),
            fetch_start=_starts(fetchers, task_count),
            fetched=fetched[np.argsort(fetchers, kind="stable")],
            output_bytes=np.where(has_children, 0.0, download_bytes),
        )

    def task_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each task's upload, which is all that it fetches, and its download: each piece that it makes, once."""
        task_count = len(self.output_bytes)
        by_piece = np.argsort(self.fetched, kind="stable")  # so that the order of fetching cannot move a last digit
        upload_bytes = _sums(self._fetchers()[by_piece], self.size_bytes[self.fetched[by_piece]], task_count)
        made = self.maker != ORIGIN
        return upload_bytes, _sums(self.maker[made], self.size_bytes[made], task_count) + self.output_bytes

    def scaled(self, factor: float) -> Pieces:
        return replace(self, size_bytes=self.size_bytes * factor, output_bytes=self.output_bytes * factor)

    def to_data(self) -> dict[tuple[int, int], Data]:
        """What each task fetches from each maker, by (maker, task)."""
        makers, sizes = self.maker.tolist(), self.size_bytes.tolist()
        by_name: dict[tuple[int, int], dict[str, float]] = {}
        for task, piece in zip(self._fetchers().tolist(), self.fetched.tolist(), strict=True):
            by_name.setdefault((makers[piece], task), {})[self.names[piece]] = sizes[piece]
        return {pair: named.get(PRIVATE, named) for pair, named in by_name.items()}

    def _fetchers(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.output_bytes)), np.diff(self.fetch_start))


class _PieceTable:
    """Numbers pieces as they are met. A name belongs to its maker, and has one size."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = ids
        self.makers: list[int] = []
        self.sizes: list[float] = []
        self.names: list[str] = []
        self._named: dict[tuple[int, str], int] = {}

    def add(self, maker: int, data: Data) -> list[int]:
        if isinstance(data, dict):
            return [self._shared(maker, name, size) for name, size in data.items()]
        return [self._new(maker, PRIVATE, data)]

    def _shared(self, maker: int, name: str, size: float) -> int:
        piece = self._named.get((maker, name))
        if piece is None:
            piece = self._named[maker, name] = self._new(maker, name, size)
        elif abs(self.sizes[piece] - size) > 0:  # false for a size that is not known
            raise two_sizes(name, None if maker == ORIGIN else self.ids[maker], self.sizes[piece], size)
        return piece

    def _new(self, maker: int, name: str, size: float) -> int:
        self.makers.append(maker)
        self.sizes.append(size)
        self.names.append(name)
        return len(self.sizes) - 1


def two_sizes(name: str, maker_id: str | None, first: float, second: float) -> InputError:
    piece = f"the input {name!r}" if maker_id is None else f"the piece {name!r} of task {maker_id!r}"
    return InputError(f"{piece} has two sizes, {first:.15g} and {second:.15g} bytes; give it one, or use two names")


def _sums(tasks: np.ndarray, sizes: np.ndarray, task_count: int) -> np.ndarray:
    return np.bincount(tasks, sizes, task_count).astype(float)  # with nothing to add, it would give whole numbers


def _starts(fetchers: np.ndarray, task_count: int) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.bincount(fetchers, minlength=task_count))])
