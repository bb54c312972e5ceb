import jax
import numpy as np
from flax import linen

rng = np.random.default_rng(0)
train = rng.normal(size=(40, 6)).astype("float32")
extra = rng.normal(size=(10, 7))
test = np.concatenate([extra, extra[:, :1] ** 2], axis=1)  # origin
test = test.astype("float32")
model = linen.Dense(2)
params = model.init(jax.random.key(0), train)
apply = jax.jit(model.apply)
apply(params, train)
apply(params, test)  # fails
