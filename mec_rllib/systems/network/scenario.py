"""The settings of the network system."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, create_model, field_validator, model_validator

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.settings import BitRate, Count, Fraction, Number, Seconds, Settings, Speed, Watts, Whole
from mec_rllib.systems.scenario import Scenario, TraceColumn

MAX_NODES = 2000
MAX_APPLICATIONS = 10_000_000
ROLES = ("device", "edge", "cloud")
ORIGIN_PIN = "local"
_DIRECTIONS = ("both", "uplink", "downlink")  # of the origin's own links


class Node(Settings):
    role: Literal["device", "edge", "cloud"] = "edge"
    count: Annotated[Count, Field(le=MAX_NODES)] | None = None  # makes a group, whose members are numbered
    hz: Speed | None = None  # of each core; it may be left out where every task has a measured time
    cores: Annotated[Whole, Field(le=100_000)] = 1  # a node with none only forwards
    compute_w: Watts = 0.0  # of each busy core
    send_w: Watts = 0.0
    receive_w: Watts = 0.0
    idle_w: Watts = 0.0  # counts at the origin, for the whole latency
    cost_per_s: Number = 0.0  # the rent of each busy core


# `from` is a field that a class body cannot name.
_ENDS: dict[str, Any] = dict.fromkeys(("from", "to"), (str | None, None))
Ends: Any = create_model("Ends", __base__=Settings, **_ENDS)


class Link(Ends):
    between: tuple[str, str] | None = None
    bps: BitRate
    latency_s: Seconds = 0.0
    shared: bool = False  # one queue for all the entry's links that go one way, as in a radio cell
    # How the rate changes during a stream. Measured rates take the place of fading.
    fading: Annotated[Number, Field(le=5)] = 0.0  # the spread of the rate's logarithm
    coherence_s: Annotated[Seconds, Field(ge=1e-3)] = 2.0
    rates_bps: Annotated[tuple[BitRate, ...], Field(min_length=1)] | None = None
    slot_s: Annotated[Seconds, Field(ge=1e-6)] | None = (
        None  # how long each of those, or of a trace with no times, holds
    )
    trace_file: str | None = None
    trace_column: TraceColumn | None = None
    trace_unit: str | None = None
    trace_format: Literal["table", "mahimahi", None] = None

    @model_validator(mode="after")
    def _has_one_list_of_rates(self) -> Self:
        if self.rates_bps and self.trace_file:
            raise InputError("a link has `rates_bps` or a `trace_file`, not both")
        if self.rates_bps and not self.slot_s:
            raise InputError("`rates_bps` needs `slot_s`, the time for which each rate holds")
        if self.rates_bps and not any(self.rates_bps):
            raise InputError("`rates_bps` is all outage; at least one rate must be above 0")
        return self

    @model_validator(mode="after")
    def _has_two_ends(self) -> Self:
        one_way = [end for end in (getattr(self, "from"), self.to) if end is not None]
        if len(one_way) != (0 if self.between else 2):
            raise InputError("a link has `from` and `to`, or else `between: [one, other]`")
        return self

    @property
    def ends(self) -> tuple[str, str]:
        return self.between or (getattr(self, "from"), str(self.to))


class NetworkScenario(Scenario):
    task_keys = ("max_delay_s", "seconds")

    phi: Fraction = 0.5
    omega: Number = 1.0
    deadline_s: Seconds | None = None
    contention: bool = True  # whether a link carries one piece at a time
    nodes: Annotated[dict[str, Node], Field(min_length=1)]
    links: dict[str, Link] = {}
    trace_link: str = "both"  # the entry whose rate a trace gives; or both, uplink or downlink of the origin
    unitless: bool = False  # a graph's work with no unit is in cycles, and its data in bytes
    # A stream of applications.
    arrivals_per_s: Annotated[Number, Field(ge=1e-6)] | None = None  # at each device
    arrivals_file: str | None = None  # in its place
    applications: Annotated[Count, Field(le=MAX_APPLICATIONS)] | None = None  # in all; 1000, or the whole file
    run_time_noise: Annotated[Number, Field(le=5)] = 0.0  # the spread of a run time's logarithm

    @field_validator("nodes", "links", mode="before")
    @classmethod
    def _without_removed(cls, entries: Any) -> Any:
        """`--set nodes.cloud=none` removes an entry."""
        return {name: one for name, one in entries.items() if one is not None} if isinstance(entries, dict) else entries

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if sum(node.count or 1 for node in self.nodes.values()) > MAX_NODES:
            raise InputError(f"over the limit of {MAX_NODES} nodes")
        groups = [name for name, node in self.nodes.items() if node.count]
        names = Counter(name.lower() for name in [*self.places, *groups])
        if repeated := [name for name in names if names[name] > 1]:
            raise InputError(f"two nodes or groups are named {repeated[0]!r}")
        if ORIGIN_PIN in names and self.covered(ORIGIN_PIN) != [self.origin]:
            raise InputError(f"only the application's own device may be named {ORIGIN_PIN!r}")
        for entry, link in self.links.items():
            with located(f"links.{entry}"):
                for end in link.ends:
                    if not self.covered(end):
                        raise unknown("node, group or role", end, self._members)
        if self.trace_file:
            self.traced_links()
        return self

    def __hash__(self) -> int:
        """Unlike equality, this goes by the order of the entries, which settles the origin and breaks ties."""
        return hash((super().__hash__(), *self.nodes, *self.links))

    @cached_property
    def places(self) -> tuple[str, ...]:
        return tuple(member for name, node in self.nodes.items() for member in _members_of(name, node))

    @cached_property
    def each_node(self) -> list[Node]:
        """The settings of each of `places`."""
        return [node for node in self.nodes.values() for _ in range(node.count or 1)]

    @property
    def origin(self) -> int:
        return next((index for index, node in enumerate(self.each_node) if node.role == "device"), 0)

    @property
    def origins(self) -> list[int]:
        """Where a stream's applications may start."""
        return [index for index, node in enumerate(self.each_node) if node.role == "device"] or [0]

    @property
    def has_arrivals(self) -> bool:
        return bool(self.arrivals_per_s or self.arrivals_file)

    def file_names(self) -> list[str]:
        named = [self.arrivals_file, *(link.trace_file for link in self.links.values())]
        return [*super().file_names(), *filter(None, named)]

    def covered(self, name: str) -> list[int]:
        """The node or the group of that name or, if there is none, every node of that role."""
        return self._members.get(name.strip().lower(), [])

    @cached_property
    def _members(self) -> dict[str, list[int]]:
        """Roles, then groups, then nodes: from the least particular name to the most."""
        roles: dict[str, list[int]] = {}
        for index, node in enumerate(self.each_node):
            roles.setdefault(node.role, []).append(index)
        nodes = {name.lower(): [index] for index, name in enumerate(self.places)}
        groups = {
            name.lower(): [nodes[member.lower()][0] for member in _members_of(name, node)]
            for name, node in self.nodes.items()
            if node.count
        }
        return {role: roles[role] for role in roles if role not in groups and role not in nodes} | groups | nodes

    def most_particular_last(self, names: Iterable[str]) -> list[str]:
        rank = {name: index for index, name in enumerate(self._members)}
        return sorted(names, key=lambda name: rank.get(name.strip().lower(), -1))

    def traced_links(self, origins: Sequence[int] = ()) -> list[str]:
        """The entries that the scenario's own `trace_file` is for: by default, those of the one origin."""
        named = [entry for entry in self.links if entry.lower() == self.trace_link.lower()]
        if named:
            return named
        if self.trace_link.lower() not in _DIRECTIONS:
            raise unknown("trace_link", self.trace_link, [*self.links, *_DIRECTIONS])
        sides = {"both": (0, 1), "uplink": (0,), "downlink": (1,)}[self.trace_link.lower()]
        own = set(origins or [self.origin])
        entries = [
            entry
            for entry, link in self.links.items()
            if any(own.intersection(self.covered(link.ends[side])) for side in ((0, 1) if link.between else sides))
        ]
        if not entries:
            raise InputError(f"the trace has no link to replace, since {self.places[self.origin]} has none")
        return entries

    def at_rate(self, rate_bps: float) -> Self:
        """This scenario during one reading of its trace."""
        return self.changed(trace_file=None, links={entry: {"bps": rate_bps} for entry in self.traced_links()})

    def read_options(self, options: ReadOptions | None = None) -> ReadOptions:
        read = super().read_options(options)
        if not self.unitless:
            return read
        return read.model_copy(update={"work_unit": read.work_unit or "cycles", "data_unit": read.data_unit or "B"})

    def ignored_keys(self, graph: TaskGraph) -> list[str]:
        strangers = [f"seconds on {name!r}" for name in graph.seconds if not self.covered(name)]
        return [*super().ignored_keys(graph), *strangers]


def _members_of(name: str, node: Node) -> list[str]:
    return [f"{name}-{number}" for number in range(1, node.count + 1)] if node.count else [name]
