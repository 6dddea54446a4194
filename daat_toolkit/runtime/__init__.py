"""Devices, processes, precision and random state."""
