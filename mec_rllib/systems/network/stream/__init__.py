"""Applications that arrive at many devices over time, and share the network."""
