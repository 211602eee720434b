from typing import Annotated, Any

from typer import Argument, Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import print_json, progress_bar, say


@options.with_group(options.reader)
def adapt(
    run: Annotated[str, Argument(help="A run folder, or pretrained.")],
    graphs: options.Graphs,
    out: options.Out,
    iterations: Annotated[int | None, Option(min=1, help="Inner loops; the best policy seen is saved [20].")] = None,
    episodes: Annotated[int | None, Option(min=1, help="Play only this many in all; the last policy is saved.")] = None,
    scenario: options.ScenarioName = None,
    assignments: options.Assignments = None,
    rates: options.Rates = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    json: options.Json = False,
    reader: dict[str, Any] | None = None,
) -> None:
    """Adapt a policy to some graphs and their true scenario, without Ray."""
    from mec_rllib import training
    from mec_rllib.evaluation.comparison import percent
    from mec_rllib.training.adaptation import USUAL_ITERATIONS

    overrides = options.overrides_from(assignments, rates, scenario=scenario, seed=seed, device=device)
    with progress_bar("adapting", episodes or iterations or USUAL_ITERATIONS) as update:
        rows = training.adapt(
            run,
            graphs,
            out,
            iterations=iterations,
            episodes=episodes,
            overrides=overrides,
            reader=options.read_options(reader or {}, seed),
            on_iteration=lambda row: update(
                completed=row.get("episodes", row["iteration"]), description=f"cost {row['cost']:.5g}"
            ),
        )
    first, saved = rows[0], [row for row in rows if row["saved"]][-1]
    if json:
        print_json({"run": str(out), **saved, "cost_before_adaptation": first["cost"]})
        return
    costs = f"Cost {first['cost']:.5g} before, {saved['cost']:.5g} after"
    if not episodes:
        say(f"{costs}. Saved iteration {saved['iteration']} in {out}.")
    else:
        gaps = f"{percent(first['gap'])} and {percent(saved['gap'])} from {saved['gap_from']}"
        say(f"{costs} {saved['episodes']} episodes: {gaps}. Saved in {out}, with the chart curve.png.")
    if "context_error" in saved:
        believed = [f"{key.removeprefix('believed_')} {saved[key]:.3g}" for key in saved if key.startswith("believed_")]
        say(f"It now takes {', '.join(believed)}, which miss its rewards by {saved['context_error']:.1%} on average.")
