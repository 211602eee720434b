"""The Standard Task Graph Set, with or without communication costs."""

from mec_rllib.errors import InputError
from mec_rllib.graphs.draft import Draft
from mec_rllib.graphs.task_graph import require_within_limits
from mec_rllib.inputs.files import decode, require_few_values


def read(content: bytes) -> Draft:
    require_few_values(content.count(b"\n"))
    lines = ((number, line.partition("#")[0].split()) for number, line in enumerate(decode(content).splitlines(), 1))
    rows = ((number, cells) for number, cells in lines if cells)
    number, cells = next(rows, (1, []))
    if len(cells) != 1:
        raise InputError(f"line {number}: expected the number of tasks, alone")
    stated = _whole(cells[0], number)
    require_within_limits(stated)
    tasks, links = list[dict](), list[dict]()
    for number, cells in rows:
        if len(cells) < 3:
            raise InputError(f"line {number}: expected a task's number, time and count of predecessors")
        name, count, rest = _whole(cells[0], number), _whole(cells[2], number), cells[3:]
        require_within_limits(len(tasks) + 1, len(links) + count)
        tasks.append({"id": name, "time": cells[1]})
        # With communication costs, each predecessor has a line of its own: its number and the cost.
        parents = [[one] for one in rest] if rest else [next(rows, (0, []))[1] for _ in range(count)]
        if len(parents) != count or any(len(parent) != (1 if rest else 2) for parent in parents):
            raise InputError(f"line {number}: task {name} does not list its {count} predecessors")
        links += [
            {"source": _whole(parent[0], number), "target": name} | ({} if rest else {"cost": parent[1]})
            for parent in parents
        ]
    if len(tasks) not in (stated, stated + 2):
        raise InputError(f"the first line says {stated} tasks and two dummies, but {len(tasks)} follow")
    return Draft(tasks, links, "time", None, "cost" if any("cost" in link for link in links) else None, None)


def _whole(cell: str, line: int) -> int:
    if not (cell.isdecimal() and len(cell) < 18):
        raise InputError(f"line {line}: expected a whole number, not {cell!r:.40}")
    return int(cell)
