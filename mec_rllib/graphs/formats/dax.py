"""Pegasus DAX 2 and 3."""

from typing import Any

from mec_rllib.graphs.draft import FILES_NOTE, Draft, Parts
from mec_rllib.graphs.task_graph import require_within_limits
from mec_rllib.inputs.xml import parse_xml

_JOBS = ("job", "dax", "dag")


def read(content: bytes) -> Draft:
    root = parse_xml(
        content, "adag", lambda seen: require_within_limits(sum(seen[tag] for tag in _JOBS), seen["parent"])
    )
    tasks = [_task(job) for job in root if job.tag in _JOBS]
    links = [
        {"source": parent.get("ref"), "target": child.get("ref")}
        for child in root.iterfind("child")
        for parent in child.iterfind("parent")
    ]
    return Draft(tasks, links, "runtime", "s", data_unit="B", notes=[FILES_NOTE])


def _task(job: Any) -> dict[str, Any]:
    profiles = {(one.get("key") or "").lower(): (one.text or "").strip() for one in job.iterfind("profile")}
    uses = [(one.get("link", "").strip().lower(), one.get("size")) for one in job.iterfind("uses")]
    return {
        "id": job.get("id"),
        "runtime": job.get("runtime", profiles.get("runtime")),
        "upload_bytes": Parts(size for link, size in uses if link in ("input", "inout")),
        "download_bytes": Parts(size for link, size in uses if link in ("output", "inout")),
    }
