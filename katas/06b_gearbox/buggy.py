import math

from jax import Array

GEAR_RATIOS = [12.0, 7.5, 5.0, 3.8, 3.0]
WHEEL_RADIUS = 0.3
PEAK_TORQUE = 200.0
PEAK_RPM = 3500.0


def engine_torque(rpm: Array) -> Array:
    return PEAK_TORQUE * math.exp(-(((rpm - PEAK_RPM) / PEAK_RPM) ** 2))


def wheel_torque(gear: Array, speed: Array) -> Array:
    """Return the torque at the wheels, in this gear and at this road speed."""
    ratio = GEAR_RATIOS[gear]
    rpm = ratio * speed * 60 / (2 * math.pi * WHEEL_RADIUS)
    return ratio * engine_torque(rpm)


if __name__ == "__main__":
    from jax import jit
    from jax.numpy import array

    example = array(2), array(15.0)
    print("eagerly:", wheel_torque(*example))
    print("under jit:", jit(wheel_torque)(*example))
