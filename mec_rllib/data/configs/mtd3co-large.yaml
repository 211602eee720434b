# `mtd3co` with the LSTMs of the paper's Table 3. It keeps the small network's many short outer steps, since what
# either network learns depends on their number far more than on their size.
base: mtd3co
iterations: 110
network: {units: 256, layers: 2, head_units: [128, 128]}
meta: {decay_steps: 1100}
eval_every: 10
