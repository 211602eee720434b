import json as json_module
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import print_table, progress_bar, say

if TYPE_CHECKING:
    from mec_rllib.systems.streams import StreamResult

_MOST_RESOURCES = 30


@options.with_group(options.reader)
def stream(
    graphs: options.Graphs,
    solver: Annotated[
        str, Option(help="local, edge, random, greedy, heft, search, pretrained, a run folder, or module:function.")
    ] = "greedy",
    scenario: Annotated[
        str | None, Option(help="A network with arrivals: a packaged name or a YAML file [campus].")
    ] = None,
    assignments: options.Assignments = None,
    effort: options.Effort = None,
    plot: options.Plot = None,
    rates: options.Rates = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    force: options.Force = False,
    reader: Any = None,
) -> None:
    """Serve applications as they arrive at many devices. Each is one of the graphs."""
    from mec_rllib.api import comparing

    overrides, pictures = options.overrides_from(assignments, rates), options.picture_paths(plot, 1, force)
    with progress_bar("streaming", 100) as update:
        result = comparing.stream(
            graphs,
            scenario,
            solver,
            seed=seed,
            plans=json,
            reader=options.read_options(reader, seed),
            network_kind=overrides.pop("network.kind", ()),
            overrides=overrides,
            progress=lambda share: update(completed=100 * share),
            effort=effort,
        )
    for path in pictures:  # first, since whoever reads the output may stop reading
        from mec_rllib.evaluation.stream_figures import save_stream

        save_stream(result, path)
    if json:
        for application in result.applications():
            print(json_module.dumps(application))
    else:
        _describe(result)


def _describe(result: StreamResult) -> None:
    shares = result.utilisation
    busiest = set(sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_RESOURCES])
    print_table([{"resource": name, "busy": f"{shares[name]:.1%}"} for name in shares if name in busiest])
    if len(shares) > len(busiest):
        say(f"... and {len(shares) - len(busiest)} that were less busy")
    scenario, count = result.stream.scenario, len(result.times_s)
    print()
    applications = "1 application" if count == 1 else f"{count:,} applications"
    say(f"On {scenario.name}: {applications}, with {result.task_count:,} tasks in all.")
    say(f"Mean cost {result.cost:.5g}, latency {result.latency_s:.5g} s, energy {result.energy_j:.5g} J.")
    say(f"95% were done within {result.latency_p95_s:.4g} s, and 99% within {result.latency_p99_s:.4g} s.")
    if scenario.deadline is not None:
        say(f"{result.missed.sum():,} missed the deadline ({result.failures:.2%}).")
    when = "each application early, as it arrived" if result.early else "each task late, once its parents had finished"
    say(f"{result.solver} placed {when}, in {1e6 * result.decision_s:.3g} µs a task.")
