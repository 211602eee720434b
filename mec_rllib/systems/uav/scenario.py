"""The settings of the UAV system."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mec_rllib.errors import InputError
from mec_rllib.graphs.generator import Range
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.settings import (
    BitRate,
    Fraction,
    Hertz,
    Joules,
    Metres,
    MetresPerSecond,
    Number,
    Seconds,
    Watts,
)
from mec_rllib.systems.scenario import Scenario
from mec_rllib.systems.uav.decision import PLACES


class UavScenario(Scenario):
    """The values, and what each means, are in data/scenarios/uav.yaml."""

    weight_key = "alpha"
    deadline_key = "delay_limit_s"
    task_keys = ("device_hz", "idle_w")

    edge_hz: Hertz
    device_hz: Hertz
    idle_w: Watts
    transmit_w: Watts
    compute_w: Watts
    alpha: Fraction
    delay_limit_s: Seconds
    energy_limit_j: Joules
    delay_penalty: Number
    energy_penalty: Number
    allocation: Literal["equal", "sqrt"]
    channel: Literal["uniform", "flight", "trace"]
    uniform_rate_bps: Range[BitRate]
    bandwidth_hz: Hertz
    gain_at_1m: Number
    altitude_m: Annotated[Metres, Field(ge=1)]
    noise_w: Annotated[Watts, Field(gt=0)]
    area_m: Annotated[Metres, Field(ge=1)]
    speed_mps: Annotated[MetresPerSecond, Field(le=1000)]
    slot_s: Annotated[Seconds, Field(le=3600)]
    stray_share: Fraction = 0.0
    rates_bps: dict[str, BitRate] | None = None

    @property
    def places(self) -> tuple[str, ...]:
        return PLACES

    @property
    def is_traced(self) -> bool:
        return bool(self.trace_file) and self.rates_bps is None

    def ignored_keys(self, graph: TaskGraph) -> list[str]:
        keys = super().ignored_keys(graph)
        return [*keys, "download_bytes"] if (graph.download_bytes > 0).any() else keys

    @property
    def energy_weight(self) -> float:
        return 1 - self.alpha

    def with_energy_weight(self, weight: float) -> Self:
        return self.changed(alpha=1 - weight)

    @model_validator(mode="after")
    def _trace_is_named(self) -> Self:
        if self.channel == "trace" and not self.trace_file:
            raise InputError("channel: trace needs trace_file, or --rates")
        return self
