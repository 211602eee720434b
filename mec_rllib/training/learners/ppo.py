"""PPO on the Seq2Seq network: `drl`, the rival in MTD3CO's paper."""

from collections.abc import Iterator
from typing import NamedTuple

import torch

from mec_rllib.inputs.settings import Count, Fraction, Number
from mec_rllib.policies.device_edge.softmax import Seq2SeqPolicy
from mec_rllib.policies.trajectories import Trajectories
from mec_rllib.training.families import Family
from mec_rllib.training.learners.actor_critic import discounted_sums, of_next_step
from mec_rllib.training.learners.base import InnerLearner, LearnerSettings
from mec_rllib.training.learners.rollouts import learning_rewards


class PpoSettings(LearnerSettings):
    trajectories: Count = 16  # in each update
    ratio_clip: Number = 0.2
    gae_lambda: Fraction = 0.7
    entropy_bonus: Number = 0.01


class PpoBatch(NamedTuple):
    """Episodes, and what the network made of each step when they were played."""

    episodes: Trajectories
    log_probability: torch.Tensor
    advantages: torch.Tensor
    returns: torch.Tensor


class PpoLearner(InnerLearner):
    settings_class = PpoSettings
    network_class = Seq2SeqPolicy
    settings: PpoSettings
    network: Seq2SeqPolicy

    def batches(self, family: Family) -> Iterator[PpoBatch]:
        pool = self.roll_out(family)
        with torch.no_grad():
            states = self.network(pool)
            log_probability = self.network.likelihood(states, pool).log_probability
            values = self.network.critic(states)[..., 0] * pool.valid
        advantages = discounted_sums(learning_rewards(pool) + of_next_step(values) - values, self.settings.gae_lambda)
        returns = values + advantages
        for chosen in self.minibatches(len(values), self.settings.trajectories):
            episodes = pool.select(chosen)
            steps = (chosen, slice(episodes.valid.shape[1]))
            yield PpoBatch(episodes, log_probability[steps], advantages[steps], returns[steps])

    def inputs_of(self, batch: PpoBatch) -> Trajectories:
        return batch.episodes

    def losses(self, batch: PpoBatch, outputs: torch.Tensor) -> dict[str, torch.Tensor]:
        clip = self.settings.ratio_clip
        log_probability, entropy = self.network.likelihood(outputs, batch.episodes)
        ratio = (log_probability - batch.log_probability).clamp(max=10).exp()
        gain = torch.minimum(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages)
        errors = self.network.critic(outputs)[..., 0] - batch.returns
        return {
            "actor": -batch.episodes.mean(gain + self.settings.entropy_bonus * entropy),
            "critic": batch.episodes.mean(errors.square()) / 2,
        }
