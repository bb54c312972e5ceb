import jax


@jax.jit
def tax(income, rate=None):
    if rate is not None:
        return rate
    elif (
        income > 100  # ! traced-condition
    ):
        return 0.4


tax(5.0)
