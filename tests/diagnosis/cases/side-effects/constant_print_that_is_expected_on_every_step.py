import jax


@jax.jit
def step(x):
    print("step done")  # ! print-in-trace
    return x + 1


for _ in range(3):
    step(1.0)
