"""The inner loop alone, as a device would run it: no Ray process."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

import torch

from mec_rllib.api.inputs import read_inputs
from mec_rllib.errors import Diverged, InputError
from mec_rllib.evaluation.comparison import Row
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.load import GraphsLike, read_graphs
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.code import names_code, untrusted
from mec_rllib.inputs.settings import merged
from mec_rllib.output import new_folder
from mec_rllib.policies.card import PRETRAINED, pretrained_folder
from mec_rllib.policies.policy import Policy, load_policy
from mec_rllib.systems import load_scenario, load_stored_scenario, make_problems
from mec_rllib.systems.scenario import CODE_KEYS
from mec_rllib.training.base_config import KEPT_IN_A_POLICY
from mec_rllib.training.families import Case, make_family
from mec_rllib.training.learners.base import PAST_ANY_WARM_UP
from mec_rllib.training.meta_config import MetaConfig
from mec_rllib.training.run_folder import RunFolder
from mec_rllib.training.settings import RunSettings, read_settings
from mec_rllib.training.validation import measure, validation_on

_DRAWS, _STREAMS = 200, 4
USUAL_ITERATIONS = 20


def adapt(
    run: str | Path,
    graphs: GraphsLike,
    out: str | Path,
    *,
    iterations: int | None = None,
    episodes: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    reader: ReadOptions | None = None,
    on_iteration: Callable[[Row], object] = lambda row: None,
) -> list[Row]:
    """Adapt a run's policy to `graphs`, and return a row for each iteration, from 0.

    After `iterations`, it saves the best policy seen on the graphs, which may be the first. Given `episodes` in all, it
    saves the last, since to choose would take more. Overrides are as `load_config` takes them.
    """
    if iterations is not None and episodes is not None:
        raise InputError("give adapt iterations or episodes, not both")
    if episodes is not None and episodes < 1:
        raise InputError("episodes must be 1 or more")
    iterations = USUAL_ITERATIONS if iterations is None else iterations
    changes = {**(overrides or {}), "iterations": iterations}
    network_kind = changes.pop("network.kind", ())
    if run == PRETRAINED:  # its name follows the scenario, which by default follows the graphs
        changes["scenario"] = changes.get("scenario") or read_inputs(graphs, None, reader=reader)[1].name
        run = pretrained_folder(load_scenario(changes["scenario"]).system)
    start = load_policy(run, network_kind)
    settings = adaptation_settings(start, changes)
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: there is no GPU here")
    scenario = load_scenario(settings.scenario)
    loaded = read_graphs(graphs, scenario.read_options(reader), scenario.file_names())
    adaptation = Adaptation(start, loaded, settings)
    if adaptation.family.is_stream:
        problems = adaptation.family.draw(_STREAMS, settings.seed)
    else:
        problems = make_problems(loaded, scenario, settings.seed, usual_draws=max(_DRAWS // len(loaded), 1))
    log = (
        _with_gaps(adaptation, problems, episodes) if episodes else _marking_the_best(adaptation, problems, iterations)
    )
    rows: list[Row] = []
    stop: BaseException | None = None
    with new_folder(Path(out)) as unfinished:
        folder = RunFolder(unfinished)
        with folder.opened(adaptation.config.settings | {"families": [{"graphs": graph.name} for graph in loaded]}):
            try:
                for row in log:
                    if row["saved"]:
                        adaptation.policy.save(folder.policy)
                    folder.log(row)
                    rows.append(row)
                    on_iteration(row)
            except (Diverged, KeyboardInterrupt) as error:  # the policy so far is still worth having
                stop = error
            folder.draw_curve()
    if stop:
        raise stop
    return rows


def _marking_the_best(adaptation: Adaptation, problems: Sequence[Case], iterations: int) -> Iterator[Row]:
    best = None
    for iteration, losses in enumerate(islice(adaptation.iterations(), iterations + 1)):
        row = {"iteration": iteration} | measure(adaptation.policy, problems) | losses
        row["saved"] = int(best is None or (row["cost"] < best["cost"] and row["failures"] <= best["failures"]))
        if row["saved"]:
            best = row
        yield row | adaptation.context()


def _with_gaps(adaptation: Adaptation, problems: Sequence[Case], episodes: int) -> Iterator[Row]:
    """The true costs and gaps are for the user alone: nothing is learned or chosen by them."""
    validation = validation_on(problems)
    for iteration, losses in enumerate(adaptation.iterations(episodes)):
        scores = validation.score(adaptation.policy)
        row: Row = {"iteration": iteration, "episodes": adaptation.episodes}
        row |= {key.removeprefix("eval_"): value for key, value in scores.items()}
        yield row | losses | {"saved": 1} | adaptation.context()


def adaptation_settings(start: Policy, overrides: Mapping[str, Any]) -> RunSettings:
    card = start.card
    if card.config.get("algorithm") != "meta":
        raise InputError("this policy has no inner loop to adapt with; train it on the new graphs instead")
    if any(key.startswith("network") for key in overrides):
        raise InputError("a trained policy's network cannot be changed")
    changes = {key.replace("adapt.", "learner.", 1): value for key, value in overrides.items()}
    stored = {key: value for key, value in card.config.items() if key in KEPT_IN_A_POLICY}
    values = merged(stored, {"learner": {**stored.get("adapt", {}), "carry": True}})
    if "scenario" not in changes:
        named = {key: changes[key] for key in CODE_KEYS if key in changes}
        values["scenario"] = load_stored_scenario(card.scenario, named).model_dump(mode="json")
    values |= {"adapt": {}, "network": card.network, "assume": card.assume, "objective": card.objective}
    settings = read_settings(values, changes)
    for key, name in (("learner.kind", settings.learner.get("kind")), ("env", settings.env)):
        if names_code(name) and changes.get(key) != name:
            raise untrusted(key, name)
    return settings


class Adaptation:
    """`policy` changes in place, one inner loop at a time."""

    def __init__(self, start: Policy, graphs: Sequence[TaskGraph], settings: RunSettings) -> None:
        self.config = MetaConfig()
        inputs = self.config.inputs
        self.family = make_family(graphs, inputs.scenario(settings.scenario), settings, inputs)
        measure(start, self.family.measured_problems[:1])  # refuses graphs that it cannot plan
        self.config.apply(settings, [self.family])
        self.learner = self.config.build_inner_learner()
        self.learner.network.load_state_dict(start.network.state_dict())
        self.policy = Policy(self.learner.network, self.config.card([self.family]))
        self.episodes = 0  # played so far

    def iterations(self, episodes: int | None = None) -> Iterator[dict[str, float]]:
        """Each iteration's losses, starting with iteration 0, which changes nothing. They end with the `episodes`."""
        yield {}
        carried = None
        for iteration in count():
            most = None if episodes is None else episodes - self.episodes
            if most and iteration == 0:
                most = min(most, self.learner.settings.first_lesson_episodes or most)
            seed = (self.config.seed, iteration)
            inner = self.learner.inner_loop(self.family, seed, PAST_ANY_WARM_UP, carried, most)
            if episodes is not None and inner.episodes == 0:
                if iteration == 0:
                    raise InputError(f"this policy's learner plays more than {episodes} episodes at once; give it more")
                return
            carried, self.episodes = inner.carried, self.episodes + inner.episodes
            yield inner.metrics
            if self.episodes == episodes:
                return

    def play(self, episodes: int) -> None:
        deque(self.iterations(episodes), maxlen=0)

    def context(self) -> dict[str, float]:
        """What the policy now takes each setting of its context to be."""
        belief, keys = self.family.belief, self.policy.card.network.get("context", ())
        return {f"believed_{key}": getattr(self.policy.network.corrected(belief), key) for key in keys}
