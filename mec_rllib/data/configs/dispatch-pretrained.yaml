# What made the shipped policy for networks: `mec-rllib train dispatch-pretrained --out RUN`.
# Each stream has its own draw of the settings under `vary`.
base: dispatch
iterations: 120
network: {units: 24}
while_training: {applications: 50}
meta: {families_per_step: 4, decay_steps: 1200, outer_lr: 0.015, final_lr_share: 0.05}
eval_problems: 120
eval_every: 10
families:
  - &campus
    count: 300
    vary: {arrivals_per_s: [0.15, 1.1]}
  - &varied
    generator: {tasks: [5, 35], width: [0.1, 0.9], density: [0.1, 0.9]}
    count: 300
    vary:
      phi: [0, 0.95]
      arrivals_per_s: [0.1, 1.2]
      nodes.north.hz: [1.0e+9, 3.0e+9]
      nodes.north-edge.hz: [3.0e+9, 2.0e+10]
      nodes.south-edge.cores: [1, 4]
      nodes.cloud.hz: [1.0e+10, 4.0e+10]
      links.north-up.bps: [8.0e+6, 1.0e+8]
      links.south-up.bps: [5.0e+6, 5.0e+7]
      links.fibre.bps: [2.0e+7, 1.0e+9]
      links.backhaul.bps: [1.0e+7, 1.0e+9]
      links.backhaul.latency_s: [0.005, 0.05]
  # One cell.
  - &cell
    <<: *varied
    scenario: &one_cell
      nodes:
        phone: &phone {role: device, count: 8, hz: 1.5e+9, compute_w: 0.5, send_w: 0.6, receive_w: 0.5}
        edge: {hz: 6.0e+9, cores: 2}
        cloud: {role: cloud, hz: 2.0e+10, cores: 8}
      links:
        up: &up {from: phone, to: edge, bps: 2.0e+7, latency_s: 0.005, shared: true, fading: 0.5}
        down: &down {from: edge, to: phone, bps: 4.0e+7, latency_s: 0.005, shared: true, fading: 0.5}
        backhaul: &backhaul {between: [edge, cloud], bps: 1.0e+8, latency_s: 0.02}
    vary: &cell_settings
      phi: [0, 0.95]
      arrivals_per_s: [0.15, 1.2]
      run_time_noise: [0, 0.5]
      nodes.phone.count: [2, 16]
      nodes.phone.hz: [1.0e+9, 3.0e+9]
      nodes.phone.compute_w: [0.2, 3]
      nodes.phone.send_w: [0.2, 2]
      nodes.edge.hz: [3.0e+9, 2.0e+10]
      nodes.edge.cores: [1, 6]
      links.up.bps: [5.0e+6, 1.0e+8]
      links.up.fading: [0, 1]
      links.up.latency_s: [0.001, 0.03]
      links.down.bps: [1.0e+7, 2.0e+8]
      links.backhaul.bps: [1.0e+7, 1.0e+9]
      links.backhaul.latency_s: [0.005, 0.06]
  - {<<: *cell, scenario: {<<: *one_cell, phi: 0}, vary: {<<: *cell_settings, phi: [0, 0]}}
  - {<<: *cell, vary: {<<: *cell_settings, deadline_s: [0.2, 1], omega: [0.2, 2]}}
  - <<: *cell
    generator: {tasks: [5, 30], width: [0, 1], density: [0, 1], pinned_share: 0.1, cycles: [1.0e+6, 2.0e+8], data_weight: [0.05, 5]}
    vary: {<<: *cell_settings, nodes.cloud.cost_per_s: [0, 1], nodes.phone.idle_w: [0, 0.3]}
  # Slow links of their own, with outages, whose `bps` is only a guess.
  - &slow
    <<: *varied
    generator: {tasks: [8, 30], width: [0.2, 0.9], density: [0.2, 0.9], data_weight: [0.1, 2.7]}
    scenario:
      <<: *one_cell
      links:
        up: {from: phone, to: edge, bps: 3.0e+6, latency_s: 0.01, slot_s: 1,
             rates_bps: [2.0e+6, 4.0e+6, 5.0e+6, 3.0e+6, 6.0e+5, 0, 1.0e+6, 2.0e+6, 8.0e+6, 6.0e+6, 2.0e+6, 1.0e+6, 2.0e+5, 1.5e+6]}
        down: *down
        backhaul: *backhaul
    vary: {phi: [0, 0.8], arrivals_per_s: [0.1, 1], nodes.phone.count: [2, 10], nodes.phone.hz: [8.0e+8, 2.0e+9],
           links.up.bps: [1.0e+6, 2.0e+7], links.up.slot_s: [0.3, 3]}
  - <<: *slow
    scenario: *one_cell
    vary: {phi: [0, 0.8], arrivals_per_s: [0.1, 1], nodes.phone.count: [1, 8], links.up.bps: [1.0e+6, 1.0e+7],
           links.down.bps: [1.0e+6, 2.0e+7], links.up.fading: [0.2, 1.2], links.up.coherence_s: [0.3, 10]}
  # Several servers behind a tower, which only forwards.
  - <<: *varied
    scenario:
      nodes:
        phone: *phone
        tower: {cores: 0}
        near: {hz: 4.0e+9, count: 3}
        strong: {hz: 1.2e+10, cores: 2}
      links:
        up: {<<: *up, to: tower, shared: false}
        down: {<<: *down, from: tower, shared: false}
        lan: {between: [tower, near], bps: 1.0e+8, latency_s: 0.001}
        wan: {between: [tower, strong], bps: 5.0e+7, latency_s: 0.01}
    vary: {phi: [0, 0.9], arrivals_per_s: [0.3, 1.6], nodes.phone.count: [4, 12], nodes.near.count: [1, 5],
           links.up.bps: [8.0e+6, 1.0e+8], links.lan.bps: [3.0e+7, 1.0e+9], links.wan.latency_s: [0.002, 0.04]}
  # Long chains, and a server that is far faster: as a neural network's layers on a GPU.
  - &chains
    <<: *cell
    generator: {tasks: [10, 40], width: [0, 0.25], density: [0.3, 1], cycles: [1.0e+5, 1.0e+8],
                piece_bytes: [2.0e+3, 1.0e+6], input_bytes: [5.0e+4, 6.0e+5], output_share: [0.01, 0.2]}
    vary: {<<: *cell_settings, nodes.phone.hz: [1.0e+9, 2.0e+10], nodes.edge.hz: [2.0e+10, 4.0e+12], arrivals_per_s: [0.05, 0.6]}
  # A pool of machines, with no device.
  - &pool
    <<: *varied
    generator: {tasks: [10, 35], width: [0.3, 0.9], density: [0.1, 0.7], cycles: [1.0e+6, 3.0e+8]}
    scenario: &machines
      phi: 0
      contention: false
      nodes: {slow: {hz: 1.0e+9, count: 2}, middle: {hz: 3.0e+9, count: 2}, fast: {hz: 8.0e+9, count: 2}}
      links: {all: {between: [edge, edge], bps: 1.0e+9}}
    vary: {arrivals_per_s: [1, 5], run_time_noise: [0, 0.2], nodes.middle.count: [1, 4], nodes.middle.hz: [2.0e+9, 7.0e+9],
           nodes.fast.count: [2, 4], links.all.bps: [2.0e+7, 1.0e+11]}
  # Applications that come alone, as `plan` has them.
  - <<: *cell
    scenario: phone-edge
    vary: {phi: [0, 0.95], nodes.edge.hz: [3.0e+9, 3.0e+10], nodes.edge.cores: [1, 2], links.up.bps: [2.0e+6, 1.0e+8],
           links.down.bps: [4.0e+6, 1.0e+8]}
  - <<: *chains
    scenario: wifi
    vary: {phi: [0, 0.8], nodes.phone.hz: [1.0e+9, 1.0e+11], links.up.bps: [3.0e+6, 2.0e+8], links.up.latency_s: [0.001, 0.03]}
  - <<: *pool
    scenario: {<<: *machines, arrivals_per_s: null, run_time_noise: 0}
    vary: {nodes.slow.hz: [1.0e+9, 8.0e+9], nodes.middle.hz: [2.0e+9, 8.0e+9], nodes.fast.count: [1, 2], links.all.bps: [5.0e+6, 1.0e+9]}
