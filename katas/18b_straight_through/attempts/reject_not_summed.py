# A scalar gets a vector for its gradient.
# Fails: custom_gradient


import jax
import jax.numpy as jnp
from jax import Array

TOP_LEVEL = 3


@jax.custom_vjp
def quantise(weights: Array, spacing: Array) -> Array:
    return nearest_level(weights / spacing) * spacing


def nearest_level(ratios: Array) -> Array:
    return jnp.clip(jnp.round(ratios), -TOP_LEVEL, TOP_LEVEL)


def quantise_forward(weights: Array, spacing: Array) -> tuple[Array, Array]:
    return quantise(weights, spacing), weights / spacing


def quantise_backward(ratios: Array, slopes: Array) -> tuple[Array, Array]:
    inside = jnp.abs(ratios) < TOP_LEVEL
    by_spacing = nearest_level(ratios) - jnp.where(inside, ratios, 0.0)
    return jnp.where(inside, slopes, 0.0), slopes * by_spacing


quantise.defvjp(quantise_forward, quantise_backward)
