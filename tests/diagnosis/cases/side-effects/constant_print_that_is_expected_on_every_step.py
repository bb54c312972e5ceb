import jax


@jax.jit
def step(x):
    print("step done")  # ! side-effects
    return x + 1


for _ in range(3):
    step(1.0)
