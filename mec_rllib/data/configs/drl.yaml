# MTD3CO's rival in its paper: the same Seq2Seq network, trained by PPO on latency alone over the pooled
# families, and then fine-tuned. It has mtd3co's features, episodes and gradient steps.
scenario: device-edge
objective: {phi: 0}         # it trains and plans as if energy were free, whatever scores the plan
iterations: 60
network: {kind: seq2seq-softmax, units: 32, layers: 1, head_units: [64, 64], charging: just-enough}
learner:
  kind: ppo
  optimizer: adam
  inner_lr: 2.0e-3
  gradient_clip: 1
  carry: true
  rollouts: 96
  updates: 4
  trajectories: 24
  ratio_clip: 0.2
  gae_lambda: 0.7
  entropy_bonus: 0.01
adapt: {inner_lr: 1.0e-4, updates: 8}
meta:
  pool: true
  families_per_step: 1
  steps_per_iteration: 10
  update: weights
  outer_lr: 1
  decay_steps: 600
  final_lr_share: 0.03
families:
  - {generator: {tasks: 20, width: [0.5, 0.8], density: [0.5, 0.8]}, count: 2000}
