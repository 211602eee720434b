# RLlib's double DQN on Uav-v0, DTOS's rival. It sees the same features of each device as `dtos`.
algorithm: dqn
scenario: uav
iterations: 30
network: {kind: q-network, hidden: [120, 80]}
learner:
  lr: 3.0e-3
  gamma: 0.8
  n_step: 3
  batch: 128
  envs: 8                   # each takes n_step steps between updates
  steps_per_iteration: 512
  target_update_steps: 256
  exploration_steps: 4000   # epsilon falls from 1 over these
  final_epsilon: 0.05
  reward_scale: 0.3
eval_every: 2
families:
  - graphs: network_c
