import equinox as eqx
import jax.numpy as jnp


@eqx.filter_jit
def scale(x, options):
    return x * len(options["tags"])


settings = {"tags": {"a", "b"}}
scale(jnp.ones(2), settings)  # ! unhashable-static: `settings["tags"]`
