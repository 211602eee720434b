# `meta-dtos`'s control: the same services, rounds and batches, with no inner step. Their gradients are pooled.
base: meta-dtos
learner: {inner_lr: 0, rounds: 5, train_every: 5, first_training_entry: 5, updates: 2}
adapt: {train_every: 10, updates: 4}
meta: {update: gradient, outer_lr: 5.0e-3, steps_per_iteration: 8, decay_steps: 480, final_lr_share: 0.03}
