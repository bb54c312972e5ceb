# ! gets: fori_loop(0, steps, loop_body, u)
# ! gets: u = u.at[0].set(0.0)
import jax
import jax.numpy as jnp


def evolve(u, steps):
    for _ in range(steps):
        u = u + 1
        u[0] = 0.0
    return u


evolve = jax.jit(evolve)
for steps in (1, 2, 5):
    assert evolve(jnp.zeros(2), steps).tolist() == [0, steps]
