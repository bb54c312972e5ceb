import re

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import pytest

from jaxcrimes.crimes import known_errors, look_up


@pytest.mark.parametrize(
    "error", [error for error in known_errors() if error.example], ids=lambda error: error.pattern
)
def test_the_real_message_is_recognised_and_leads_to_its_crime(error):
    names = {"jax": jax, "jnp": jnp, "lax": jax.lax, "np": np, "x": jnp.ones(3)}
    with pytest.raises(Exception, match=r".") as raised:
        exec(error.example, names)
    assert raised.typename == error.exception
    assert re.search(error.pattern, str(raised.value))
    assert look_up(f"{raised.typename}: {raised.value}")[0] == error.crimes[0]
