# A phone on LTE, a GPU at the edge of its network, and a cloud. `wifi` and `5g` change only the radio.
# A link's latency is one way: half of a measured round trip. Speeds are sustained ones, well below a chip's peak.
system: network
nodes:
  phone:
    role: device
    hz: 5.0e+10             # 50 GFLOP/s: our assumption
    compute_w: 3            # our assumption
    # The LTE model of Huang et al., "A Close Examination of Performance and Power Characteristics of 4G LTE Networks"
    # (MobiSys 2012), as other programs quote it: 1.288 W, plus 0.438 W for each Mbit/s up or 0.052 W down.
    # These are its values at the rates below. The radio's tail, after a transfer, is left out.
    send_w: 3.9
    receive_w: 2.0
  edge:
    role: edge
    hz: 4.0e+12             # 4 TFLOP/s: our assumption
  cloud:
    role: cloud
    hz: 1.5e+13             # 15 TFLOP/s: our assumption
links:
  # Rates: the medians in the same paper's abstract.
  # Latency: AT&T's 54.1 ms, the best in Opensignal's "State of Mobile Networks: USA" (July 2018).
  up:   {from: phone, to: edge, bps: 6.0e+6, latency_s: 0.027}
  down: {from: edge, to: phone, bps: 1.3e+7, latency_s: 0.027}
  # The rate is our assumption. Latency: from Minneapolis, a round trip took 31 ms to Chicago and 6 ms to a server in
  # town, in the speed tests of Narayanan et al. (SIGCOMM 2021; github.com/SIGCOMM21-5G/artifact).
  backhaul: {between: [edge, cloud], bps: 1.0e+9, latency_s: 0.0125}
