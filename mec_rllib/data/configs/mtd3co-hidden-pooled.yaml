# `mtd3co-hidden`'s control: the same network, devices and episodes, with no inner loop.
base: mtd3co-hidden
learner: {context_episodes: 0, inner_lr: 0, rollouts: 32, trajectories: 16}
adapt:                      # it fine-tunes its weights
  context_episodes: 0
  inner_lr: 1.0e-3
  rollouts: 4
  updates: 8
  trajectories: 24
  lasting_targets: false
  tau: 0.005
