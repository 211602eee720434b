"""The task graph: names, sizes and dependencies, held as arrays."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mec_rllib.errors import Cycle, InputError, listing, located
from mec_rllib.graphs.amounts import task_column
from mec_rllib.graphs.pieces import ORIGIN, Pieces

if TYPE_CHECKING:
    import networkx as nx

MAX_TASKS = 250_000
MAX_DEPENDENCIES = 1_000_000
SIZES = ("cycles", "upload_bytes", "download_bytes")
# The optional numbers that a task may have in any file, with their units. Each system says which it reads.
COLUMN_UNITS = {"max_delay_s": "s", "device_hz": "Hz", "idle_w": "W"}
NUMBERS = (*SIZES, *COLUMN_UNITS)


class Neighbours(NamedTuple):
    """Adjacency lists: those of task i are `tasks[start[i]:start[i + 1]]`."""

    start: np.ndarray
    tasks: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class TaskGraph:
    """An application. Arrays follow `ids`; NaN marks a number that was not given.

    Its data has two forms: each task's `upload_bytes` and `download_bytes`, and `pieces`. A file may give either or
    both, and the one that it lacks is made from the other.

    It cannot be changed; edit `to_networkx()`'s copy instead.
    """

    ids: tuple[str, ...]
    edges: np.ndarray  # distinct (parent, child) index pairs
    cycles: np.ndarray
    upload_bytes: np.ndarray
    download_bytes: np.ndarray
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # those of COLUMN_UNITS that some task gives
    pins: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by task: the names of where it may run
    attributes: dict[str, list[Any]] = field(default_factory=dict)  # the tasks' other keys, as the file has them
    name: str = "graph"
    notes: tuple[str, ...] = ()  # what the reader assumed
    remedies: dict[str, str] = field(default_factory=dict)  # how to supply each size that is missing
    unconverted: tuple[str, ...] = ()  # sizes that the file may hold, under an unknown name or unit
    labels: dict[str, str] = field(default_factory=dict)  # by id, for the tasks that have one
    seconds: dict[str, np.ndarray] = field(default_factory=dict)  # measured, by a node's, group's or role's name
    given_pieces: Pieces | None = None  # the file's own; use `pieces`
    edge_positions: np.ndarray | None = None  # where each edge stands in the file, if `edges` is in another order

    def __post_init__(self) -> None:
        for array in (
            self.cycles,
            self.upload_bytes,
            self.download_bytes,
            *self.columns.values(),
            *self.seconds.values(),
        ):
            array.flags.writeable = False  # what is derived from a graph is kept

    def __deepcopy__(self, memo: dict) -> TaskGraph:
        return self

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<TaskGraph {self.name!r}: {len(self)} tasks, {len(self.edges)} dependencies>"

    def column(self, key: str, default: float = np.nan, unit: str = "") -> np.ndarray:
        """Each task's `key`, or `default`. A key of a user's own is read now, in `unit` if its values have units."""
        if key in self.columns:
            values = self.columns[key]
        elif key in self.attributes:
            with located(self.name):
                values = task_column([{key: value} for value in self.attributes[key]], self.ids, key, unit, False)
        else:
            return np.full(len(self), default, float)
        return np.where(np.isnan(values), default, values)

    def display_name(self, task_id: str) -> str:
        """What to call a task in a table or a picture: its label on one line, or its id if it has none."""
        return self._display_names.get(task_id, task_id)

    @cached_property
    def _display_names(self) -> dict[str, str]:
        names = {task: " ".join(label.split()) for task, label in self.labels.items()}
        uses = Counter(names.get(task, task) for task in self.ids)
        return {task: name if uses[name] == 1 else f"{name} ({task})" for task, name in names.items()}

    def lacks(self, size: str) -> str | None:
        """If some task has no `size`: which, and how to supply it."""
        absent = np.isnan(getattr(self, size))
        if not absent.any():
            return None
        who = "the file" if absent.all() else f"task {self.ids[absent.argmax()]!r}"
        return f"{who} gives no {size}; {self.remedies.get(size, 'add it')}"

    def require(self, *sizes: str) -> None:
        for size in sizes:
            if reason := self.lacks(size):
                raise InputError(f"{self.name}: {reason}")

    @property
    def has_dependency_data(self) -> bool:
        """Whether the file itself says what its tasks pass on, and not only each task's totals."""
        return self.given_pieces is not None

    @cached_property
    def pieces(self) -> Pieces:
        """The data that each task fetches. Refuses sizes that are missing, unless the file has no data at all."""
        if self.given_pieces is not None:
            return self.given_pieces
        if "pieces" in self.remedies:
            raise InputError(f"{self.name}: {self.remedies['pieces']}")
        upload_bytes, download_bytes = np.nan_to_num(self.upload_bytes), np.nan_to_num(self.download_bytes)
        return Pieces.from_task_sizes(self._edges_as_fetched(), upload_bytes, download_bytes)

    def _edges_as_fetched(self) -> np.ndarray:
        """`edges`, with those into each task changing places so that they are in the file's order."""
        if self.edge_positions is None:
            return self.edges
        children = self.edges[:, 1]
        edges = np.empty_like(self.edges)
        edges[np.argsort(children, kind="stable")] = self.edges[np.lexsort((self.edge_positions, children))]
        return edges

    @cached_property
    def levels(self) -> np.ndarray:
        """Each task's distance from the entry tasks, along the longest path. Refuses a cycle."""
        children: list[list[int]] = [[] for _ in self.ids]
        for parent, child in zip(*self.edges.T.tolist(), strict=True):  # far fewer lists than one for each edge
            children[parent].append(child)
        waiting = np.bincount(self.edges[:, 1], minlength=len(self)).tolist()
        levels = [0] * len(self)
        placed = [task for task, count in enumerate(waiting) if not count]
        for task in placed:
            for child in children[task]:
                waiting[child] -= 1
                if not waiting[child]:
                    levels[child] = levels[task] + 1
                    placed.append(child)
        if len(placed) < len(self):
            raise Cycle(f"the tasks form a cycle: {listing(self._cycle(waiting), 40, ' -> ')}")
        return np.array(levels)

    def _cycle(self, waiting: list[int]) -> list[str]:
        # Every stuck task has a stuck parent, so walking up from one must come round.
        stuck_parent = {child: parent for parent, child in self.edges.tolist() if waiting[parent]}
        task, visits = next(iter(stuck_parent)), dict[int, int]()
        while task not in visits:
            visits[task] = len(visits)
            task = stuck_parent[task]
        return [self.ids[index] for index in [task, *reversed(list(visits)[visits[task] :])]]

    def tasks(self) -> list[dict[str, Any]]:
        """Each task as the native file has it."""
        tasks: list[dict[str, Any]] = [{"id": name} for name in self.ids]
        for task in tasks:
            if task["id"] in self.labels:
                task["label"] = self.labels[task["id"]]
        for key, values in ({size: getattr(self, size) for size in SIZES} | self.columns).items():
            for index in np.flatnonzero(~np.isnan(values)).tolist():
                tasks[index][key] = float(values[index])
        for index, pin in self.pins.items():
            tasks[index]["pin"] = pin[0] if len(pin) == 1 else list(pin)
        for node, values in self.seconds.items():
            for index in np.flatnonzero(~np.isnan(values)).tolist():
                tasks[index].setdefault("seconds", {})[node] = float(values[index])
        if self.given_pieces is not None:
            _add_inputs_and_outputs(tasks, self.given_pieces)
        return tasks

    def links(self) -> list[dict[str, Any]]:
        """Each dependency as the native file has it."""
        carried = {} if self.given_pieces is None else self.given_pieces.to_data()
        links = []
        for parent, child in self._edges_as_fetched().tolist():
            link: dict[str, Any] = {"source": self.ids[parent], "target": self.ids[child]}
            if carried:
                link["bytes"] = carried[parent, child]
            links.append(link)
        return links

    def dependencies(self) -> list[tuple[str, str]]:
        return [(self.ids[parent], self.ids[child]) for parent, child in self.edges.tolist()]

    def to_networkx(self) -> nx.DiGraph:
        import networkx as nx

        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from((task.pop("id"), task) for task in self.tasks())
        graph.add_edges_from((link.pop("source"), link.pop("target"), link) for link in self.links())
        return graph


def _add_inputs_and_outputs(tasks: list[dict[str, Any]], pieces: Pieces) -> None:
    for (maker, index), data in pieces.to_data().items():
        if maker == ORIGIN:
            tasks[index]["input_bytes"] = data
    for task, size in zip(tasks, pieces.output_bytes.tolist(), strict=True):
        if size or not len(pieces.fetched):  # with no key at all, the tasks' own sizes would be read as pieces
            task["output_bytes"] = size


def require_within_limits(task_count: int, dependency_count: int = 0) -> None:
    if task_count > MAX_TASKS:
        raise InputError(f"over the limit of {MAX_TASKS:,} tasks")
    if dependency_count > MAX_DEPENDENCIES:
        raise InputError(f"over the limit of {MAX_DEPENDENCIES:,} dependencies")
