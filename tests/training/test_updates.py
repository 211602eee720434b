"""TD3's losses and the outer update, against values worked out by hand."""

import math

import pytest
import torch

from mec_rllib.training.learners.actor_critic import Steps, critic_loss, target_values
from mec_rllib.training.outer_update import OuterUpdate
from mec_rllib.training.settings import MetaSettings


class Heads:
    """The actor always gives 0.5, after its tanh. The critics give Q1 = s + a and Q2 = 2s - a."""

    def act(self, states):
        return torch.full_like(states, math.atanh(0.5))

    def values(self, states, actions, context):
        return torch.stack([states + actions, 2 * states - actions])[..., 0]


def episode(actions=(1, 1, 1), rewards=(1, 2, 3)):
    """Three steps, in the states 1, 0.5 and 2, and then padding that must not count."""
    return Steps(
        states=torch.tensor([[1, 0.5, 2, 99]])[..., None],
        actions=torch.tensor([[*actions, 99.0]])[..., None],
        rewards=torch.tensor([[*rewards, 99.0]]),
        valid=torch.tensor([[True, True, True, False]]),
    )


@pytest.mark.parametrize(
    ("steps", "noise", "trace", "wanted"),
    [
        # The next values are min(1, 0.5) and min(2.5, 3.5), and the last step has none.
        (episode(), 0, 0, [1 + 0.9 * 0.5, 2 + 0.9 * 2.5, 3]),
        # The noisy action, 1.25, is clipped to 1: min(1.5, 0) and min(3, 3).
        (episode(), 0.75, 0, [1 + 0.9 * 0, 2 + 0.9 * 3, 3]),
        # Half of each next value is replaced by the next target: 2 + 0.9 (2.5 + 3) / 2 = 4.475.
        (episode(), 0, 0.5, [1 + 0.9 * (0.5 + 4.475) / 2, 4.475, 3]),
        # The last action is not the actor's, so the return is cut before it.
        (episode(actions=(1, 1, -1)), 0, 0.5, [1 + 0.9 * (0.5 + 4.25) / 2, 4.25, 3]),
    ],
)
def test_td3s_targets(steps, noise, trace, wanted):
    assert target_values(Heads(), steps, 0.9, noise, trace)[0, :3].tolist() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("last_reward", "squares"),
    [
        # Q1 = (2, 1.5, 3) and Q2 = (1, 0, 3), against the targets (1.45, 4.25, 3).
        (3, 0.55**2 + 2.75**2 + 0.45**2 + 4.25**2),
        # Both miss the last target by 20, and past 5 an error e counts as 10e - 25.
        (23, 0.55**2 + 2.75**2 + 0.45**2 + 4.25**2 + 2 * 175),
    ],
)
def test_td3s_critic_loss(last_reward, squares):
    steps = episode(rewards=(1, 2, last_reward))
    assert critic_loss(Heads(), steps, target_values(Heads(), steps, 0.9)).item() == pytest.approx(squares / 3)


def moves(updates, steps_done=0, **settings):
    """How two weights move at each outer step."""
    weights = [torch.zeros(1, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    outer = OuterUpdate(MetaSettings(**settings), torch.optim.Adam(weights), steps_done)
    moved = []
    for update in updates:
        before = torch.cat(weights).detach()
        outer.step([torch.tensor([part], dtype=torch.float64) for part in update])
        moved.append((torch.cat(weights) - before).tolist())
    return moved


@pytest.mark.parametrize(("clip", "wanted"), [(None, [-0.3, 0.4]), (10, [-0.3, 0.4]), (1, [-0.06, 0.08])])
def test_sgd_clips_the_norm_of_all_weights_together(clip, wanted):
    assert moves([(3, -4)], outer_optimizer="sgd", outer_lr=0.1, gradient_clip=clip) == [pytest.approx(wanted)]


def test_adam_keeps_the_moments_of_the_clipped_gradients():
    first, second = moves([(3, -4), (0.3, 0.4)], outer_lr=0.1, gradient_clip=1)
    assert first == pytest.approx([-0.1, 0.1])
    # (0.6, -0.8), then (0.3, 0.4): the moments are 0.09 g1 + 0.1 g2 over 0.19, and 0.999 g1² + g2² over 1.999.
    means, squares = (0.084 / 0.19, -0.032 / 0.19), (0.44964 / 1.999, 0.79936 / 1.999)
    wanted = [-0.1 * mean / math.sqrt(square) for mean, square in zip(means, squares, strict=True)]
    assert second == pytest.approx(wanted, rel=1e-5)


def test_a_share_of_a_change_in_the_weights_is_taken_unclipped():
    assert moves([(3, -4)], update="weights", outer_lr=0.5, gradient_clip=1) == [[1.5, -2]]


def test_the_rate_falls_along_a_cosine_and_stays_down_and_a_resume_takes_it_up():
    settings = {"update": "weights", "outer_lr": 1, "final_lr_share": 0.2, "decay_steps": 3}
    rates = [1, 0.8, 0.4, 0.2, 0.2, 0.2]  # 0.2 + 0.8 (1 + cos 0°, 60°, 120°, 180°) / 2
    for done in (0, 2, 4):
        assert [move for move, _ in moves([(1, 0)] * (6 - done), done, **settings)] == pytest.approx(rates[done:])


def test_muon_moves_a_matrix_about_equally_in_all_its_directions_and_a_vector_as_adam_does():
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(12, 20), full_matrices=False)
    weights = [torch.zeros(12, 20, requires_grad=True), torch.zeros(1, requires_grad=True)]
    settings = MetaSettings(outer_optimizer="muon", outer_lr=0.1)
    gradient = left @ torch.logspace(0, -2, 12).diag() @ right
    OuterUpdate(settings, torch.optim.Adam(weights), 0).step([gradient, torch.ones(1)])
    along_each = (left.T @ weights[0] @ right.T).diag()
    assert -1.3 < along_each.min() < along_each.max() < -0.6
    assert weights[1].item() == pytest.approx(-0.1)
