# DTOS for one service, with the additions that make it learn: `train dtos --graphs SERVICE`.
scenario: uav
iterations: 40              # of learner.rounds each
while_training:
  stray_share: 0.25         # of the draws have rates from 1 kbit/s to 1 Gbit/s, so that no link is a stranger
network:
  kind: dtos
  networks: 5               # the paper's K
  hidden: [48, 48]
  task_units: 24
  allocation: scenario      # or ddpg, to learn the sharing of the edge CPU too
  task_features: true       # each device's costs and slack, through a network that all devices share
  revisions: 6              # it drafts a decision this often, each time told what the last draft would mean
  caution: 0.5              # the networks aim further and further below the energy limit
learner:
  kind: dtos
  optimizer: adam
  inner_lr: 0.01
  carry: true               # the memory and the optimiser last through the run
  rounds: 100
  memory: 300               # short, so that early, poor decisions are soon forgotten
  batch: 16
  first_training_entry: 10
  train_every: 10           # rounds
  updates: 2                # at each training
  explore_flips: true       # also score each decision's one-bit flips when choosing what to store
  descent_moves: 12000      # and the end of a descent from the best of those, by at most this many flips
  specialisation: 0.7       # this much of each entry's loss goes to the network nearest to it
meta:
  families_per_step: 1
  update: weights
  outer_lr: 1               # the inner loop's change is taken whole at first,
  final_lr_share: 0.1       # and this much of it after decay_steps
  decay_steps: 40
eval_every: 2
families:
  - graphs: network_c
