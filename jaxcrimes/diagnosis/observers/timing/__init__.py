"""Finds the JAX calls that a program times, and whether it waits for them."""
