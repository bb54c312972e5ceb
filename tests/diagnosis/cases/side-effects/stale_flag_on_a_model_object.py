import jax


class Model:
    def __init__(self):
        self.training = True
        self.forward = jax.jit(self._forward)

    def _forward(self, x):
        return x * 0.5 if self.training else x  # ! stale-read


model = Model()
model.forward(1.0)
model.training = False
model.forward(1.0)
