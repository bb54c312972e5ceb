import jax


@jax.custom_jvp
def square(x):
    return x * x


@square.defjvp
def square_rule(primals, tangents):
    return 2 * primals[0] * tangents[0]  # ! jvp-rule-result: the pair  # ! cure: return square(*primals), 2 * primals[0] * tangents[0]


jax.grad(square)(1.0)
