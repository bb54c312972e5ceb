import equinox as eqx
import jax
import jax.numpy as jnp


@jax.jit  # ! non-array-argument: eqx.filter_jit  # ! cure: @eqx.filter_jit
def predict(model, x):
    return model(x)


net = eqx.nn.Lambda(jnp.tanh)
predict(net, jnp.ones(2))
