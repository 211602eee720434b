"""The outer update: from the mean of the inner loops' results to the meta-policy's next weights."""

import warnings

import torch
from torch.optim.lr_scheduler import CosineAnnealingLR

from mec_rllib.training.settings import MetaSettings

_FEWEST_FOR_MUON = 8  # rows or columns; a head's last layer keeps Adam's step
_MUON_GAIN = 10.0  # lets one learning rate serve both kinds of step
_NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 5


class OuterUpdate:
    """`adam` is the learner's own, whose moments RLlib checkpoints. All else follows from `steps_done`."""

    def __init__(self, settings: MetaSettings, adam: torch.optim.Optimizer, steps_done: int) -> None:
        self.settings = settings
        (group,) = adam.param_groups
        self.weights: list[torch.Tensor] = group["params"]
        if settings.update == "gradient" and settings.outer_optimizer != "sgd":
            self.optimizer = adam
            group["lr"] = group["initial_lr"] = settings.outer_lr  # a checkpoint holds a later step's
        else:
            self.optimizer = torch.optim.SGD(self.weights, lr=settings.outer_lr)
        final_lr = settings.outer_lr * settings.final_lr_share
        self.schedule = CosineAnnealingLR(self.optimizer, T_max=settings.decay_steps, eta_min=final_lr)
        # torch works each rate out from the last, so only taking the same steps gives the same bits.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Detected call of `lr_scheduler.step")
            for _ in range(min(steps_done, settings.decay_steps)):
                self.schedule.step()

    def step(self, update: list[torch.Tensor]) -> None:
        """`update` has a tensor for each weight: its mean gradient, or its mean change in the inner loops."""
        is_gradient = self.settings.update == "gradient"
        for weight, part in zip(self.weights, update, strict=True):
            weight.grad = part if is_gradient else -part  # descending minus a change takes a share of it
        if is_gradient and self.settings.gradient_clip:
            torch.nn.utils.clip_grad_norm_(self.weights, self.settings.gradient_clip, foreach=True)
        if is_gradient and self.settings.outer_optimizer == "muon":
            self._muon_step()
        else:
            self.optimizer.step()
        if self.schedule.last_epoch < self.settings.decay_steps:  # past its end, the cosine would rise again
            self.schedule.step()

    @torch.no_grad()
    def _muon_step(self) -> None:
        """Adam's step, but a weight matrix moves equally far in every direction of its momentum (Jordan et al., 2024).

        The momentum is Adam's own, so a checkpoint needs nothing more.
        """
        matrices = [weight for weight in self.weights if weight.ndim == 2 and min(weight.shape) > _FEWEST_FOR_MUON]
        before = [matrix.clone() for matrix in matrices]
        self.optimizer.step()
        (group,) = self.optimizer.param_groups
        for matrix, start in zip(matrices, before, strict=True):
            assert matrix.grad is not None
            ahead = matrix.grad.lerp(self.optimizer.state[matrix]["exp_avg"], group["betas"][0])
            outputs, inputs = matrix.shape
            direction = _MUON_GAIN * max(outputs / inputs, 1) ** 0.5 * orthogonalised(ahead)
            matrix.copy_(start - group["lr"] * direction)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """With its singular values brought near 1. torch's own Muon does this in bfloat16, which most CPUs lack."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        square = matrix @ matrix.T
        matrix = linear * matrix + (cubic * square + quintic * square @ square) @ matrix
    return matrix
