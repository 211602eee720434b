# MTD3CO to the letter, with the paper's state and none of the additions. Do not expect it to learn.
base: mtd3co
iterations: 150
network:
  units: 256
  layers: 2
  head_units: [256]
  attention_reach: 1000000
  charging: absolute
  derived_features: false
  two_way_encoder: false
  parallel_attention: false
  heads_see_step: false
  bound_features: false
  scale_by_instance: false
  linear_critic: false
  actor_reads_advantage: false
  exploration_noise: 0.2
learner:
  inner_lr: 5.0e-4
  rollouts: 96
  updates: 6
  trajectories: 16
  lasting_targets: false
  tau: 0.005
  gamma: 0.99               # the paper gives none; this is TD3's own
  shaped_reward: false
  trace: 0
  critic_owns_trunk: false
  actor_reads_both_critics: false
  saturation_penalty: 0
  critic_warmup_steps: 0
adapt: {optimizer: sgd, inner_lr: 5.0e-4, updates: 6}
meta:
  families_per_step: 10
  steps_per_iteration: 1
  outer_optimizer: sgd
  outer_lr: 5.0e-4
  decay_steps: 150
  final_lr_share: 1
  gradient_clip: null
eval_every: 10
size_jitter: 0
