"""The learned dispatcher, for the network system."""
