"""MTD3CO's inner loop (Algorithm 1)."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from torch.nn.utils import vector_to_parameters

from mec_rllib.inputs.settings import Count, Fraction, Number, Whole
from mec_rllib.policies.device_edge.choices import Controls
from mec_rllib.policies.device_edge.td3 import Td3Network
from mec_rllib.policies.trajectories import Trajectories
from mec_rllib.systems.device_edge.scenario import DeviceEdgeScenario
from mec_rllib.training.families import Family
from mec_rllib.training.learners.actor_critic import Steps, actor_loss, critic_loss, follow, target_values
from mec_rllib.training.learners.base import InnerLearner, LearnerSettings, flattened
from mec_rllib.training.learners.context_fit import episodes_in, fit_context
from mec_rllib.training.learners.rollouts import learning_rewards

_MOST_EPISODES_FITTED = 200


class Td3Settings(LearnerSettings):
    trajectories: Count = 16  # in each update
    gamma: Fraction = 1.0
    tau: Fraction = 0.005
    lasting_targets: bool = False  # from one inner loop on a family to the next
    policy_delay: Count = 2  # the paper's d
    target_noise: Number = 0.2
    target_noise_clip: Number = 0.5
    # Each of these is an addition to the paper.
    shaped_reward: bool = True
    trace: Fraction = 0.8
    critic_owns_trunk: bool = True
    saturation_penalty: Number = 1e-3
    actor_reads_both_critics: bool = True
    critic_warmup_steps: Whole = 0
    context_episodes: Whole = 0  # played first, to fit the network's context to their rewards
    replay: Whole = 0  # with `carry`, this many episodes are kept for later inner loops

    @property
    def first_lesson_episodes(self) -> int | None:
        return self.context_episodes or None

    @property
    def keeps_memory(self) -> bool:
        return self.carry or self.lasting_targets

    def additions(self) -> list[str]:
        names = (
            "shaped_reward",
            "trace",
            "critic_owns_trunk",
            "actor_reads_both_critics",
            "saturation_penalty",
            "critic_warmup_steps",
            "context_episodes",
            "replay",
        )
        return [name for name in names if getattr(self, name)]


class Td3Batch(NamedTuple):
    episodes: Trajectories
    is_actors_turn: bool


class Td3Learner(InnerLearner):
    settings_class = Td3Settings
    network_class = Td3Network
    settings: Td3Settings
    network: Td3Network

    def build(self) -> None:
        super().build()
        self.target = copy.deepcopy(self.network).requires_grad_(False)

    def run_updates(self, family: Family) -> np.ndarray:
        self.target.to(self.weights[0].device).load_state_dict(self.network.state_dict())
        if "target" in self.memory:  # the outer steps since then count as one update
            vector_to_parameters(self.network.tensor(self.memory["target"]), self.target.parameters())
            follow(self.target, self.network, self.settings.tau)
        gradient = super().run_updates(family)
        if self.settings.lasting_targets and self.settings.tau < 1:
            self.memory["target"] = flattened(list(self.target.parameters()))
        return gradient

    def batches(self, family: Family) -> Iterator[Td3Batch]:
        """The context first, and then the weights, on episodes that are played after it has moved."""
        settings = self.settings
        if family.hidden:  # each inner loop is on another device
            self.memory.pop("replay", None)
            self.memory.pop("first_episodes", None)
        if settings.context_episodes:
            self._fit_context(family)
        pool = self.roll_out(self._as_corrected(family))
        if settings.replay:
            held = self.memory["replay"].followed_by(pool) if "replay" in self.memory else pool
            pool = self.memory["replay"] = held.select(np.arange(len(held.problems))[-settings.replay :])
        for update, chosen in enumerate(self.minibatches(len(pool.problems), settings.trajectories), 1):
            yield Td3Batch(pool.select(chosen), is_actors_turn=update % settings.policy_delay == 0)

    def _as_corrected(self, family: Family) -> Family:
        if not self.network.settings.context:
            return family
        return replace(family, belief=self.network.corrected(cast(DeviceEdgeScenario, family.belief)))

    def _fit_context(self, family: Family) -> None:
        """The first episodes stay out of the replay, since their features are from a wrong belief."""
        episodes = self.memory.get("first_episodes") or episodes_in(
            self.roll_out(self._as_corrected(family), count=self.settings.context_episodes)
        )
        if self.settings.replay:
            self.memory["first_episodes"] = episodes
        if "replay" in self.memory:
            episodes = (episodes + episodes_in(self.memory["replay"]))[-_MOST_EPISODES_FITTED:]
        belief = cast(DeviceEdgeScenario, family.belief)
        present = self.network.context.detach().double().cpu().numpy()
        fit = fit_context(episodes, belief, self.network.settings.context, present, self.rng)
        self.network.context.data.copy_(self.network.tensor(fit.context))
        self.metrics.log_value("context_error", fit.error, reduce="mean")

    def update_on(self, batch: Td3Batch) -> None:
        settings, episodes = self.settings, batch.episodes
        steps = Steps(
            states=self.outputs_on(episodes),
            actions=episodes.choices,
            rewards=learning_rewards(episodes, settings.shaped_reward, self.network.settings.scale_by_instance),
            valid=episodes.valid,
            context=Controls.of(episodes.observations),
        )

        # The target: the smaller of the target critics' values, for the target actor's action with clipped noise.
        noise = self.rng.normal(0, settings.target_noise, episodes.choices.shape)
        clipped_noise = self.network.tensor(noise.clip(-settings.target_noise_clip, settings.target_noise_clip))
        target_steps = steps._replace(states=self.target(episodes))
        wanted = target_values(self.target, target_steps, settings.gamma, clipped_noise, settings.trace)

        # The critics learn at every update, and the actor at every d-th.
        losses = {"critic": critic_loss(self.network, steps, wanted)}
        if batch.is_actors_turn and self.step >= settings.critic_warmup_steps:
            if settings.critic_owns_trunk:
                steps = steps._replace(states=steps.states.detach())
            critics = 2 if settings.actor_reads_both_critics else 1
            losses["actor"] = actor_loss(self.network, steps, settings.saturation_penalty, critics)
        self.descend(self.logged_sum(losses))

        # The target networks follow as often as the actor learns.
        if batch.is_actors_turn:
            follow(self.target, self.network, settings.tau)
