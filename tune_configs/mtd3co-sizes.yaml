# The size of MTD3CO's LSTMs.
config: mtd3co
space:
  network.units: {grid_search: [16, 32, 64]}
  network.layers: {grid_search: [1, 2]}
seeds: [0, 1]
asha: {grace_iterations: 20, reduction_factor: 2}
