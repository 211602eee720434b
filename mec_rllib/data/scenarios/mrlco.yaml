# MRLCO's settings and timing, only to compare with its published latencies.
base: device-edge
device_hz: 1048576          # 2^20
edge_hz: 10485760
uplink_bps: 7340032         # 7 x 2^20
downlink_bps: 7340032
phi: 0                      # latency alone
cycles_per_byte: 1
timing: mrlco               # lets a task start before its input exists
