# How many networks DTOS runs side by side, and their hidden layers.
config: dtos
space:
  network.networks: {grid_search: [1, 3, 5]}
  network.hidden: {grid_search: [[40, 20], [120, 80]]}
seeds: [0, 1]
asha: {grace_iterations: 20, reduction_factor: 2}
