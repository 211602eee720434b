# The truth about a device that believes in `device-edge`, whose links have 8 Mbit/s and whose phi is 0.5.
uplink_bps: 3 Mbps
downlink_bps: 5 Mbps
phi: 0.7
