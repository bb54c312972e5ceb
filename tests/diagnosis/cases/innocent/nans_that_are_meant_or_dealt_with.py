import jax
import jax.numpy as jnp

x = jnp.array([4.0, -1.0, 0.0])
roots = jnp.sqrt(x)
print(jnp.where(x >= 0, roots, 0.0))
logs = jnp.log(x)
print(logs, jnp.nan_to_num(logs))
ratios = x / x
print(jnp.nanmean(ratios))
angles = jnp.arccos(x)
print(angles[~jnp.isnan(angles)])
powers = x**0.5
print(jax.jit(lambda: jnp.where(x > 0, powers, 0.0))())
print(jax.jit(lambda n: jnp.where(n > 0, n / n, jnp.nan))(x))
gaps = jnp.array([[1.0, jnp.nan], [2.0, jnp.nan]])
print(2 * gaps, jnp.nanmean(gaps, axis=0), jnp.nansum(gaps, 0) / jnp.isfinite(gaps).sum(0))
print(jnp.take(x, jnp.array([5]), mode="fill"), jnp.exp(jnp.log(jnp.abs(x))))
