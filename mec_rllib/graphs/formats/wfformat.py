"""WfCommons WfFormat, up to 1.5."""

from typing import Any

from mec_rllib.errors import InputError
from mec_rllib.graphs.draft import FILES_NOTE, Draft, Parts, items, record, records, task_name


def read(document: Any) -> Draft:
    top = record(document, "the file")
    workflow = record(top.get("workflow"), "`workflow`")
    if "specification" in workflow:
        return _split_by_section(workflow)
    return _all_in_the_tasks(workflow)


def _split_by_section(workflow: dict[str, Any]) -> Draft:
    """Version 1.5."""
    specification = record(workflow["specification"], "`specification`")
    execution = record(workflow.get("execution", {}), "`execution`")
    sizes = {
        task_name(one.get("id")): one.get("sizeinbytes") for one in records(specification.get("files", []), "`files`")
    }
    runs = {task_name(one.get("id")): one for one in records(execution.get("tasks", []), "the execution's `tasks`")}
    entries = records(specification.get("tasks"), "`tasks`")
    tasks = []
    for entry in entries:
        name = task_name(entry.get("id"))
        inputs, outputs = (
            Parts(sizes.get(task_name(file)) for file in items(entry.get(key, []), f"{name!r}: `{key}`"))
            for key in ("inputfiles", "outputfiles")
        )
        runtime = runs.get(name, {}).get("runtimeinseconds")
        tasks.append({"id": name, "runtime": runtime, "upload_bytes": inputs, "download_bytes": outputs})
    return Draft(tasks, _links(entries, tasks, {}), "runtime", "s", data_unit="B", notes=[FILES_NOTE])


def _all_in_the_tasks(workflow: dict[str, Any]) -> Draft:
    """Up to 1.4. Before 1.3 tasks were `jobs`, and before 1.4 `runtime` and `size` named no unit."""
    entries = records(workflow.get("tasks", workflow.get("jobs")), "`tasks`")
    tasks, size_keys = list[dict[str, Any]](), set()
    for entry in entries:
        name = task_name(entry.get("name", entry.get("id")))
        sizes: dict[str, Parts] = {"input": Parts(), "output": Parts()}
        for file in records(entry.get("files", []), f"{name!r}: `files`"):
            link, key = str(file.get("link")).lower(), "sizeinbytes" if "sizeinbytes" in file else "size"
            if link not in sizes:
                raise InputError(f"task {name!r}: a file's `link` must be input or output, not {link!r}")
            sizes[link].append(file.get(key))
            size_keys.add(key)
        runtime = entry.get("runtimeinseconds", entry.get("runtime"))
        tasks.append(
            {
                "id": name,
                "runtime": runtime,
                "upload_bytes": sizes["input"],
                "download_bytes": sizes["output"],
            }
        )
    if len(size_keys) > 1:
        raise InputError("some files have `sizeInBytes` and some do not")
    # Dependencies refer to names; some producers used the ids.
    by_id = {task_name(entry["id"]): task["id"] for entry, task in zip(entries, tasks, strict=True) if entry.get("id")}
    links = _links(entries, tasks, by_id | {task["id"]: task["id"] for task in tasks})
    draft = Draft(tasks, links, "runtime", "s", data_unit="B", notes=[FILES_NOTE])
    if "size" in size_keys:
        draft.data_unit_is_custom = True
        draft.notes.append(
            "A file's 'size' is in bytes, as WfCommons's own upgrade reads it; --data-unit changes that."
        )
    return draft


def _links(entries: list[dict], tasks: list[dict], names: dict[str, str]) -> list[dict[str, Any]]:
    """Each dependency may be given from either end, or from both."""
    pairs: dict[tuple[str, str], None] = {}
    for entry, task in zip(entries, tasks, strict=True):
        for key in ("parents", "children"):
            for other in map(task_name, items(entry.get(key, []), f"{task['id']!r}: `{key}`")):
                ends = names.get(other, other), task["id"]
                pairs[ends if key == "parents" else ends[::-1]] = None
    return [{"source": source, "target": target} for source, target in pairs]
