"""The settings of the device-edge system."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field

from mec_rllib.inputs.settings import BitRate, Count, Fraction, Hertz, Joules, Metres, Number, Seconds, Watts
from mec_rllib.systems.device_edge.decision import PLACES
from mec_rllib.systems.device_edge.physics import CHARGE_STEP_S, Rules
from mec_rllib.systems.scenario import Scenario

# The usual kappa describes a clock. A higher speed comes from more cores or an accelerator, at no more power.
_USUAL_KAPPA, _FASTEST_CLOCK_HZ = 1e-28, 5e9


class DeviceEdgeScenario(Scenario):
    """The values, and what each means, are in data/scenarios/device-edge.yaml."""

    task_keys = ("max_delay_s",)

    device_hz: Hertz
    edge_hz: Hertz
    vms: Count
    uplink_bps: BitRate
    downlink_bps: BitRate
    upload_w: Watts
    download_w: Watts
    kappa: Number
    compute_w: Watts | None = None
    battery_capacity_j: Joules
    battery_j: Joules
    charger_w: Watts
    charge_efficiency: Fraction
    charge_gain: Number
    charger_distance_m: Metres
    path_loss_exponent: Number
    max_charge_s: Annotated[Seconds, Field(le=86_400)]
    phi: Fraction
    omega: Number
    deadline_s: Seconds | None
    timing: Literal["paper", "mrlco"]
    trace_link: Literal["both", "uplink", "downlink"]

    @property
    def places(self) -> tuple[str, ...]:
        return PLACES

    @property
    def link_is_up(self) -> bool:
        return self.uplink_bps > 0 and self.downlink_bps > 0

    @property
    def max_charge_steps(self) -> int:
        """The most hundredths of a second that a step may charge."""
        return math.floor(self.max_charge_s / CHARGE_STEP_S + 1e-6)

    def rules(self) -> Rules:
        return Rules(
            phi=self.phi,
            omega=self.omega,
            harvest_w=self.harvest_w,
            battery_capacity_j=self.battery_capacity_j,
            battery_j=min(self.battery_j, self.battery_capacity_j),
            max_charge_steps=float(self.max_charge_steps),
            deadline_s=math.inf if self.deadline_s is None else self.deadline_s,
            mrlco_timing=float(self.timing == "mrlco"),
        )

    @property
    def joules_per_cycle(self) -> float:
        if self.compute_w is not None:
            return self.compute_w / self.device_hz
        if self._is_past_any_clock:
            return self.kappa * _FASTEST_CLOCK_HZ**3 / self.device_hz
        return self.kappa * self.device_hz**2

    @property
    def _is_past_any_clock(self) -> bool:
        return math.isclose(self.kappa, _USUAL_KAPPA) and self.device_hz > _FASTEST_CLOCK_HZ

    def assumed_power(self) -> str:
        power = f"The device computes at {self.joules_per_cycle * self.device_hz:.4g} W"
        if self.compute_w is not None:
            return f"{power}, its compute_w."
        source = "the most that the usual kappa gives, at 5 GHz" if self._is_past_any_clock else "from kappa"
        return f"{power}, {source}; compute_w sets it."

    @property
    def harvest_w(self) -> float:
        loss = max(self.charger_distance_m, 1) ** -self.path_loss_exponent
        return self.charge_efficiency * self.charger_w * self.charge_gain * loss

    def at_rate(self, rate_bps: float) -> Self:
        """This scenario during one reading of its trace."""
        links = ("uplink", "downlink") if self.trace_link == "both" else (self.trace_link,)
        return self.changed(trace_file=None, **{f"{link}_bps": rate_bps for link in links})
