# The phone, edge GPU and cloud of `4g`, over 5G.
base: 4g
system: network
nodes:
  # Our estimate: twice `4g`'s. The abstract of Xu et al., "Understanding Operational 5G" (SIGCOMM 2020), reports two to
  # three times 4G's power.
  phone: {send_w: 7.8, receive_w: 4.0}
links:
  # Rates: the world's medians for the third quarter of 2021, in Ookla's "The State of 5G Worldwide in 2021".
  # Latency: a round trip of 12 ms over low-band 5G to a server in town, in the speed tests of Narayanan et al.
  # (SIGCOMM 2021; github.com/SIGCOMM21-5G/artifact).
  up:   {bps: 2.1e+7, latency_s: 0.006}
  down: {bps: 1.66e+8, latency_s: 0.006}
