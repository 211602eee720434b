"""An inner learner of your own: mec-rllib train examples/reinforce.yaml --out runs/reinforce"""

from mec_rllib.training import InnerLearner, LearnerSettings
from mec_rllib.training.learners.rollouts import learning_rewards


class ReinforceSettings(LearnerSettings):
    entropy_bonus: float = 0.01


class Reinforce(InnerLearner):
    settings_class = ReinforceSettings

    def batches(self, family):
        for _ in range(self.settings.updates):
            yield self.roll_out(family)

    def losses(self, batch, outputs):
        log_probability, entropy = self.network.likelihood(outputs, batch)
        to_go = learning_rewards(batch).flip(1).cumsum(1).flip(1)
        advantages = to_go - to_go.mean(0)
        return {"policy": -batch.mean(advantages * log_probability + self.settings.entropy_bonus * entropy)}
