# ! gets: from jax import config
# ! gets: jax.tree.map(lambda p: np.clip(p, min=0), {"w": np.prod(
import jax
import jax.numpy as np
from jax.config import config

config.update("jax_enable_x64", False)
assert jax.tree_map(lambda p: np.clip(p, a_min=0), {"w": np.product(-np.ones(3))}) == {"w": 0}
