import jax


@jax.jit
def run(seconds):
    for _ in range(seconds / 0.1):  # ! traced-range
        pass


run(1.0)
