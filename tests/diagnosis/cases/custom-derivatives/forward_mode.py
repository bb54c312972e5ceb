import jax
import jax.numpy as jnp


@jax.custom_vjp  # ! origin
def same(x):
    return x


same.defvjp(lambda x: (x, None), lambda saved, g: (g,))
jacobian = jax.jacfwd(same)  # ! forward-mode-of-vjp: jax.jacrev  # ! cure: jacobian = jax.jacrev(same)
jacobian(jnp.ones(2))
