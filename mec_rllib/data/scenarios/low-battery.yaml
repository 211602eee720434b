# A battery too small for one application (about 0.2 J), so that charging matters.
base: device-edge
battery_capacity_j: 0.1
battery_j: 0.05
