from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import progress_bar, say


@options.with_group(options.reader)
def convert(
    graph: options.Graph,
    out: Annotated[Path, Argument(help="Ends in .json, .dot, .gv or .graphml; or a folder, for --format alibaba.")],
    scenario: options.ScenarioName = None,
    assignments: options.Assignments = None,
    jobs: Annotated[int | None, Option(min=1, help="Of a trace, write only the first so many.")] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    reader: Any = None,
) -> None:
    """Write a graph as native JSON, DOT or GraphML; or a trace's jobs as graphs, with their arrivals."""
    from mec_rllib import api
    from mec_rllib.graphs.jobs import ARRIVALS_FILE, holds_jobs, write_jobs

    if holds_jobs(how := options.read_options(reader, seed)):
        with progress_bar("converting", jobs) as update:
            written = write_jobs(Path(graph), out, how, jobs, lambda: update(advance=1))
        say(f"Wrote {written.graphs} graphs to {out}: {written.tasks} tasks, {written.dependencies} dependencies.")
        say(f"Their start times are in {out / ARRIVALS_FILE}.")
        return
    options.require_free(out, force)
    tasks, _ = options.read_input(graph, scenario, options.overrides_from(assignments), reader, seed)
    tasks.require(*tasks.unconverted)  # writing it would lose them
    api.save_graph(tasks, out, overwrite=True)
    say(f"Wrote {out}: {len(tasks)} tasks, {len(tasks.edges)} dependencies.")
    if "pieces" in tasks.remedies:
        say(f"It holds no data on its dependencies: {tasks.remedies['pieces']}.")
