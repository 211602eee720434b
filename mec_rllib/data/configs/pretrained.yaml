# What made the shipped policy: `mec-rllib train pretrained --out RUN`.
base: pg
iterations: 750
network: {units: 96, rounds: 3, head_units: [192, 192]}
learner: {imitation_steps: 14000}
meta: {outer_lr: 1.5e-3, decay_steps: 15000}
eval_every: 25
size_jitter: 0
families:
  - &small {generator: {tasks: [14, 24], width: [0.4, 1], density: [0.1, 0.9]}, count: 1000000000}
  - &medium {generator: {tasks: [26, 34], width: [0.4, 0.8], density: [0.2, 0.9]}, count: 1000000000}
  - *small
  - *medium
  - *medium
  - <<: *small
    vary: &settings
      phi: [0, 1]
      uplink_bps: [1.0e+6, 4.0e+7]
      downlink_bps: [2.0e+6, 4.0e+7]
      device_hz: [7.0e+8, 3.0e+9]
      edge_hz: [3.0e+9, 3.0e+10]
  - {<<: *medium, vary: *settings}
  - {<<: *medium, vary: {phi: [0, 0.9], uplink_bps: [2.0e+6, 2.0e+7]}}
  - {<<: *small, scenario: {phi: 0}}  # latency alone is the hardest weight, and a range never draws it
  - {<<: *small, vary: {phi: [0, 0.3]}}
  - count: 1000000000       # any shape, uneven sizes, pins
    generator: {tasks: [4, 30], width: [0, 1], density: [0, 1], pinned_share: 0.1, cycles: [1.0e+6, 2.0e+8],
                computing_share: [0.2, 0.95], upload_bytes: [100, 5.0e+5], download_ratio: [0.02, 1.5]}
    vary: *settings
  - {<<: *small, scenario: low-battery}
  - count: 1000000000
    generator: {tasks: [16, 28], width: [0.3, 1], density: [0.1, 0.9], max_delay_s: [0.1, 1]}
    scenario: low-battery
    vary: {phi: [0, 0.9], battery_j: [0, 0.2], battery_capacity_j: [0.06, 0.3], uplink_bps: [4.0e+6, 1.6e+7]}
  - {generator: {tasks: [50, 70], width: [0.3, 0.8], density: [0.1, 0.8]}, count: 1000000000}
