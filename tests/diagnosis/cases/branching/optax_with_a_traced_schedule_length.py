import jax
import optax


@jax.jit
def rate(step, total):
    return optax.cosine_decay_schedule(0.1, total)(step)  # ! branching: static


rate(1, 10)
