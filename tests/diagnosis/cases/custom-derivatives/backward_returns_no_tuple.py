import jax


@jax.custom_vjp
def double(x):
    return 2 * x


def backward(saved, g):
    return 2 * g  # ! backward-rule-result: `(2 * g,)`  # ! cure: return (2 * g,)


double.defvjp(lambda x: (double(x), None), backward)
jax.grad(double)(1.0)
