"""One device, one edge VM and a wireless charger."""
