import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import print_json, print_result, print_table, progress_bar, say
from mec_rllib.errors import InputError

if TYPE_CHECKING:
    from mec_rllib.graphs.task_graph import TaskGraph
    from mec_rllib.solvers import Solver
    from mec_rllib.systems import Result, Scenario


@options.with_group(options.reader)
@options.with_group(options.solving)
def plan(
    graphs: options.Graphs,
    solver: Annotated[
        str, Option(help="A solver's name, pretrained, a run folder, a plan's file, or module:function.")
    ] = "search",
    scenario: options.ScenarioName = None,
    assignments: options.Assignments = None,
    front: Annotated[bool, Option("--front", help="The latency-energy front, in place of one plan.")] = False,
    table: Annotated[
        str | None, Option(metavar="KEY=LOW..HIGH", help="The best plan for each range of a setting, as JSON.")
    ] = None,
    plot: options.Plot = None,
    rates: options.Rates = None,
    draws: options.Draws = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    force: options.Force = False,
    solving: Any = None,
    reader: Any = None,
) -> None:
    """Find the best plan for each graph."""
    from mec_rllib import api
    from mec_rllib.api.inputs import read_inputs
    from mec_rllib.systems import make_problems

    if "samples" in solving and not api.is_policy(solver):
        raise InputError("--samples needs a policy, such as --solver pretrained")
    overrides = options.overrides_from(assignments, rates)
    solving["network_kind"] = overrides.pop("network.kind", ())
    keys, _, ends = (table or "").partition("=")
    how = options.read_options(reader, seed)
    tasks, loaded = read_inputs(graphs, scenario, [solver], how, overrides, keys.lower().split(","))
    if (front or table) and (len(tasks) > 1 or (front and table)):
        raise InputError("--front and --table each take one graph, and not each other")
    if table:
        _table(
            tasks[0],
            loaded,
            api.load_solver(solver, loaded, **solving),
            keys,
            ends,
            seed,
            options.picture_paths(plot, 1, force),
            json,
        )
        return
    problems = make_problems(tasks, loaded, seed, 1 if front else draws)
    pictures = options.picture_paths(plot, len(problems), force)
    chosen, results = api.load_solver(solver, loaded, **solving), []
    with progress_bar("planning", len(problems)) as update:
        for result in api.front(tasks[0], loaded, chosen, seed=seed) if front else chosen.solve(problems, seed):
            results.append(result)
            update(advance=1)
    if pictures:  # first, since whoever reads the output may stop reading
        _draw(results, pictures, front)

    weight = loaded.weight_key
    weights = [{weight: getattr(result.problem.scenario, weight)} if front else {} for result in results]
    if json:
        for result, extra in zip(results, weights, strict=True):
            print_json(result.to_dict() | extra)
    elif len(results) == 1 and not front:
        print_result(results[0])
        _explain(results[0])
    else:
        print_table([_summary(result) | extra for result, extra in zip(results, weights, strict=True)])
        say(f"On {loaded.name}, by {chosen.name}. --json prints each plan.")
    if (failing := sum(result.failures > 0 for result in results)) and not json:
        which = "" if len(results) == 1 else f" for {failing} of the {len(results)}"
        say(f"No plan that {chosen.name} found meets the limits{which}; the one shown has the fewest failures.")
    if not json and (power := loaded.assumed_power()):
        say(power)


def _table(
    graph: TaskGraph,
    scenario: Scenario,
    solver: Solver,
    keys: str,
    ends: str,
    seed: int,
    pictures: list[Path],
    json: bool,
) -> None:
    from mec_rllib import api

    low, dots, high = ends.partition("..")
    if not (dots and low.strip() and high.strip()):
        raise InputError("--table takes KEY=LOW..HIGH, such as 'links.up.bps=1Mbps..100Mbps'")
    with progress_bar("planning"):
        table = api.table(graph, scenario, solver, key=keys, low=low, high=high, seed=seed)
    for path in pictures:
        from mec_rllib.evaluation.diagrams import plot_table
        from mec_rllib.evaluation.figures import figure

        with figure(path, size=(9, 6)) as canvas:
            plot_table(canvas, table)
    document = table.to_dict()
    if json or not sys.stdout.isatty():
        print_json(document)
    else:
        print_table([{key: value for key, value in one.items() if key != "plan"} for one in document["ranges"]])
        say(f"On {scenario.name}, by {solver.name}. --json, or writing to a file, gives the plans.")


def _summary(result: Result) -> dict[str, Any]:
    keys = ("cost", "latency_s", "energy_j", "failures", "proven")
    offloaded = f"{result.offloaded} of {len(result.problem)}"
    return {
        "graph": result.problem.graph.name,
        **{key: getattr(result, key) for key in keys},
        "offloaded": offloaded,
    }


def _explain(result: Result) -> None:
    from mec_rllib.systems.result import PROOFS

    sentences = [f"Found by {result.solver} in {1e3 * (result.solve_s or 0):.3g} ms."]
    if result.proven:
        sentences.append(PROOFS[result.proven].sentence)
    if result.lower_bound and result.proven != "global" and not result.failures:
        left = 1 - result.lower_bound / result.cost
        sentences.append(f"No plan costs less than {result.lower_bound:.5g}, so at most {left:.1%} is left.")
    say(" ".join(sentences))


def _draw(results: list[Result], pictures: list[Path], front: bool) -> None:
    from mec_rllib.evaluation.drawings import save_gantt
    from mec_rllib.evaluation.figures import figure, plot_front

    if front:
        with figure(pictures[0]) as canvas:
            names = [f"{result.offloaded} offloaded" for result in results]
            plot_front(canvas.subplots(), [(result.latency_s, result.energy_j) for result in results], names)
    else:
        for result, path in zip(results, pictures, strict=True):
            save_gantt(result, path)
