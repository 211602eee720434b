# DTOS's weight of delay. Costs under different weights cannot be ranked, so this gives a front.
config: dtos
space:
  alpha: {grid_search: [0.1, 0.3, 0.5, 0.7, 0.9]}
seeds: [0, 1]
