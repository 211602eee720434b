import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import print_json, print_table, say
from mec_rllib.errors import InputError
from mec_rllib.inputs.files import packaged
from mec_rllib.output import cell_text

if TYPE_CHECKING:
    from mec_rllib.systems import Scenario


@options.with_group(options.reader)
def inspect(
    file: Annotated[str | None, Argument(help="A graph, a scenario or a trace; a file or a packaged name.")] = None,
    trace: Annotated[bool, Option("--trace", help="The file holds measured link rates.")] = False,
    plot: options.Plot = None,
    plan: Annotated[Path | None, Option(help="Colour the picture by this plan's places.")] = None,
    scenario: options.ScenarioName = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    force: options.Force = False,
    reader: Any = None,
) -> None:
    """Say what was read from a graph, a scenario or a trace, and what was assumed."""
    from mec_rllib import api
    from mec_rllib.graphs.describe import describe, describe_briefly
    from mec_rllib.systems import system_of

    if file is None or (not trace and scenario is None and _is_a_scenario(file)):
        if trace or plan or reader or not (file or scenario):
            raise InputError("name a graph, a scenario or a trace to inspect")
        loaded = api.load_scenario(file or scenario, **options.overrides_from(assignments))
        _inspect_scenario(loaded, options.picture_paths(plot, 1, force), json)
        return
    if trace:
        if plot or plan or reader:
            raise InputError("--trace takes only --scenario, --set and --json")
        _inspect_trace(api.load_scenario(scenario, **options.overrides_from(assignments, Path(file))), json)
        return
    if plan and not plot:
        raise InputError("--plan colours a picture; pass --plot too")
    pictures = options.picture_paths(plot, 1, force)
    tasks, loaded = options.read_input(file, scenario, options.overrides_from(assignments), reader, seed)
    facts = describe(tasks)
    system = system_of(loaded)
    times, missing = {"scenario": loaded.name} | system.facts(tasks, loaded), system.missing(tasks)
    assumptions = [*tasks.notes, *system.assumptions()]
    if ignored := loaded.what_is_ignored(tasks):
        assumptions.append(ignored)
    result = api.simulate(tasks, loaded, plan) if plan else None
    for path in pictures:  # first, since whoever reads the output may stop reading
        from mec_rllib.evaluation.drawings import plot_graph
        from mec_rllib.evaluation.figures import figure

        with figure(path, size=(11, 5.5)) as canvas:
            plot_graph(canvas.subplots(), tasks, result)
    if json:
        print_json(facts | times | {"assumptions": assumptions, "missing": missing})
    else:
        for key, value in (describe_briefly(tasks) | times).items():
            say(f"{key.replace('_', ' '):<22}{'not known' if value is None else cell_text(value)}")
        for line in [*assumptions, *(f"To plan it: {reason}." for reason in missing)]:
            say(f"- {line}")


def _is_a_scenario(name: str) -> bool:
    return Path(name).suffix.lower() in (".yaml", ".yml") or (name in packaged("scenario") and not Path(name).is_file())


def _inspect_scenario(scenario: Scenario, pictures: list[Path], json: bool) -> None:
    from mec_rllib.systems import system_of

    outline, settings = system_of(scenario).outline(scenario), scenario.model_dump(mode="json")
    for path in pictures:
        from mec_rllib.evaluation.diagrams import plot_outline
        from mec_rllib.evaluation.figures import figure

        if outline is None:
            raise InputError(f"a {scenario.system} scenario has no nodes and links to draw")
        with figure(path, size=(10, 5)) as canvas:
            plot_outline(canvas.subplots(), outline)
    if json:
        print_json({"scenario": scenario.name, "places": scenario.places, **settings})
        return
    for key, value in settings.items():
        if value is not None and not (outline and isinstance(value, dict)):
            say(f"{key:<22}{cell_text(value)}")
    if outline:
        say("")
        print_table([{"node": box.name, "what it is": box.text} for box in outline.boxes])
        say("")
        links = [(one, f"{one.source} {'↔' if one.is_both_ways else '→'} {one.target}") for one in outline.arrows]
        print_table([{"link": one.name, "joins": ends, "what it is": one.text} for one, ends in links])
        say(outline.note)


def _inspect_trace(scenario: Scenario, json: bool) -> None:
    logging.getLogger("mec_rllib").setLevel(logging.WARNING)  # the summary is the result here, not a notice
    readings = scenario.readings()
    if json:
        duration_s = None if readings.durations_s is None else float(readings.durations_s.sum())
        counts = {"readings": len(readings), "mean_bps": readings.mean_bps, "outages": readings.outages}
        print_json(counts | {"duration_s": duration_s, "read_as": readings.read_as})
    else:
        say(readings.summary())
