"""Follows the parameters and the state of Flax, Optax and Equinox."""
