import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import print_json, print_table, progress_bar, say
from mec_rllib.inputs.settings import parse_assignments


@options.with_group(options.reader)
@options.with_group(options.solving)
def evaluate(
    graphs: Annotated[
        list[str] | None,
        Argument(help="Graph files or folders; several folders get a row each. With none, graphs are generated."),
    ] = None,
    solver: Annotated[list[str] | None, Option(help="As for plan. Repeatable. 'label=runs/seed*' pools runs.")] = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="Compare at each value of a setting. Keys may be apart by commas."),
    ] = None,
    baseline: Annotated[
        str | None, Option(help="Pair the others with this solver [heft; for streams, greedy].")
    ] = None,
    out: Annotated[Path | None, Option(help="A folder for CSV, a LaTeX table and figures.")] = None,
    scenario: options.ScenarioName = None,
    assignments: options.Assignments = None,
    rates: options.Rates = None,
    draws: options.Draws = None,
    count: Annotated[int | None, Option(min=1, max=1_000_000, help="How many graphs to generate [100].")] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    solving: Any = None,
    reader: Any = None,
) -> None:
    """Compare solvers on the same graphs or, if the scenario has arrivals, the same streams of them."""
    from mec_rllib.api import comparing

    overrides = options.overrides_from(assignments, rates)
    solving["network_kind"] = overrides.pop("network.kind", ())
    varied: dict[str, list] = {}
    for key, _, texts in (one.partition("=") for one in vary or []):
        for text in re.split(r",(?![^\[]*\])", texts):  # not those inside a range, as in [10, 30]
            varied.setdefault(key.strip().lower(), []).extend(parse_assignments([f"{key}={text}"]).values())
    with progress_bar("evaluating") as update:
        comparison = comparing.evaluate(
            graphs or None,
            scenario,
            solver or (),
            overrides=overrides,
            vary=varied,
            baseline=baseline,
            draws=draws,
            count=count,
            seed=seed,
            out=out,
            reader=options.read_options(reader, seed),
            progress=lambda total: update(total=total, advance=1),
            **solving,
        )
    if json:
        for row in comparison.summary:
            print_json(row)
        return
    print_table(comparison.table())
    say(comparison.caption())
    additions = {row["solver"]: row["additions"] for row in comparison.summary if row.get("additions")}
    for label, names in additions.items():
        say(f"Additions to the paper in {label}: {names}.")
