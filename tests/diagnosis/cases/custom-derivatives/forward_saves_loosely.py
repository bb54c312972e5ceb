import jax


@jax.custom_vjp
def times(x, y):
    return x * y


def forward(x, y):
    return x * y, x, y  # ! forward-rule-result: `x * y, (x, y)`  # ! cure: return x * y, (x, y)


times.defvjp(forward, lambda saved, g: (g * saved[1], g * saved[0]))
jax.grad(times)(1.0, 2.0)
