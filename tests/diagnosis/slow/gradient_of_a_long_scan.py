import jax
import jax.numpy as jnp


def final(field):
    def day(field, _):
        for _ in range(3):
            field = jnp.sin(field) * jnp.exp(-field)
        return field, None

    return jax.lax.scan(day, field, length=100)[0].mean()  # ! saved-scan-steps: all 100 steps


jax.grad(final)(jnp.ones((200, 200))).block_until_ready()

# The advice, followed:
# -     def day(
# +     @jax.checkpoint\n    def day(
