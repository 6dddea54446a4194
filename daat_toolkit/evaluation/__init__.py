"""Robust accuracy, minimal radii and the reasons to doubt them."""
