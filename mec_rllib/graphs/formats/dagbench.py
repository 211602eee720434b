"""DAGBench's graph.json. Its units vary by workflow and are not in the file."""

from typing import Any

from mec_rllib.graphs.draft import Draft, record, records


def read(document: Any) -> Draft:
    graph = record(record(document, "the file").get("task_graph"), "`task_graph`")
    tasks = [task | {"id": task.get("name")} for task in records(graph.get("tasks"), "`tasks`")]
    return Draft(tasks, records(graph.get("dependencies"), "`dependencies`"), "cost", None, "size", None)
