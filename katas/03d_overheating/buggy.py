import jax.numpy as jnp
from jax import Array

LIMIT = 80.0
AMBIENT = 20.0


def heat(temperature: Array, current: Array) -> Array:
    return temperature + current**2 - 0.1 * (temperature - AMBIENT)


def run_motor(start: Array, currents: Array) -> tuple[Array, Array]:
    """Return how many steps were run, and the temperature after the last of them."""
    step, temperature = jnp.array(0), start
    while step < len(currents) and temperature <= LIMIT:
        temperature = heat(temperature, currents[step])
        step = step + 1
    assert temperature <= LIMIT, "the motor overheated"
    return step, temperature


if __name__ == "__main__":
    from jax import jit
    from jax.numpy import array

    example = array(20.0), array([2.0, 3.0, 1.0])
    print("eagerly:", run_motor(*example))
    print("under jit:", jit(run_motor)(*example))
