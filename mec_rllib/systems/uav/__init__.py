"""Devices under a UAV that carries the edge server."""
