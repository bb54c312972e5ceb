import jax


@jax.custom_vjp
def times(x, y):
    return x * y


def forward(x, y):
    return x * y, (x, y)  # ! origin


def backward(saved, g):
    x, y, product = saved  # ! rule-unpacking: it holds 2 values  # ! cure: x, y = saved
    return g * y, g * x


times.defvjp(forward, backward)
jax.grad(times)(1.0, 2.0)
