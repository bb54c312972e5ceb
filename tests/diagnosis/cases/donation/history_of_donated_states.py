import jax
import jax.numpy as jnp


class Simulation:
    def __init__(self):
        self.state = jnp.ones(3)
        self.frames = []
        self.advance = jax.jit(lambda state: state + 1, donate_argnums=0)

    def run(self):
        for _ in range(3):
            self.state = self.advance(self.state)  # ! origin
            self.frames.append(self.state)  # ! used-after-donation: same arrays as `self.state`  # ! cure: self.frames.append(jnp.copy(self.state))
        return jnp.stack(self.frames)


Simulation().run()
