import jax

total = jax.jit(lambda bills: sum(bills))
bills = []
for day in range(7):
    bills.append(1.5 * day)
    total(bills)  # ! changing-shapes: `bills` changes structure, from a list of 1 to a list of 2
