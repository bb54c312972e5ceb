import jax


class Meter:
    def __init__(self):
        self.count = 0

    def update(self, x):
        self.count += 1  # ! changed-state
        return x


jax.jit(Meter().update)(1.0)
