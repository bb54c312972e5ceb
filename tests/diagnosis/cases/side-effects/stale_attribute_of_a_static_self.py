from functools import partial

import jax


class Optimiser:
    rate = 0.1

    @partial(jax.jit, static_argnums=0)
    def step(self, x):
        return x - self.rate * x  # ! stale-read: from 0.1 to 0.01


optimiser = Optimiser()
optimiser.step(1.0)
optimiser.rate = 0.01
optimiser.step(1.0)
