import equinox as eqx
import jax
import jax.numpy as jnp


class Reader(eqx.Module):
    mix: eqx.nn.Linear

    def __call__(self, sequence):
        hidden = jnp.zeros(4)
        for item in sequence:  # ! unrolled-loop: 80 times
            for _ in range(2):
                hidden = jnp.tanh(self.mix(hidden + item))
        return hidden.sum()


model = Reader(eqx.nn.Linear(4, 4, key=jax.random.key(0)))
eqx.filter_jit(model)(jnp.ones((80, 4)))

# The advice, followed:
# - for item in sequence:
# + def step(hidden, item):
# -         return hidden.sum()
# +             return hidden, None\n        return jax.lax.scan(step, hidden, sequence)[0].sum()
