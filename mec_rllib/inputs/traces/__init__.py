"""Measured link rates: a table with a header, seconds and rates with none, or Mahimahi's packet times."""

import logging

from mec_rllib.errors import tell_once
from mec_rllib.inputs.files import HeldFile
from mec_rllib.inputs.traces.mahimahi import read_mahimahi
from mec_rllib.inputs.traces.rate_table import read_rates
from mec_rllib.inputs.traces.readings import Readings, TraceOptions

__all__ = ["Readings", "TraceOptions", "read_trace"]

Trace = HeldFile  # the name by which the checkpoints of format version 1 hold one


def read_trace(file: HeldFile, options: TraceOptions, task_ids: tuple[str, ...] = ()) -> Readings:
    """One column of rates or, if the header names `task_ids`, a column for each."""
    if options.is_mahimahi(file.path):
        readings = read_mahimahi(file.content, options)
    else:
        readings = read_rates(file.content, options, task_ids)
    tell_once(f"{file.path}: {readings.summary()}", logging.INFO)
    return readings
