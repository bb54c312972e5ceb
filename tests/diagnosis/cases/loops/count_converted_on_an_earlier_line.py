import jax


@jax.jit
def cool(heat, minutes):
    seconds = int(60 * minutes)  # ! traced-range: `int` cannot give it one
    steps = seconds // 10
    for _ in range(steps):
        heat = 0.9 * heat
    return heat


cool(80.0, 1.5)
