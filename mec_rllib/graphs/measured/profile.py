"""ONNX Runtime's profile: a JSON trace with an event for each kernel in each run."""

import math
import statistics
from dataclasses import dataclass
from typing import Any, NamedTuple

from mec_rllib.errors import InputError
from mec_rllib.inputs.files import parse_json
from mec_rllib.inputs.settings import LARGEST

_SUFFIX = "_kernel_time"
# These return as soon as they have launched a kernel, so a node's own event does not time it.
_ASYNCHRONOUS = ("CUDA", "ROCM", "Dml", "WebGpu", "Js")


class Kernel(NamedTuple):
    name: str
    operator: str
    output_elements: int | None  # of its first output
    time_s: float


class Profile(NamedTuple):
    kernels: list[Kernel]  # in the order in which they ran
    remark: str


@dataclass
class _Call:
    """One kernel in one run."""

    name: str
    operator: str
    provider: str
    output_elements: int | None
    thread: str
    start_us: float
    duration_us: float
    gpu_us: float | None = None


def read_profile(content: bytes) -> Profile:
    document = parse_json(content)
    try:
        calls = _calls(document["traceEvents"] if isinstance(document, dict) else document)
    except LookupError, TypeError, ValueError, AttributeError, OverflowError:
        raise InputError("not a profile of ONNX Runtime, which is a list of events with a `name` and a `dur`") from None
    if not calls:
        raise InputError("the profile times no node; run the model before ending the profiling")
    by_kernel: dict[str, list[_Call]] = {}
    for call in _outermost(calls):
        by_kernel.setdefault(call.name, []).append(call)
    runs = _like_the_last(by_kernel)
    on_gpu = any(call.gpu_us is not None for call in calls)
    kernels = []
    for name, own in runs.items():
        times_us = [_time_us(call, on_gpu) for call in own[1:] or own]  # the first run also warms up
        kernels.append(Kernel(name, own[-1].operator, own[-1].output_elements, statistics.median(times_us) / 1e6))
    run_count = max(map(len, runs.values()))
    if run_count == 1:
        return Profile(kernels, "The profile has only a first run, which is slower than later ones; profile several.")
    return Profile(kernels, f"Each is the median of the {run_count - 1} runs after the first.")


def _calls(events: list[dict[str, Any]]) -> list[_Call]:
    calls, latest = [], {}
    for event in events:
        details = event.get("args") or {}
        if event.get("cat") == "Node" and event["name"].endswith(_SUFFIX):
            outputs = details.get("output_type_shape")
            call = _Call(
                name=event["name"].removesuffix(_SUFFIX),
                operator=str(details.get("op_name", "")),
                provider=str(details.get("provider", "")),
                output_elements=math.prod(map(int, *outputs[0].values(), strict=True)) if outputs else None,
                thread=str(event.get("tid")),
                start_us=float(event.get("ts", 0)),
                duration_us=_duration_us(event),
            )
            calls.append(call)
            latest[event["name"]] = call
        elif event.get("cat") == "Kernel" and details.get("parent_name") in latest:  # listed after its node's event
            call = latest[details["parent_name"]]
            call.gpu_us = (call.gpu_us or 0) + _duration_us(event)
    return calls


def _duration_us(event: dict[str, Any]) -> float:
    if not 0 <= event["dur"] <= LARGEST:
        raise ValueError
    return float(event["dur"])


def _outermost(calls: list[_Call]) -> list[_Call]:
    """Without the nodes of subgraphs. Their time is part of their If's or Loop's, which is listed after them."""
    kept: list[_Call] = []
    for call in calls:
        if call.operator in ("If", "Loop", "Scan"):
            while kept and kept[-1].thread == call.thread and kept[-1].start_us >= call.start_us:
                inner = kept.pop()
                if inner.gpu_us is not None:
                    call.gpu_us = (call.gpu_us or 0) + inner.gpu_us
        kept.append(call)
    return kept


def _like_the_last(by_kernel: dict[str, list[_Call]]) -> dict[str, list[_Call]]:
    """Runs on inputs of other sizes say nothing of this one."""
    return {
        name: [call for call in calls if call.output_elements == calls[-1].output_elements]
        for name, calls in by_kernel.items()
    }


def _time_us(call: _Call, has_gpu_events: bool) -> float:
    if not call.provider.startswith(_ASYNCHRONOUS):
        return call.duration_us
    if not has_gpu_events:
        raise InputError(
            f"the profile times only the launches of {call.provider}'s kernels, not their runs; "
            "profile with a build that has --enable_cuda_profiling, or give the times as CSV"
        )
    return call.gpu_us or 0.0
