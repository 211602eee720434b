"""The one mapping from what any file says onto the model's tasks."""

import math
from collections import Counter
from typing import Any

import numpy as np

from mec_rllib.errors import InputError, listing, located, nearest, unknown
from mec_rllib.graphs.draft import Draft, Parts, ReadOptions, plain_key, task_name
from mec_rllib.graphs.generator import ApplicationGenerator
from mec_rllib.graphs.task_graph import NUMBERS, PLACES, SIZES, UNPINNED, TaskGraph, require_within_limits
from mec_rllib.inputs.settings import LARGEST
from mec_rllib.inputs.units import convert, quantity

_FIELDS = ("id", *NUMBERS, "pin")
_UNITS = {"upload_bytes": "B", "download_bytes": "B", "max_delay_s": "s", "device_hz": "Hz", "idle_w": "W"}
_CYCLES_IN = {
    prefix + word + plural: factor
    for prefix, factor in {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}.items()
    for word in ("cycle", "flop", "instruction")
    for plural in ("", "s")
} | {"mi": 1e6}
_DRAW = "or --draw-missing for seeded draws from the generator"


def to_graph(draft: Draft, options: ReadOptions, name: str) -> TaskGraph:
    require_within_limits(len(draft.tasks), len(draft.dependencies))
    mapping = _Mapping(draft, options)
    numbers = mapping.numbers()
    edges = list(mapping.links)
    graph = TaskGraph.of(
        mapping.ids, edges, name=name, pin=mapping.pins(), notes=tuple(mapping.notes),
        remedies=mapping.remedies, unconverted=tuple(mapping.unconverted), **numbers,
    )  # fmt: skip
    _ = graph.levels  # refuses a cycle
    return graph


def amount(value: Any, clamp_negative: bool, unit: str = "") -> float:
    """A size from a file: NaN if it is not given, and otherwise finite and not negative."""
    if value is None or value == "":
        return math.nan
    if isinstance(value, Parts):
        return sum(amount(part, clamp_negative, unit) for part in value)
    if type(value) not in (int, float):
        with located(f"{value!r:.60}"):
            value = quantity(value, unit)
            if not isinstance(value, float | np.number):
                raise InputError("expected a number")
    if not abs(value) <= LARGEST:
        raise InputError(f"{value!s:.30} is not a number between 0 and {LARGEST:g}")
    if value < 0 and not clamp_negative:
        raise InputError(f"{value:g} is negative; --clamp-negative reads such values as 0")
    return max(float(value), 0.0)


class _Mapping:
    def __init__(self, draft: Draft, options: ReadOptions) -> None:
        self.draft, self.options = draft, options
        self.notes = list(draft.notes)
        self.remedies: dict[str, str] = {}
        self.unconverted: list[str] = []
        self.task_keys = {key for task in draft.tasks for key in task}
        self.work_key = plain_key(options.work_attribute or draft.work_attribute)
        self._refuse_misspelt_keys()
        self.ids = self._ids()
        self.links = self._links()

    def _refuse_misspelt_keys(self) -> None:
        # Other attributes are the user's own business, but `max_delay` would be silently dropped.
        for key in sorted(self.task_keys - {*_FIELDS, self.work_key}):
            meant = nearest(key, _FIELDS, 0.66 if key[:2] in ("pi", "pn", "up", "do") else 0.82)
            for number, task in enumerate(self.draft.tasks if meant else (), 1):
                if key in task and meant not in task:
                    raise InputError(f"task {task.get('id', number)!r}: {unknown('key', key, [str(meant)])}")

    def _ids(self) -> tuple[str, ...]:
        if not self.draft.tasks:
            raise InputError("the graph has no tasks")
        for number, task in enumerate(self.draft.tasks, 1):
            if task.get("id") in (None, ""):
                raise InputError(f"task number {number} has no id")
        ids = tuple(task_name(task["id"]) for task in self.draft.tasks)
        if len(set(ids)) < len(ids):
            raise InputError(f"the task id {Counter(ids).most_common(1)[0][0]!r} is repeated")
        return ids

    def _links(self) -> dict[tuple[int, int], dict[str, Any]]:
        index = {name: position for position, name in enumerate(self.ids)}
        links: dict[tuple[int, int], dict[str, Any]] = {}
        for number, link in enumerate(self.draft.dependencies, 1):
            if "source" not in link or "target" not in link:
                raise InputError(f"dependency {number} needs a source and a target, but has {listing(link)}")
            source, target = task_name(link["source"]), task_name(link["target"])
            if source not in index or target not in index:
                stranger = unknown("task", target if source in index else source, self.ids[:2000])
                raise InputError(f"dependency {source!r} -> {target!r}: {stranger}")
            links.setdefault((index[source], index[target]), link)
        if repeats := len(self.draft.dependencies) - len(links):
            self.notes.append(f"{repeats} repeated dependencies count once.")
        return links

    def _column(self, key: str) -> np.ndarray:
        if key not in self.task_keys:
            return np.full(len(self.ids), np.nan)
        given: list[Any] = [task.get(key) for task in self.draft.tasks]
        if set(map(type, given)) <= {int, float} and all(0 <= value <= LARGEST for value in given):
            return np.array(given, float)
        values = np.empty(len(given))
        for index, value in enumerate(given):
            try:
                values[index] = amount(value, self.options.clamp_negative, _UNITS.get(key, ""))
            except InputError as error:
                raise InputError(f"task {self.ids[index]!r}: {key}: {error}") from None
        return values

    def numbers(self) -> dict[str, np.ndarray]:
        numbers = {key: self._column(key) for key in NUMBERS[1:]} | {"cycles": self._cycles()}
        if (stopped := numbers["device_hz"] < 1).any():
            raise InputError(f"task {self.ids[stopped.argmax()]!r}: device_hz must be at least 1")
        if self.task_keys & {"upload_bytes", "download_bytes"} and not self.options.data_attribute:
            scale = 1.0
            if self.draft.data_unit_is_custom and self.options.data_unit:
                scale = convert(1, self.options.data_unit, "B")
                self.notes.append(f"Sizes were read in {self.options.data_unit}, as asked.")
            for key in SIZES[1:]:
                numbers[key] *= scale
                self.remedies[key] = f"add it, {_DRAW}"
        else:
            numbers["upload_bytes"], numbers["download_bytes"] = self._bytes_from_dependencies()
        if self.options.clamp_negative:
            self.notes.append("Negative values, if any, were read as 0.")
        if self.options.draw_missing:
            self._draw_missing(numbers)
        return numbers

    def _cycles(self) -> np.ndarray:
        key, options = self.work_key, self.options
        if options.work_attribute and key not in self.task_keys:
            raise unknown("task attribute", options.work_attribute, sorted(self.task_keys))
        work = self._column(key)
        stated_unit = self.draft.work_unit if key == self.draft.work_attribute else None
        unit = "cycles" if key == "cycles" else stated_unit or options.work_unit
        if options.work_attribute and options.work_unit:
            unit = options.work_unit
        self.remedies["cycles"] = f"add its {key}, {_DRAW}"
        if key not in self.task_keys:
            others = listing(sorted(self.task_keys - {*_FIELDS, "label"})) or "none"
            self.unconverted += ["cycles"] * (others != "none")
            self.remedies["cycles"] = f"pass --work-attribute (the tasks have: {others}) with --work-unit, {_DRAW}"
        elif unit is None:
            self.remedies["cycles"] = f"{key!r} has no unit: pass --work-unit (such as s, ms or Mcycles), {_DRAW}"
            self.unconverted.append("cycles")
            return np.full_like(work, np.nan)
        elif unit != "cycles":
            cycles_each = self._cycles_in(unit)
            self.notes.append(f"Work is {key!r} in {unit}, at {cycles_each:g} cycles each.")
            return work * cycles_each
        return work

    def _cycles_in(self, unit: str) -> float:
        if unit != "bytes":
            with located("the unit of work"):
                return _CYCLES_IN.get(unit.lower()) or convert(1, unit, "s") * self.options.reference_hz
        if self.options.cycles_per_byte is None:
            raise InputError("the file gives work as bytes; pass cycles_per_byte")
        return self.options.cycles_per_byte

    def _bytes_from_dependencies(self) -> tuple[np.ndarray, np.ndarray]:
        """A task uploads its inputs and downloads its outputs."""
        draft, options = self.draft, self.options
        keys = {key for link in self.links.values() for key in link} - {"source", "target"}
        key = plain_key(options.data_attribute) if options.data_attribute else draft.data_attribute
        if options.data_attribute and key not in keys:
            raise unknown("dependency attribute", options.data_attribute, sorted(keys))
        unit = (draft.data_unit if key == draft.data_attribute else None) or options.data_unit
        if options.data_attribute and options.data_unit:
            unit = options.data_unit
        if key is None or unit is None:
            remedy = f"{key!r} has no unit: pass --data-unit (such as B or kB)"
            if key is None:
                others = listing(sorted(keys)) or "none"
                remedy = f"pass --data-attribute (the dependencies have: {others}) with --data-unit"
            self.remedies |= dict.fromkeys(SIZES[1:], f"{remedy}, {_DRAW}")
            self.unconverted += SIZES[1:] * bool(keys)
            return np.full(len(self.ids), np.nan), np.full(len(self.ids), np.nan)
        with located("the unit of data"):
            bytes_each = 1 if unit == "B" else convert(1, unit, "B")
        uploads, downloads = [0.0] * len(self.ids), [0.0] * len(self.ids)
        for (parent, child), link in self.links.items():
            try:
                size = amount(link.get(key), options.clamp_negative) * bytes_each
            except InputError as error:
                ends = f"{self.ids[parent]!r} -> {self.ids[child]!r}"
                raise InputError(f"dependency {ends}: {key}: {error}") from None
            uploads[child] += size
            downloads[parent] += size
        self.remedies |= dict.fromkeys(SIZES[1:], f"give each of its dependencies a {key}, {_DRAW}")
        self.notes.append(f"A task uploads its incoming and downloads its outgoing {key!r}, in {unit}.")
        return np.array(uploads), np.array(downloads)

    def _draw_missing(self, numbers: dict[str, np.ndarray]) -> None:
        drawn = ApplicationGenerator().draw_sizes(np.random.default_rng(self.options.seed), len(self.ids))
        for key in SIZES:
            if (absent := np.isnan(numbers[key])).any():
                numbers[key] = np.where(absent, drawn[key], numbers[key])
                self.notes.append(f"The {key} of {absent.sum()} tasks are draws (seed {self.options.seed}).")

    def pins(self) -> np.ndarray:
        pins = np.full(len(self.ids), UNPINNED, np.int8)
        for index, task in enumerate(self.draft.tasks if "pin" in self.task_keys else ()):
            if task.get("pin") not in (None, ""):
                with located(f"task {self.ids[index]!r}"):
                    pins[index] = place_index(task["pin"], "pin")
        return pins


def place_index(place: Any, what: str = "place") -> int:
    name = str(place).strip().lower()
    if name not in PLACES:
        raise unknown(what, place, PLACES)
    return PLACES.index(name)
