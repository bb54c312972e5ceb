import jax
import jax.numpy as jnp


@jax.jit
def differences(u):
    return u[1:] - u[:-1]  # origin


@jax.jit
def flux(u):
    return -0.1 * differences(u)


def step(u):
    return u + flux(u)  # fails


u = jnp.linspace(0, 1, 32)
print(flux(u).max())
for _ in range(5):
    u = step(u)
