from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from mec_rllib.cli import options
from mec_rllib.cli.printing import say


@options.with_group(options.reader)
def convert(
    graph: options.Graph,
    out: Annotated[Path, Argument(help="Ends in .json, .dot, .gv or .graphml.")],
    scenario: options.ScenarioName = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    reader: Any = None,
) -> None:
    """Write a graph as native JSON, DOT or GraphML."""
    from mec_rllib import api
    from mec_rllib.graphs.load import read_graph

    options.require_free(out, force)
    loaded = api.load_scenario(scenario, **options.overrides_from(assignments))
    tasks = read_graph(graph, loaded.read_options(options.read_options(reader, seed)))
    tasks.require(*tasks.unconverted)  # writing it would lose them
    api.save_graph(tasks, out, overwrite=True)
    say(f"Wrote {out}: {len(tasks)} tasks, {len(tasks.edges)} dependencies.")
