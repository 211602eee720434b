"""What every inner learner shares: an RLModule around its network, and a loop of updates on one family."""

import copy
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypedDict

import numpy as np
import torch
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.tune.utils import flatten_dict

from mec_rllib.errors import Diverged
from mec_rllib.inputs.settings import Count, Number, Settings
from mec_rllib.policies.network import Network, one_thread
from mec_rllib.policies.trajectories import Trajectories
from mec_rllib.training.families import Family
from mec_rllib.training.learners.rollouts import MakeActor, roll_out
from mec_rllib.training.module import INPUTS, OUTPUTS

if TYPE_CHECKING:
    from mec_rllib.training.meta_config import MetaConfig

PAST_ANY_WARM_UP = 10**12  # the outer step of an inner loop that comes after training


class LearnerSettings(Settings):
    kind: str
    optimizer: Literal["sgd", "adam"] = "sgd"
    inner_lr: Number = 5e-4
    gradient_clip: Number | None = None
    rollouts: Count = 96
    updates: Count = 6  # the paper's k
    carry: bool = False  # keep the optimiser and `memory` from one inner loop on a family to the next

    @property
    def keeps_memory(self) -> bool:
        return self.carry

    @property
    def first_lesson_episodes(self) -> int | None:
        """Where the start of an inner loop already adapts the policy, the episodes that it takes."""
        return None

    def additions(self) -> list[str]:
        """The names of the settings that are on, of those that add to the learner's paper."""
        return []


class Carried(TypedDict):
    """What outlives an inner loop on a family. Checkpoints hold it, so it is plain data."""

    memory: dict[str, Any]
    optimizer: dict[int, dict[str, np.ndarray]]  # each weight's state, by its index


class InnerResult(NamedTuple):
    gradient: np.ndarray
    carried: Carried | None
    metrics: dict[str, float]
    env_steps: int
    episodes: int


class _OutOfEpisodes(Exception):
    """Ends an inner loop, with what it has learned so far."""


class MeanGradient:
    """Each weight's mean is over the updates that reached it: k for TD3's critics, and k/d for its actor."""

    def __init__(self, weights: list[torch.Tensor]) -> None:
        self.weights = weights
        self.sums = [torch.zeros_like(weight) for weight in weights]
        self.counts = [0] * len(weights)

    def add(self) -> None:
        for index, weight in enumerate(self.weights):
            if weight.grad is not None:
                self.sums[index] += weight.grad
                self.counts[index] += 1

    def flattened(self) -> np.ndarray:
        return flattened([total / max(count, 1) for total, count in zip(self.sums, self.counts, strict=True)])


class InnerLearner(TorchLearner):
    """Subclass this and write `losses`; override `batches` to collect or sample otherwise.

    For more, override `update_on`, which is one update, or `run_updates`, which is the whole loop.

    An inner loop may depend only on the weights, `self.memory`, `self.step` (the outer step) and `self.rng`. That is
    what makes a run repeatable on any number of actors. A number logged to `self.metrics` is a column of metrics.csv.
    """

    settings_class: ClassVar[type[LearnerSettings]] = LearnerSettings
    network_class: ClassVar[type[Network]] = Network  # it can train this and its subclasses

    def build(self) -> None:
        super().build()
        self.network: Network = self.module[DEFAULT_MODULE_ID].network
        self.settings: LearnerSettings = self.settings_class.parse(self.config.settings["learner"])
        self.weights: list[torch.Tensor] = list(self.network.parameters())

    def batches(self, family: Family) -> Iterable[Any]:
        """One for each update. By default, the same fresh episodes each time."""
        return [self.roll_out(family)] * self.settings.updates

    def losses(self, batch: Any, outputs: Any) -> dict[str, torch.Tensor]:
        """Named losses, whose sum is descended. `outputs` is the network's forward pass on the batch."""
        raise NotImplementedError

    def inputs_of(self, batch: Any) -> Any:
        return batch

    def roll_out(
        self,
        family: Family,
        seed: int | list[int] | None = None,
        actor: MakeActor | None = None,
        count: int | None = None,
    ) -> Trajectories:
        """Episodes of the config's env, with exploration: one for each of a list of seeds, or `settings.rollouts`."""
        count = len(seed) if isinstance(seed, list) else self.affordable(count or self.settings.rollouts)
        self.spend(count)
        actor = actor or (lambda problems: self.network.actor(problems, self.rng))
        batch = roll_out(family.env(count), self.seeds(1)[0] if seed is None else seed, actor, self.network.tensor)
        self.env_steps += int(batch.valid.sum())
        return batch

    def affordable(self, count: int, episodes_each: int = 1) -> int:
        """`count` groups of episodes, or as many as `adapt --episodes` has left, but at least one."""
        if self.most_episodes is None:
            return count
        return max(min(count, (self.most_episodes - self.episodes) // episodes_each), 1)

    def spend(self, episodes: int) -> None:
        """A learner that steps the env itself calls this first. It ends the inner loop if too few are left."""
        if self.most_episodes is not None and self.episodes + episodes > self.most_episodes:
            raise _OutOfEpisodes
        self.episodes += episodes

    def minibatches(self, episodes: int, size: int) -> list[np.ndarray]:
        """The episodes for each update. None comes again until all have come."""
        order = self.rng.permutation(episodes)
        return [np.roll(order, -update * size)[:size] for update in range(self.settings.updates)]

    def seeds(self, count: int) -> list[int]:
        return self.rng.integers(2**62, size=count).tolist()

    def run_updates(self, family: Family) -> np.ndarray:
        """Learn on the family, and return the flat gradient for the outer update: by default, the updates' mean."""
        for batch in self.batches(family):
            self.update_on(batch)
        return self.mean_gradient.flattened()

    def update_on(self, batch: Any) -> None:
        self.descend(self.loss_on(batch))

    def loss_on(self, batch: Any) -> torch.Tensor:
        """The sum of `losses`, by way of RLlib's own calls."""
        forward = {DEFAULT_MODULE_ID: {OUTPUTS: self.outputs_on(batch)}}
        return self.compute_losses(fwd_out=forward, batch={DEFAULT_MODULE_ID: {"batch": batch}})[DEFAULT_MODULE_ID]

    def outputs_on(self, batch: Any) -> Any:
        forward = self.module.forward_train({DEFAULT_MODULE_ID: {INPUTS: self.inputs_of(batch)}})
        return forward[DEFAULT_MODULE_ID][OUTPUTS]

    def compute_loss_for_module(
        self, *, module_id: str, config: MetaConfig, batch: dict[str, Any], fwd_out: dict[str, Any]
    ) -> torch.Tensor:
        return self.logged_sum(self.losses(batch["batch"], fwd_out[OUTPUTS]))

    def logged_sum(self, losses: dict[str, torch.Tensor]) -> torch.Tensor:
        for name, loss in losses.items():
            self.metrics.log_value(f"{name}_loss", loss.item(), reduce="mean")
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise Diverged
        return total

    def descend(self, loss: torch.Tensor) -> None:
        """One step of the inner optimiser, whose gradient joins `mean_gradient`."""
        self.compute_gradients({DEFAULT_MODULE_ID: loss})
        if self.settings.gradient_clip:
            torch.nn.utils.clip_grad_norm_(self.weights, self.settings.gradient_clip, foreach=True)
        self.mean_gradient.add()
        self.inner_optimizer.step()

    @one_thread()
    def inner_loop(
        self,
        family: Family,
        seed: tuple[int, ...],
        step: int,
        carried: Carried | None,
        most_episodes: int | None = None,
    ) -> InnerResult:
        """`run_updates`, from a state that owes nothing to this process's earlier loops."""
        self.rng, self.step, self.env_steps = np.random.default_rng(seed), step, 0
        self.episodes, self.most_episodes = 0, most_episodes
        torch.manual_seed(self.seeds(1)[0])
        self.metrics.reset()
        self.mean_gradient = MeanGradient(self.weights)
        optimizer_class = torch.optim.Adam if self.settings.optimizer == "adam" else torch.optim.SGD
        self.inner_optimizer = optimizer_class(self.weights, lr=self.settings.inner_lr, fused=True)
        self.memory: dict[str, Any] = {}
        if carried:
            self._take_up(carried)

        try:
            gradient = self.run_updates(family)
        except _OutOfEpisodes:
            gradient = self.mean_gradient.flattened()

        logged = flatten_dict(self.metrics.reduce(compile=True))
        metrics = {name: float(value) for name, value in logged.items() if isinstance(value, Real)}
        return InnerResult(gradient, self._carried(), metrics, self.env_steps, self.episodes)

    def _take_up(self, carried: Carried) -> None:
        self.memory = copy.deepcopy(carried["memory"])
        state = {
            index: {key: torch.tensor(value) for key, value in of_weight.items()}
            for index, of_weight in carried["optimizer"].items()
        }
        self.inner_optimizer.load_state_dict(self.inner_optimizer.state_dict() | {"state": state})

    def _carried(self) -> Carried | None:
        if not self.settings.keeps_memory:
            return None
        carried = Carried(memory=self.memory, optimizer={})
        if self.settings.carry:
            for index, of_weight in self.inner_optimizer.state_dict()["state"].items():
                carried["optimizer"][index] = {key: value.cpu().numpy() for key, value in of_weight.items()}
        return carried

    def get_weights(self) -> np.ndarray:
        return flattened(self.weights)

    @torch.no_grad()
    def set_weights(self, flat: np.ndarray) -> None:
        for weight, values in zip(self.weights, self.unflattened(flat), strict=True):
            weight.copy_(values)

    def unflattened(self, flat: np.ndarray) -> list[torch.Tensor]:
        parts = torch.tensor(flat).split([weight.numel() for weight in self.weights])
        return [part.view_as(weight) for part, weight in zip(parts, self.weights, strict=True)]


def flattened(tensors: list[torch.Tensor]) -> np.ndarray:
    return torch.nn.utils.parameters_to_vector(tensors).detach().cpu().numpy()
