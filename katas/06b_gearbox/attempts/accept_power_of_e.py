# `math.e` is a constant, and `**` is traced.

import math

import jax.numpy as jnp
from jax import Array

GEAR_RATIOS = jnp.array([12.0, 7.5, 5.0, 3.8, 3.0])
WHEEL_RADIUS = 0.3
PEAK_TORQUE = 200.0
PEAK_RPM = 3500.0


def engine_torque(rpm: Array) -> Array:
    return PEAK_TORQUE * math.e ** (-(((rpm - PEAK_RPM) / PEAK_RPM) ** 2))


def wheel_torque(gear: Array, speed: Array) -> Array:
    ratio = GEAR_RATIOS[gear]
    rpm = ratio * speed * 60 / (2 * math.pi * WHEEL_RADIUS)
    return ratio * engine_torque(rpm)
