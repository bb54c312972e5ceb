"""Runs the small programs that come with the table of messages."""

import chex
import equinox as eqx
import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import linen

MODULES = {"jax": jax, "jnp": jnp, "lax": jax.lax, "np": np, "linen": linen}
MODULES |= {"eqx": eqx, "optax": optax, "chex": chex}


def error_from(program):
    names = {"v": jnp.ones(3), "m": jnp.ones((2, 3)), "key": jax.random.key(0)}
    if "nnx." in program:  # it imports private names, so it can lag behind a new JAX
        names["nnx"] = pytest.importorskip("flax.nnx", exc_type=ImportError)
    with pytest.raises(Exception) as raised:
        exec(program, MODULES | names)
    return raised.value
