# MTD3CO for a device whose link, CPU and preferences are not what it believes. Only its rewards can tell it so.
base: mtd3co
assume: device-edge         # all that the policy is told
hidden:                     # the truth, drawn for each inner loop: phi uniformly, and the rest log-uniformly
  uplink_bps: [2.0e+6, 3.2e+7]
  downlink_bps: [2.0e+6, 3.2e+7]
  device_hz: [7.5e+8, 3.0e+9]
  phi: [0.1, 0.9]
network:
  context: [uplink_bps, downlink_bps, device_hz, edge_hz, phi]  # the settings of its belief that it may correct
learner: &inner_loop
  context_episodes: 8       # played first, to fit the context to their rewards
  rollouts: 24              # played next, under the fitted context; their losses give the outer gradient
  trajectories: 12
  updates: 2
  optimizer: adam
  inner_lr: 3.0e-4
  lasting_targets: true
  tau: 1
adapt:                      # the same, but one device's inner loops follow each other, so they share their episodes
  <<: *inner_loop
  replay: 1000
  updates: 8
meta:
  families_per_step: 3
