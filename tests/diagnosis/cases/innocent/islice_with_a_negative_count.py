# ! raises ValueError
import itertools

import jax

jax.jit(lambda x: list(itertools.islice([x], -1)))(1.0)
