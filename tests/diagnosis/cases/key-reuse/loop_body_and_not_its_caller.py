import jax


@jax.jit
def walk(key, x):
    def step(i, x):
        return x + jax.random.normal(key)  # ! repeated-key: Every pass

    return jax.lax.fori_loop(0, 5, step, x)


for seed in range(2):
    print(walk(jax.random.key(seed), 0.0))
