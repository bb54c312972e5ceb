import jax.numpy as jnp
import numpy as np

stamps = 1_700_000_000.0 + np.arange(5.0)
seconds = jnp.asarray(stamps)  # ! cut-to-32-bits: both become 1,700,000,000  # ! cure: seconds = jnp.asarray(stamps - stamps[0])
print(jnp.diff(seconds))
