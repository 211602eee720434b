"""A file's dependencies, as distinct pairs of tasks."""

import re
from collections.abc import Hashable

import numpy as np

from mec_rllib.errors import InputError, listing, unknown
from mec_rllib.graphs.draft import Attributes, Draft, task_name

Pair = tuple[int, int]  # the indices of a parent and its child
_RUNNING_NUMBER = re.compile(r"(e|edge[_-]?)?\d+")


class Dependencies:
    """Parallel edges that differ are one dependency with the data of them all. An identical repeat counts once."""

    def __init__(self, draft: Draft, ids: tuple[str, ...]) -> None:
        self.first_edge: dict[Pair, Attributes] = {}
        self._parallel: dict[Pair, dict[Hashable, Attributes]] = {}
        index = {name: position for position, name in enumerate(ids)}
        firsts = []
        for number, edge in enumerate(draft.dependencies):
            try:
                pair = index[edge["source"]], index[edge["target"]]
            except KeyError, TypeError:
                pair = _checked_pair(edge, number + 1, index)
            if pair in self.first_edge:
                self._add_parallel(pair, edge)
            else:
                self.first_edge[pair] = edge
                firsts.append(number)
        self.positions = None if draft.positions is None else np.array(draft.positions, np.int64)[firsts]
        self.notes = self._notes(len(draft.dependencies))

    def edges_of(self, pair: Pair) -> list[Attributes]:
        return list(self._parallel[pair].values()) if pair in self._parallel else [self.first_edge[pair]]

    def _add_parallel(self, pair: Pair, edge: Attributes) -> None:
        if pair not in self._parallel:
            self._parallel[pair] = {_content(self.first_edge[pair]): self.first_edge[pair]}
        self._parallel[pair].setdefault(_content(edge), edge)

    def _notes(self, edge_count: int) -> list[str]:
        differing = sum(len(edges) - 1 for edges in self._parallel.values())
        repeats = edge_count - len(self.first_edge) - differing
        notes = []
        if repeats:
            notes.append(f"{repeats} repeated dependencies count once.")
        if differing:
            notes.append(f"{differing} parallel edges differ from the first between their tasks, so any data adds up.")
        return notes


def _checked_pair(edge: Attributes, number: int, index: dict[str, int]) -> Pair:
    if "source" not in edge or "target" not in edge:
        raise InputError(f"dependency {number} needs a source and a target, but has {listing(edge)}")
    source, target = task_name(edge["source"]), task_name(edge["target"])
    if source not in index or target not in index:
        stranger = unknown("task", target if source in index else source, list(index)[:2000])
        raise InputError(f"dependency {source!r} -> {target!r}: {stranger}")
    return index[source], index[target]


def _content(edge: Attributes) -> Hashable:
    """What tells an edge from a repeat of it: not how a number is spelt, nor its own running number."""
    content = set()
    for key, value in edge.items():
        is_numbering = key in ("key", "id") and _RUNNING_NUMBER.fullmatch(str(value))
        if key not in ("source", "target") and not is_numbering and value is not None:
            content.add((key, _spelling(value)))
    return frozenset(content)


def _spelling(value: object) -> str:
    try:
        return str(float(str(value)))
    except ValueError:
        return str(value)
