from typing import Annotated

from typer import Argument, Option

from mec_rllib.cli import options
from mec_rllib.cli.printing import print_json, print_table, progress_bar, say


def reproduce(
    paper: Annotated[str, Argument(help="mtd3co or dtos.")],
    out: options.Out,
    quick: options.Quick = False,
    ablations: Annotated[bool, Option("--ablations", help="Also switch each addition off in turn.")] = False,
    config: Annotated[str | None, Option(help="Another network: a packaged config or a YAML file.")] = None,
    seeds: Annotated[int, Option(min=1, max=100, help="How many runs of each learner.")] = 3,
    seed: Annotated[int, Option(min=0, help="The first of them.")] = 0,
    assignments: options.Assignments = None,
    resume: options.Resume = False,
    address: options.Address = None,
    json: options.Json = False,
) -> None:
    """Run a paper's experiments, and write report.html."""
    options.attach_to(address)
    from mec_rllib.experiments.reproduction import Study, reproduce_paper

    study = Study(
        paper,
        config or paper,
        tuple(range(seed, seed + seeds)),
        options.overrides_from(assignments),
        quick,
        ablations,
    )
    with progress_bar("trials") as update:
        claims = reproduce_paper(study, out, resume, update)
    for claim in claims if json else ():
        print_json(claim)
    if not json:
        print_table(claims)
        say(f"The report is {out / 'report.html'}.")
