"""Radii, norms, counts, schedules and settings: read, checked and summed up. Nothing here loads torch."""
