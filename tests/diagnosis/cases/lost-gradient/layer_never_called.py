import equinox as eqx
import jax
import jax.numpy as jnp


class Tower(eqx.Module):
    floors: list

    def __call__(self, x):
        return self.floors[0] @ jnp.tanh(self.floors[0] @ x)  # ! cure: return self.floors[1] @ jnp.tanh(self.floors[0] @ x)


@eqx.filter_jit
@eqx.filter_grad
def loss(model, inputs):
    return jnp.sum(jax.vmap(model)(inputs))  # ! argument-unused: nothing is computed from it


print(loss(Tower([jnp.eye(2), jnp.eye(2)]), jnp.ones((3, 2))).floors)
