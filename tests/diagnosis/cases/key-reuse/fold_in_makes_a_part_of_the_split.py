import jax


@jax.jit
def noisy(key, x):
    first, second = jax.random.split(key)
    third = jax.random.fold_in(key, 1)  # ! cure: second, third = jax.random.split(second)
    x = x + jax.random.normal(first) + jax.random.normal(second)  # ! origin
    return x + jax.random.normal(third)  # ! repeated-key: is the very key `split(key)[n]`


@jax.jit
def walk(key):
    def step(x, part):
        return x + jax.random.normal(part), None

    start = jax.random.normal(jax.random.fold_in(key, 7))  # ! not: repeated-key
    return jax.lax.scan(step, start, jax.random.split(key, 4))[0]


print(noisy(jax.random.key(0), 1.0), walk(jax.random.PRNGKey(1)))
