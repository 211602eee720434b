# Two radio cells of six devices, each with its own edge server, and a cloud. Applications keep arriving at every device.
system: network
phi: 0.3
arrivals_per_s: 0.6         # at each device; campus-light has 0.2, and campus-busy 1
run_time_noise: 0.2
nodes:
  north: {role: device, count: 6, hz: 1.5e+9, compute_w: 0.3375, send_w: 0.55, receive_w: 0.55}
  south: {role: device, count: 6, hz: 1.5e+9, compute_w: 0.3375, send_w: 0.55, receive_w: 0.55}
  north-edge: {hz: 5.0e+9, cores: 2}
  south-edge: {hz: 5.0e+9, cores: 2}
  cloud: {role: cloud, hz: 1.0e+10, cores: 4}
links:
  north-up: {from: north, to: north-edge, bps: 2.0e+7, latency_s: 0.005, shared: true, fading: 0.65, coherence_s: 2}
  south-up: {from: south, to: south-edge, bps: 2.0e+7, latency_s: 0.005, shared: true, fading: 0.65, coherence_s: 2}
  north-down: {from: north-edge, to: north, bps: 4.0e+7, latency_s: 0.005, shared: true, fading: 0.65, coherence_s: 2}
  south-down: {from: south-edge, to: south, bps: 4.0e+7, latency_s: 0.005, shared: true, fading: 0.65, coherence_s: 2}
  fibre: {between: [north-edge, south-edge], bps: 2.0e+8, latency_s: 0.003}
  backhaul: {between: [edge, cloud], bps: 2.0e+7, latency_s: 0.03}
