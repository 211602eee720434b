# DTOS as the inner learner of the meta Algorithm, with a service on each actor. A new service with as many
# devices then needs only `adapt`.
base: dtos
iterations: 60
meta:
  families_per_step: 2
  outer_lr: 1               # the share taken of the mean change in the weights, falling to:
  final_lr_share: 0.1
  decay_steps: 60
adapt: {inner_lr: 1.0e-3}
eval_every: 5
families:                   # each generated graph of a UAV family is a service, and a family of its own
  - {generator: {tasks: 10, width: [0.3, 0.8], density: [0.3, 0.9]}, count: 20}
