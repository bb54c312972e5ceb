# Asserts, but runs to the end.
# Fails: values

from jax import Array, lax

from jaxcrimes.assertion import runtime_assert

LIMIT = 80.0
AMBIENT = 20.0


def heat(temperature: Array, current: Array) -> Array:
    return temperature + current**2 - 0.1 * (temperature - AMBIENT)


def run_motor(start: Array, currents: Array) -> tuple[Array, Array]:

    def goes_on(state: tuple) -> Array:
        return state[0] < len(currents)

    def drive(state: tuple) -> tuple:
        step, temperature = state
        temperature = heat(temperature, currents[step])
        runtime_assert(temperature <= LIMIT, "the motor reached {t}", {"t": temperature})
        return step + 1, temperature

    return lax.while_loop(goes_on, drive, (0, start))
