# Steps after the failure are skipped.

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
        temperature = heat(temperature, currents[step])
        runtime_assert(temperature <= LIMIT, "the motor reached {t}", {"t": temperature})
        return step + 1, temperature

    def masked(_, state):
        return lax.cond(goes_on(state), drive, lambda same: same, state)

    return lax.fori_loop(0, len(currents), masked, (0, start))
