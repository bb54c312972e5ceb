import jax.numpy as jnp


def standardise(table):
    spread = table.std(axis=0)
    return (table - table.mean(axis=0)) / spread  # ! nan-from-finite: 0 / 0 gives NaN, for 2 of 4  # ! cure: return (table - table.mean(axis=0)) / jnp.where(spread == 0, 1, spread)


def main():
    scaled = standardise(jnp.array([[1.0, 2.0], [1.0, 4.0]]))
    print(f"{float(scaled.sum()):.2f}")


main()
