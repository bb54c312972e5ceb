"""Every pattern in the table still matches what the installed libraries say."""

import chex
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import linen

from jaxcrimes._jax_compat.messages import all_messages, text_of_error

MESSAGES = all_messages()
MODULES = {"jax": jax, "jnp": jnp, "lax": jax.lax, "np": np, "linen": linen}
MODULES |= {"eqx": eqx, "optax": optax, "chex": chex}


@pytest.mark.parametrize("name", MESSAGES)
def test_its_programs_provoke_the_message(name):
    for program in MESSAGES[name].programs:
        names = {"v": jnp.ones(3), "m": jnp.ones((2, 3)), "key": jax.random.key(0)}
        if "nnx." in program:  # it imports private names, so it can lag behind a new JAX
            names["nnx"] = pytest.importorskip("flax.nnx", exc_type=ImportError)
        with pytest.raises(Exception) as raised:
            exec(program, MODULES | names)
        texts = [text_of_error(raised.value), *getattr(raised.value, "__notes__", ())]
        assert any(map(MESSAGES[name].search, texts)), f"{program}\nnow says: {texts[0]}"
