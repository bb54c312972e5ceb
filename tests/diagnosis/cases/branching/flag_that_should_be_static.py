import jax
import jax.numpy as jnp


@jax.jit
def forward(x, training):
    if training:  # ! traced-condition: static_argnames="training"
        x = x * 0.5
    return x


forward(jnp.ones(3), True)
