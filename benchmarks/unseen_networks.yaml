# Loaded networks that the shipped dispatcher was not trained on. `graphs` are the generator's settings, or ONNX models.
lte-driving:
  trace: att_lte_driving.up
  graphs: {tasks: 15, data_weight: [0.1, 0.6]}
  scenario:
    phi: 0.3
    arrivals_per_s: 0.9
    nodes:
      car: {role: device, count: 9, hz: 1.2e+9, compute_w: 0.8, send_w: 1.2, receive_w: 0.8}
      roadside: {hz: 4.0e+9, count: 2}
    links:
      up: {from: car, to: roadside, bps: 2.0e+6, latency_s: 0.015}
      down: {from: roadside, to: car, bps: 1.0e+7, latency_s: 0.015, shared: true}
      wire: {between: [roadside, roadside], bps: 1.0e+8, latency_s: 0.002}
live-streaming:
  trace: live_streaming_0.txt
  graphs: {tasks: [10, 25], data_weight: [0.05, 0.5]}
  scenario:
    phi: 0.2
    arrivals_per_s: 0.7
    run_time_noise: 0.3
    nodes:
      phone: {role: device, count: 10, hz: 1.0e+9, compute_w: 0.4, send_w: 0.7, receive_w: 0.4}
      edge: {hz: 3.5e+9, cores: 2}
      cloud: {role: cloud, hz: 8.0e+9, cores: 16}
    links:
      up: {from: phone, to: edge, bps: 1.2e+6, latency_s: 0.01, trace_unit: Mbit/s}
      down: {from: edge, to: phone, bps: 6.0e+6, latency_s: 0.01}
      wan: {between: [edge, cloud], bps: 5.0e+7, latency_s: 0.04}
three-cells:
  graphs: {tasks: 25}
  scenario:
    phi: 0.5
    arrivals_per_s: 0.8
    run_time_noise: 0.1
    nodes:
      a: &handset {role: device, count: 5, hz: 2.0e+9, compute_w: 0.9, send_w: 0.8, receive_w: 0.3}
      b: {<<: *handset, count: 9}
      c: {<<: *handset, count: 2, hz: 1.0e+9}
      ea: {hz: 3.0e+9, cores: 2}
      eb: {hz: 4.0e+9}
      ec: {hz: 9.0e+9, cores: 3}
    links:
      ra: &radio {between: [a, ea], bps: 3.0e+7, latency_s: 0.004, shared: true, fading: 0.4, coherence_s: 0.5}
      rb: {<<: *radio, between: [b, eb], bps: 4.5e+7}
      rc: {<<: *radio, between: [c, ec]}
      ab: {between: [ea, eb], bps: 1.5e+8, latency_s: 0.002}
      bc: {between: [eb, ec], bps: 1.5e+8, latency_s: 0.002}
factory:
  graphs: {tasks: [6, 14], cycles: [5.0e+6, 6.0e+7], data_weight: [0.1, 1]}
  scenario:
    phi: 0.1
    arrivals_per_s: 1.2
    nodes:
      sensor: {role: device, count: 40, hz: 4.0e+8, compute_w: 0.1, send_w: 0.2, receive_w: 0.2}
      gateway: {hz: 2.0e+9, cores: 2}
      rack: {hz: 3.0e+9, count: 6}
    links:
      bus: {between: [sensor, gateway], bps: 5.0e+7, latency_s: 0.001, shared: true}
      lan: {between: [edge, edge], bps: 4.0e+8, latency_s: 0.0005}
drones:
  graphs: {tasks: 20, cycles: [5.0e+7, 4.0e+8]}
  scenario:
    phi: 0.15
    arrivals_per_s: 0.25
    run_time_noise: 0.25
    nodes:
      drone: {role: device, count: 8, hz: 2.0e+9, cores: 2, compute_w: 2, send_w: 3, receive_w: 1, idle_w: 1}
      airship: {hz: 6.0e+9, compute_w: 4, send_w: 2}
      satellite: {cores: 0}
      ground: {role: cloud, hz: 3.0e+10, cores: 2}
    links:
      air: {between: [drone, airship], bps: 1.2e+7, latency_s: 0.002, shared: true, fading: 0.8, coherence_s: 5}
      sky: {between: [airship, satellite], bps: 8.0e+6, latency_s: 0.02}
      feeder: {between: [satellite, ground], bps: 2.0e+8, latency_s: 0.02}
models:
  graphs: [bvlc_alexnet, zfnet512, squeezenet, inception_v1, resnet50]
  scenario:
    base: wifi
    arrivals_per_s: 1.2
    nodes: {phone: {count: 8, hz: 3.0e+10}, edge: {hz: 2.0e+11}}
    links: {up: {shared: true, fading: 0.5}, down: {shared: true}}
rented:
  graphs: {tasks: 18}
  scenario:
    phi: 0.7
    arrivals_per_s: 0.9
    nodes:
      tablet: {role: device, count: 7, hz: 2.2e+9, compute_w: 1.4, send_w: 0.9, receive_w: 0.5}
      router: {hz: 2.5e+9}
      cheap: {role: cloud, hz: 4.0e+9, cores: 3, cost_per_s: 0.05}
      dear: {role: cloud, hz: 1.6e+10, cores: 8, cost_per_s: 1.5}
    links:
      wifi: {between: [tablet, router], bps: 3.0e+7, latency_s: 0.002, shared: true, fading: 0.3}
      wan: {between: [router, cloud], bps: 4.0e+7, latency_s: 0.012}
      peering: {between: [cloud, cloud], bps: 5.0e+8, latency_s: 0.006}
stadium:
  graphs: {tasks: [10, 20]}
  scenario:
    phi: 0.2
    deadline_s: 0.35
    omega: 0.3
    arrivals_per_s: 0.3
    run_time_noise: 0.2
    nodes:
      fan: {role: device, count: 100, hz: 1.8e+9, compute_w: 0.6, send_w: 0.8, receive_w: 0.5}
      box: {hz: 5.0e+9, cores: 4, count: 2}
    links:
      up: {from: fan, to: box, bps: 9.0e+7, latency_s: 0.003, shared: true, fading: 0.6, coherence_s: 1}
      down: {from: box, to: fan, bps: 2.0e+8, latency_s: 0.003, shared: true}
      lan: {between: [box, box], bps: 1.0e+9}
fog-tree:
  graphs: {tasks: [60, 100], width: [0.3, 0.6], density: [0.1, 0.4]}
  scenario:
    phi: 0.3
    arrivals_per_s: 0.25
    run_time_noise: 0.15
    nodes:
      left: &camera {role: device, count: 4, hz: 1.0e+9, compute_w: 0.5, send_w: 0.3, receive_w: 0.3}
      right: *camera
      left-fog: {hz: 3.0e+9}
      right-fog: {hz: 3.0e+9}
      hub: {hz: 5.0e+9, cores: 2}
    links:
      l: {between: [left, left-fog], bps: 2.5e+7, latency_s: 0.002}
      r: {between: [right, right-fog], bps: 2.5e+7, latency_s: 0.002}
      lh: {between: [left-fog, hub], bps: 3.0e+7, latency_s: 0.008}
      rh: {between: [right-fog, hub], bps: 3.0e+7, latency_s: 0.008}
cluster:
  graphs: {tasks: [20, 50], cycles: [1.0e+9, 4.0e+10], piece_bytes: [1.0e+6, 1.0e+8], input_bytes: [1.0e+7, 1.0e+8]}
  scenario:
    phi: 0
    arrivals_per_s: 0.04
    run_time_noise: 0.3
    nodes:
      head: {hz: 2.0e+9}
      old: {hz: 2.0e+9, count: 4, cores: 2}
      new: {hz: 4.5e+9, count: 3, cores: 2}
    links:
      ethernet: {between: [edge, edge], bps: 5.0e+8, latency_s: 0.0002}
