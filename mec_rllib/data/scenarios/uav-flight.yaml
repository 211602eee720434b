# Shannon rates from a UAV that flies between random waypoints.
base: uav
channel: flight
