import jax


class Log:
    def __init__(self):
        self.rows = []

    def add(self, value):
        self.rows.append(value)  # ! leaked-tracer


log = Log()


@jax.jit
def step(x):
    y = x * 2
    log.add(y)
    return y


step(1.0)
if log.rows[0] > 1:
    pass
