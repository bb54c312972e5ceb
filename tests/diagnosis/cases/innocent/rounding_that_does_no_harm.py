import jax
import jax.numpy as jnp

matrix = 1e6 * jnp.array([[4.0, 1.0], [1.0, 3.0]]) / 7
root = jnp.linalg.cholesky(matrix)
print(jnp.abs(root @ root.T - matrix).max(), root @ root.T - matrix)  # ! not: precision-lost

heights = jnp.linspace(1500.0, 2000.0, 33) ** 1.5
print((heights - heights.mean()).sum(), ((heights - heights.mean()) / heights.std()).mean())

guess = jnp.float32(1.5)
for _ in range(3):
    guess = (guess + 2 / guess) / 2
    print(guess**2 - 2)

chances = jax.nn.softmax(jnp.array([0.0, -200.0, 1.0]))
print(chances, chances[1], jnp.exp(-jnp.float32(150)))  # ! not: precision-makes-nan

chaos = jax.jit(lambda x: jax.lax.fori_loop(0, 80, lambda _, x: 3.9 * x * (1 - x), x))
print(chaos(jnp.array([0.2, 0.3])))
print(jax.jit(lambda x: jax.lax.fori_loop(0, 200, lambda _, x: x / 2, x))(jnp.ones(2)))
print((255 * jnp.array([-0.01, 0.5, 0.99])).astype(jnp.uint8), jnp.floor(jnp.arange(0, 1, 0.1) * 10))
print((1 / (1 + jnp.exp(jnp.array([150.0, 1.0]))))[0])
print((0.5 ** jnp.arange(200.0))[-1])
