"""The settings of the device-edge system."""

from typing import Annotated, Literal

from pydantic import Field

from mec_rllib.graphs.generator import ApplicationGenerator
from mec_rllib.inputs.settings import BitRate, Count, Fraction, Hertz, Joules, Metres, Number, Seconds, Watts
from mec_rllib.systems.base import Scenario


class DeviceEdgeScenario(Scenario):
    """The values, and what each means, are in data/scenarios/device-edge.yaml."""

    system = "device-edge"
    generator = ApplicationGenerator
    env_id = "mec_rllib/DeviceEdge-v0"

    device_hz: Hertz
    edge_hz: Hertz
    vms: Count
    uplink_bps: BitRate
    downlink_bps: BitRate
    upload_w: Watts
    download_w: Watts
    kappa: Number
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
    def harvest_w(self) -> float:
        loss = max(self.charger_distance_m, 1) ** -self.path_loss_exponent
        return self.charge_efficiency * self.charger_w * self.charge_gain * loss

    def at_rate(self, rate_bps: float) -> "DeviceEdgeScenario":
        """This scenario during one reading of its trace."""
        links = ("uplink", "downlink") if self.trace_link == "both" else (self.trace_link,)
        return self.changed(trace_file=None, **{f"{link}_bps": rate_bps for link in links})
