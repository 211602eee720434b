"""DTOS's rounds (section 3.1): propose, keep the cheapest, and train on a replay that prefers cheap entries."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from mec_rllib.inputs.settings import Count, Fraction, Whole
from mec_rllib.policies.uav.allocator import Allocator, sum_of_later
from mec_rllib.policies.uav.dtos import DtosNetwork
from mec_rllib.systems.episodes import stacked
from mec_rllib.systems.uav.episodes import UavEpisodes
from mec_rllib.systems.uav.problem import UavProblem
from mec_rllib.systems.uav.solvers import descend
from mec_rllib.training.families import Family
from mec_rllib.training.learners.actor_critic import Steps, actor_loss, critic_loss, follow, target_values
from mec_rllib.training.learners.base import InnerLearner, LearnerSettings

_MOST_FLIPS = 32
_LAST_DRAFTS_SHARE = 0.4  # of the loss; the rest goes to all the drafts alike
_ALLOCATION_GAMMA, _ALLOCATION_TAU = 0.5, 0.05
_ALLOCATION_SATURATION_PENALTY = 1e-3
_ALLOCATIONS_PER_DECISION = 4


class DtosSettings(LearnerSettings):
    rounds: Count = 100  # in one inner loop
    memory: Count = 1024
    batch: Count = 128
    first_training_entry: Count = 512
    train_every: Count = 10
    # These are additions to the paper, as is more than one of `updates` at each training.
    explore_flips: bool = True
    descent_moves: Whole = 0
    specialisation: Fraction = 0.9

    def additions(self) -> list[str]:
        return [name for name in ("explore_flips", "descent_moves", "specialisation") if getattr(self, name)]


class Entries(NamedTuple):
    """A row for each round. The replay memory has the same three arrays."""

    inputs: np.ndarray
    offload: np.ndarray  # the cheapest decision that was found, padded to the family's largest service
    cost: np.ndarray


class DtosBatch(NamedTuple):
    inputs: np.ndarray
    offload: torch.Tensor
    device_shares: torch.Tensor  # one over the service's devices, and 0 for padding
    allocation: Steps | None  # where DDPG shares out the edge


class DtosLearner(InnerLearner):
    settings_class = DtosSettings
    network_class = DtosNetwork
    settings: DtosSettings
    network: DtosNetwork

    def build(self) -> None:
        super().build()
        self.allocator: Allocator | None = getattr(self.network, "allocator", None)
        self.target = copy.deepcopy(self.allocator)

    def run_updates(self, family: Family) -> np.ndarray:
        if self.allocator and self.target:
            self.target.to(self.weights[0].device).load_state_dict(self.allocator.state_dict())
        return super().run_updates(family)

    def batches(self, family: Family) -> Iterator[DtosBatch]:
        settings = self.settings
        # The networks stand still between trainings, so those rounds run side by side.
        for done in range(0, settings.rounds, settings.train_every):
            problems, new = self._play(family, min(settings.train_every, settings.rounds - done))
            replay = self._remember(new)
            if len(replay.cost) < min(settings.first_training_entry, settings.memory):
                continue
            priority = 1 / np.maximum(replay.cost, 1e-12)
            for _ in range(settings.updates):
                chosen = self.rng.choice(len(priority), settings.batch, p=priority / priority.sum())
                counts = np.array([[self.network.devices_in(row)] for row in replay.inputs[chosen]])
                yield DtosBatch(
                    inputs=replay.inputs[chosen],
                    offload=self.network.tensor(replay.offload[chosen]),
                    device_shares=self.network.tensor((np.arange(replay.offload.shape[1]) < counts) / counts),
                    allocation=self._share_out(self.allocator, problems, new.offload) if self.allocator else None,
                )

    def update_on(self, batch: DtosBatch) -> None:
        super().update_on(batch)
        if self.allocator and self.target:
            follow(self.target, self.allocator, _ALLOCATION_TAU)

    def _remember(self, new: Entries) -> Entries:
        """Add entries to the replay memory, which forgets its oldest, and return all that it holds."""
        for key, rows in new._asdict().items():
            self.memory[key] = np.concatenate([self.memory.get(key, rows[:0]), rows])[-self.settings.memory :]
        return Entries(*(self.memory[key] for key in Entries._fields))

    def _play(self, family: Family, rounds: int) -> tuple[np.ndarray, Entries]:
        """Score every candidate of every round in the env, and keep each round's cheapest."""
        devices = max(map(len, family.graphs))
        flips = np.zeros((1, devices), bool)
        if self.settings.explore_flips:
            flips = np.vstack([flips, self.rng.permutation(devices)[:_MOST_FLIPS, None] == np.arange(devices)])
        each = self.network.settings.networks * len(flips) + (self.settings.descent_moves > 0)
        rounds = self.affordable(rounds, each)
        self.spend(rounds * each)
        env = family.env(rounds * each)
        seeds = [seed for seed in self.seeds(rounds) for _ in range(each)]
        _, infos = env.reset(seed=seeds)  # type: ignore[arg-type]
        problems = infos["problem"][::each]
        inputs = self.network.inputs([UavEpisodes.view(problem) for problem in problems])
        candidates = np.zeros((rounds, each, devices), np.int8)
        for own, problem, proposals in zip(candidates, problems, self.network.proposals(inputs), strict=True):
            count = len(problem)
            own[:, :count] = self._candidates(problem, proposals[:, :count], flips[:, :count])
        costs, is_running = np.zeros(rounds * each), np.ones(rounds * each, bool)
        for device in range(max(map(len, problems))):
            _, reward, terminated, *_ = env.step(candidates[..., device].ravel())
            costs -= reward * is_running
            self.env_steps += int(is_running.sum())
            is_running &= ~terminated
        costs = costs.reshape(rounds, each)
        best = candidates[np.arange(rounds), costs.argmin(1)]
        return problems, Entries(inputs, offload=best, cost=costs.min(1))

    def _candidates(self, problem: UavProblem, proposals: np.ndarray, flips: np.ndarray) -> np.ndarray:
        """The descent goes by the built-in cost, but the env's rewards say whether it is kept."""
        candidates = problem.honouring_pins((proposals[:, None] ^ flips).reshape(-1, len(problem)))
        if not self.settings.descent_moves:
            return candidates
        costs = np.empty((1, len(candidates)))
        problem.fill_scores(candidates, costs)
        start = candidates[costs.argmin()].copy()
        return np.vstack([candidates, descend(problem.packed, start, self.settings.descent_moves)])

    def _share_out(self, allocator: Allocator, problems: np.ndarray, offloads: np.ndarray) -> Steps:
        """DDPG's episodes for the stored decisions: one step for each task that needs a share."""
        problems = np.repeat(problems, _ALLOCATIONS_PER_DECISION)
        offloads = np.repeat(offloads, _ALLOCATIONS_PER_DECISION, 0)
        shares_hz, states, actions, served = allocator.allocate(
            [UavEpisodes.view(problem) for problem in problems], offloads, self.rng
        )
        cycles = stacked([problem.cycles for problem in problems], served.shape[1]) * served
        later, later_cycles, later_hz = map(sum_of_later, (served, cycles, shares_hz))
        # The reward is minus the wait, shaped by what equal shares would make of the tasks that are left.
        wait_s = cycles / np.maximum(shares_hz, 1e-30)
        after_s = later * later_cycles / np.maximum(later_hz, 1e-30)
        before_s = (later + 1) * (later_cycles + cycles) / np.maximum(later_hz + shares_hz, 1e-30)
        rewards = (before_s - after_s - wait_s) * (later + 1) / np.maximum(before_s, 1e-30) * served
        rows, turns = np.arange(len(served))[:, None], np.argsort(~served, 1, kind="stable")
        valid = served & (later > 0)  # the last task takes all that is left
        return Steps(*(self.network.tensor(one[rows, turns]) for one in (states, actions, rewards, valid)))

    def inputs_of(self, batch: DtosBatch) -> np.ndarray:
        return batch.inputs

    def losses(self, batch: DtosBatch, outputs: torch.Tensor) -> dict[str, torch.Tensor]:
        wanted = batch.offload[:, : outputs.shape[-1]].float().expand_as(outputs)
        errors = binary_cross_entropy_with_logits(outputs, wanted, reduction="none")
        errors = (errors * batch.device_shares[:, : outputs.shape[-1]]).sum(-1)
        errors = torch.lerp(errors.mean(0), errors[-1], _LAST_DRAFTS_SHARE)
        # An entry mostly teaches the network nearest to it, so that the networks come to cover different plans.
        losses = {"decision": torch.lerp(errors.mean(), errors.amin(0).mean(), self.settings.specialisation)}
        steps = batch.allocation
        if self.allocator and self.target and steps and steps.valid.any():
            losses["critic"] = critic_loss(self.allocator, steps, target_values(self.target, steps, _ALLOCATION_GAMMA))
            losses["actor"] = actor_loss(self.allocator, steps, _ALLOCATION_SATURATION_PENALTY)
        return losses
