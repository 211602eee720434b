# Random search over meta-DTOS's inner learning rate, and the share of each update that the outer loop takes.
config: meta-dtos
space:
  learner.inner_lr: {loguniform: [1.0e-3, 1.0e-1]}
  meta.outer_lr: {uniform: [0.1, 1]}
samples: 8
seeds: [0, 1]
asha: {grace_iterations: 10, reduction_factor: 2}
