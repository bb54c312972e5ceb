"""Finds where a NaN began, and whether it reaches a result."""
