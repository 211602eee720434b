# DTOS for one service, with the additions that make it learn: `train dtos --graphs SERVICE`.
scenario: uav
iterations: 40              # of learner.rounds each
network:
  kind: dtos
  networks: 3               # the paper's K
  hidden: [120, 80]
  allocation: scenario      # or ddpg, to learn the sharing of the edge CPU too
  task_features: true       # each device's costs and slack, through a network that all devices share
learner:
  kind: dtos
  optimizer: adam
  inner_lr: 0.01
  carry: true               # the memory and the optimiser last through the run
  rounds: 100
  memory: 1024
  batch: 128
  first_training_entry: 512
  train_every: 10           # rounds
  updates: 3                # at each training
  explore_flips: true       # also score each decision's one-bit flips when choosing what to store
meta: {families_per_step: 1, update: weights, outer_lr: 1}   # the inner loop's weights, whole
eval_every: 1
families:
  - graphs: network_c
