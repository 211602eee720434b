"""The settings that every system has."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StrictInt, field_validator

from mec_rllib.errors import InputError
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.code import import_object
from mec_rllib.inputs.files import HeldFile
from mec_rllib.inputs.settings import Number, Settings
from mec_rllib.inputs.traces import Readings, TraceOptions, read_trace

CODE_KEYS = ("system", "cost")  # the settings that may name code
TRACE_KEYS = ("trace_file", "trace_column", "trace_unit", "trace_format")
FILE_KEYS = (*TRACE_KEYS, "arrivals_file")  # the settings, at any depth, that name a file or say how to read one
TraceColumn = Annotated[StrictInt, Field(ge=1)] | str


class Scenario(Settings):
    weight_key: ClassVar[str] = "phi"  # the setting that weighs energy against latency
    deadline_key: ClassVar[str] = "deadline_s"
    task_keys: ClassVar[tuple[str, ...]] = ()  # the graph's columns that the system reads

    system: str
    cost: str | None = None  # module:function, from a result to a number
    cycles_per_byte: Number = 2000
    trace_file: str | None = None
    trace_column: TraceColumn | None = None
    trace_unit: str | None = None
    trace_format: Literal["table", "mahimahi", None] = None

    @field_validator("cost")
    @classmethod
    def _cost_is_a_function(cls, name: str | None) -> str | None:
        if name is not None and not callable(import_object(name)):
            raise InputError("expected a function from a result to a number")
        return name

    def __hash__(self) -> int:
        """Settings may hold lists and mappings, which pydantic's own hash refuses."""
        return hash(tuple(value for value in vars(self).values() if isinstance(value, float)))

    @property
    def places(self) -> tuple[str, ...]:
        """Where a task can run."""
        raise NotImplementedError

    @property
    def origin(self) -> int:
        """The place that owns the application."""
        return 0

    @cached_property
    def name(self) -> str:
        """What it was loaded as. It is no setting, so it is not stored and does not count in a comparison."""
        return self.system

    def named(self, name: str) -> Self:
        vars(self)["name"] = name
        return self

    @property
    def energy_weight(self) -> float:
        """From 0, where only latency counts, to 1."""
        return getattr(self, self.weight_key)

    def with_energy_weight(self, weight: float) -> Self:
        return self.changed(**{self.weight_key: weight})

    @property
    def deadline(self) -> float | None:
        """In seconds, for a whole application."""
        return getattr(self, self.deadline_key, None)

    @property
    def has_arrivals(self) -> bool:
        """Whether it describes a stream of applications, on which solvers are then compared and policies trained."""
        return False

    def file_names(self) -> list[str]:
        return [self.trace_file] if self.trace_file else []

    @cached_property
    def files(self) -> dict[str, HeldFile]:
        """Those that have been read. Changed copies share them, since another machine may not have the files."""
        return {}

    def file(self, name: str) -> HeldFile:
        if name not in self.files:
            self.files[name] = HeldFile.read(name)
        return self.files[name]

    def readings(self, task_ids: tuple[str, ...] = ()) -> Readings:
        assert self.trace_file is not None
        options = TraceOptions(self.trace_column, self.trace_unit, self.trace_format)
        return self.file(self.trace_file).parsed(read_trace, options, task_ids)

    def changed(self, /, **values: Any) -> Self:
        if values.get("system", self.system) != self.system:
            raise InputError(f"a {self.system} scenario cannot become another system's; choose one with --scenario")
        scenario = super().changed(**values).named(self.name)
        scenario.files.update(self.files)
        return scenario

    def read_options(self, options: ReadOptions | None = None) -> ReadOptions:
        return (options or ReadOptions()).model_copy(update={"cycles_per_byte": self.cycles_per_byte})

    def ignored_keys(self, graph: TaskGraph) -> list[str]:
        keys = [key for key in graph.columns if key not in self.task_keys]
        return [*keys, "seconds"] if graph.seconds and "seconds" not in self.task_keys else keys

    def what_is_ignored(self, graph: TaskGraph) -> str | None:
        keys = self.ignored_keys(graph)
        return f"The {self.system} system ignores the tasks' {' and '.join(keys)}." if keys else None

    def assumed_power(self) -> str | None:
        """A sentence on any power that is worked out, not given."""
        return None


def without_files(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored scenario, less its traces and arrivals, and any setting that says to use a trace."""
    kept = {key: value for key, value in stored.items() if key not in FILE_KEYS and value != "trace"}
    if isinstance(links := kept.get("links"), Mapping):
        kept["links"] = {name: {key: link[key] for key in link if key not in FILE_KEYS} for name, link in links.items()}
    return kept
