import equinox as eqx
import jax

layer = eqx.nn.Linear(3, 2)  # ! no-key: Pass `key=`  # ! cure: layer = eqx.nn.Linear(3, 2, key=jax.random.key(0))
