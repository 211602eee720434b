# RLlib's own PPO on Stream-v0, with `dispatch`'s network.
algorithm: ppo
scenario: campus
iterations: 60
network: {kind: dispatch, units: 16}
learner:
  lr: 3.0e-3
  gamma: 0.99
  trace: 0.95
  sharpness: 3              # a choice's logit is minus its score, times this
  envs: 16
  steps_per_iteration: 8192
  batch: 1024
  epochs: 4
  reward_scale: 100
while_training: {applications: 60}
eval_problems: 6
eval_every: 5
families:
  - {count: 200}
