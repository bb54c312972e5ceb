# The assertion can live with the physics.

from jax import Array, lax

from jaxcrimes.assertion import check_assertions, runtime_assert

LIMIT = 80.0
AMBIENT = 20.0


def heat(temperature: Array, current: Array) -> Array:
    warmer = temperature + current**2 - 0.1 * (temperature - AMBIENT)
    runtime_assert(warmer <= LIMIT, exception_type=OverflowError)
    return warmer


def run_motor(start: Array, currents: Array) -> tuple[Array, Array]:

    def goes_on(state: tuple) -> Array:
        return (state[0] < len(currents)) & check_assertions()

    def drive(state: tuple) -> tuple:
        step, temperature = state
        temperature = heat(temperature, currents[step])

        return step + 1, temperature

    return lax.while_loop(goes_on, drive, (0, start))
