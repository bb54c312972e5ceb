import jax
import optax


@jax.jit
def rate(step, total):
    return optax.cosine_decay_schedule(0.1, total)(step)  # ! hidden-branch: static


rate(1, 10)
