"""Comparing solvers: intervals, tables and pictures."""
