import jax


@jax.jit
def digits(n):
    product = 1
    for _ in range(n):
        product = product * 1000
    return product % 7


for n in (5, 6):
    print(digits(n))
