# MTD3CO with a small network and the additions that make it learn: minutes on two cores.
# Start your own file with `base: mtd3co`, and give only what differs.
scenario: device-edge
iterations: 60
network:
  kind: seq2seq-td3
  units: 32                 # of each LSTM
  layers: 1
  head_units: [64, 64]
  attention_reach: 32       # tasks on either side
  exploration_noise: 0.7
  charging: learned         # 0 to 3 hundredths on top of just enough; or just-enough, or absolute
  derived_features: true    # the encoder reads times, slack and degrees, not raw sizes and indices
  two_way_encoder: true
  parallel_attention: true  # the context joins the decoder's output, not its input
  heads_see_step: true      # the heads also get the task's features and the live queues
  bound_features: true      # and the lower bound's rise under each place
  scale_by_instance: true   # times and costs are divided by a typical task's
  linear_critic: true       # Q = V + an advantage for each action
  actor_reads_advantage: true  # which joins the actor's output
learner:
  kind: td3
  optimizer: sgd
  inner_lr: 5.0e-4
  rollouts: 48              # in each inner loop
  updates: 2                # the paper's k
  trajectories: 24          # in each update
  gamma: 0.95
  lasting_targets: true     # a family's target networks outlive its inner loop, which is too short for them to move in
  tau: 1                    # how far they follow the weights each time
  policy_delay: 2           # the paper's d
  target_noise: 0.2
  target_noise_clip: 0.5
  shaped_reward: true       # by the fall of the lower bound
  trace: 0.9                # the critics' target is a lambda-return; 0 is one step
  critic_owns_trunk: true   # the actor's loss stops at its own head
  saturation_penalty: 1.0e-3
  actor_reads_both_critics: true
  critic_warmup_steps: 40
adapt:                      # changes to `learner` while adapting
  optimizer: adam
  inner_lr: 1.0e-4
  rollouts: 96
  updates: 8
  lasting_targets: false
  tau: 0.005
meta:
  steps_per_iteration: 10   # outer steps; each iteration is measured once
  families_per_step: 2
  update: gradient          # eqs. 23 and 26
  outer_optimizer: muon     # Adam, but each weight matrix moves equally in all directions
  outer_lr: 2.0e-3
  decay_steps: 600          # along a cosine, down to this share of outer_lr:
  final_lr_share: 0.03
  gradient_clip: 1
size_jitter: 0.25           # a log-normal factor on each task's sizes, with this spread
families:                   # the paper's 20; each may also have `graphs: PATH` and its own `scenario`
  - {generator: {tasks: 20, width: 0.5, density: 0.5}, count: 100}
  - {generator: {tasks: 20, width: 0.5, density: 0.6}, count: 100}
  - {generator: {tasks: 20, width: 0.5, density: 0.7}, count: 100}
  - {generator: {tasks: 20, width: 0.5, density: 0.8}, count: 100}
  - {generator: {tasks: 20, width: 0.6, density: 0.5}, count: 100}
  - {generator: {tasks: 20, width: 0.6, density: 0.6}, count: 100}
  - {generator: {tasks: 20, width: 0.6, density: 0.7}, count: 100}
  - {generator: {tasks: 20, width: 0.6, density: 0.8}, count: 100}
  - {generator: {tasks: 20, width: 0.7, density: 0.5}, count: 100}
  - {generator: {tasks: 20, width: 0.7, density: 0.6}, count: 100}
  - {generator: {tasks: 20, width: 0.7, density: 0.7}, count: 100}
  - {generator: {tasks: 20, width: 0.7, density: 0.8}, count: 100}
  - {generator: {tasks: 20, width: 0.8, density: 0.5}, count: 100}
  - {generator: {tasks: 20, width: 0.8, density: 0.6}, count: 100}
  - {generator: {tasks: 20, width: 0.8, density: 0.7}, count: 100}
  - {generator: {tasks: 20, width: 0.8, density: 0.8}, count: 100}
  - {generator: {tasks: 20, width: 0.5, density: 0.5}, count: 100}
  - {generator: {tasks: 20, width: 0.6, density: 0.6}, count: 100}
  - {generator: {tasks: 20, width: 0.7, density: 0.7}, count: 100}
  - {generator: {tasks: 20, width: 0.8, density: 0.8}, count: 100}
