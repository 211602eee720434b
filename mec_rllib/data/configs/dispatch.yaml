# One small network that places each ready task of a stream, on any number of nodes. Evolution strategies train it.
scenario: campus
iterations: 50
network: {kind: dispatch, units: 16}
learner:
  kind: es
  inner_lr: 0               # the meta update does all the learning
  rollouts: 32              # in mirrored pairs
  streams: 8                # that the pairs are shared among
  noise: 0.07               # on each weight
while_training: {applications: 60}
adapt: {optimizer: adam, inner_lr: 3.0e-3, updates: 5}
meta:
  steps_per_iteration: 10
  families_per_step: 2
  outer_lr: 0.025
  decay_steps: 500
  final_lr_share: 0.1
  gradient_clip: null
eval_problems: 6
eval_every: 5
families:                   # loads of a third to five thirds of the scenario's own
  - {count: 200, load: 0.33}
  - {count: 200, load: 1}
  - {count: 200, load: 1.67}
