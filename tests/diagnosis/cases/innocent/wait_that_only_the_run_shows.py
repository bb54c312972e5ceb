import time

import jax
import jax.numpy as jnp


class Model:
    def __init__(self):
        self.state = {"w": jnp.ones(3), "b": jnp.ones(3)}

    def step(self):
        self.state.update(jax.jit(lambda s: jax.tree.map(jnp.sin, s))(self.state))


model = Model()
start = time.time()
model.step()
jax.block_until_ready(vars(model))
print(time.time() - start)  # ! not: clock-stopped-early
