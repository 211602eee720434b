from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import print_json, say
from mec_rllib.errors import InputError, listing
from mec_rllib.output import cell_text

_ROUND_TRIP = "The model sends every offloaded task's result back to the device, even between two offloaded tasks."


@options.with_group(options.reader)
def inspect(
    graph: options.Graph,
    plot: options.Plot = None,
    plan: Annotated[Path | None, Option(help="Colour the picture by this plan's places.")] = None,
    scenario: options.ScenarioName = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    force: options.Force = False,
    reader: Any = None,
) -> None:
    """Say what was read from a graph file, and what was assumed."""
    from mec_rllib import api
    from mec_rllib.graphs.describe import describe

    if plan and not plot:
        raise InputError("--plan colours a picture; pass --plot too")
    pictures = options.picture_paths(plot, 1, force)
    tasks, loaded = options.read_input(graph, scenario, options.overrides_from(assignments), reader, seed)
    missing = dict.fromkeys(filter(None, map(tasks.lacks, ("cycles", "upload_bytes", "download_bytes"))))
    facts = describe(tasks)
    times = _times(facts, loaded) if loaded.system == "device-edge" else {}
    assumptions = [*tasks.notes, *[_ROUND_TRIP] * bool(times)]
    places = {step["id"]: step["place"] for step in api.simulate(tasks, loaded, plan).plan} if plan else None
    if json:
        print_json(facts | times | {"assumptions": assumptions, "missing": list(missing)})
    else:
        for key, value in (facts | {"critical_path": listing(facts["critical_path"], 12, " -> ")} | times).items():
            say(f"{key.replace('_', ' '):<22}{'not known' if value is None else cell_text(value)}")
        for line in [*assumptions, *(f"To plan it: {reason}." for reason in missing)]:
            say(f"- {line}")
    for path in pictures:
        from mec_rllib.evaluation.drawings import plot_graph
        from mec_rllib.evaluation.figures import figure

        with figure(path, size=(11, 5.5)) as canvas:
            plot_graph(canvas.subplots(), tasks, places)


def _times(facts: dict[str, Any], scenario: Any) -> dict[str, float | None]:
    """Every task's computing on the device, against every task's transfers."""
    cycles, up, down = facts["cycles"], facts["upload_bytes"], facts["download_bytes"]
    can_send = None not in (up, down) and scenario.uplink_bps and scenario.downlink_bps
    return {
        "local_computing_s": None if cycles is None else cycles / scenario.device_hz,
        "transfer_s": 8 * (up / scenario.uplink_bps + down / scenario.downlink_bps) if can_send else None,
    }
