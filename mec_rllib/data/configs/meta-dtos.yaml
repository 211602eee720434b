# DTOS as the inner learner of the meta Algorithm, with a service on each actor. Its one policy plans a new service
# with any number of devices.
base: dtos
iterations: 60
learner:
  inner_lr: 5.0e-3
  rounds: 40
  memory: 80
  batch: 8
  updates: 4
meta:
  families_per_step: 2
  outer_lr: 1               # the share taken of the mean change in the weights, falling to:
  final_lr_share: 0.1
  decay_steps: 60
adapt: {inner_lr: 5.0e-4, rounds: 100, memory: 300}
eval_every: 10
families:                   # each generated graph of a UAV family is a service, and a family of its own
  - {generator: {tasks: [5, 20], width: [0.3, 0.8], density: [0.3, 0.9]}, count: 8}
  - {generator: {tasks: [30, 40], width: [0.3, 0.8], density: [0.3, 0.9]}, count: 16, vary: {energy_limit_j: [50, 100]}}
  - {generator: {tasks: [80, 120], width: [0.3, 0.8], density: [0.3, 0.9]}, count: 16}
