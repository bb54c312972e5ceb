from jax import Array, lax

from jaxcrimes.assertion import check_assertions, runtime_assert

LIMIT = 80.0
AMBIENT = 20.0


def heat(temperature: Array, current: Array) -> Array:
    return temperature + current**2 - 0.1 * (temperature - AMBIENT)


def run_motor(start: Array, currents: Array) -> tuple[Array, Array]:
    """Return how many steps were run, and the temperature after the last of them."""

    def goes_on(state: tuple) -> Array:
        return (state[0] < len(currents)) & check_assertions()

    def drive(state: tuple) -> tuple:
        step, temperature = state
        temperature = heat(temperature, currents[step])
        runtime_assert(temperature <= LIMIT, "the motor reached {t}", {"t": temperature})
        return step + 1, temperature

    return lax.while_loop(goes_on, drive, (0, start))


if __name__ == "__main__":
    from jax import jit
    from jax.numpy import array

    example = array(20.0), array([2.0, 3.0, 1.0])
    print("eagerly:", run_motor(*example))
    print("under jit:", jit(run_motor)(*example))
