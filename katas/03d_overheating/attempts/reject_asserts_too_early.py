# Checks the temperature before the step, so it misses the last one.
# Fails: assertions

from jax import Array, lax

from jaxcrimes.assertion import check_assertions, runtime_assert

LIMIT = 80.0
AMBIENT = 20.0


def heat(temperature: Array, current: Array) -> Array:
    return temperature + current**2 - 0.1 * (temperature - AMBIENT)


def run_motor(start: Array, currents: Array) -> tuple[Array, Array]:

    def goes_on(state: tuple) -> Array:
        return (state[0] < len(currents)) & check_assertions()

    def drive(state: tuple) -> tuple:
        step, temperature = state

        runtime_assert(temperature <= LIMIT, "the motor reached {t}", {"t": temperature})
        return step + 1, heat(temperature, currents[step])

    return lax.while_loop(goes_on, drive, (0, start))
