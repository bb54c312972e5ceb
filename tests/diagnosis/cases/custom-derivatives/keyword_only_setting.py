from functools import partial

import jax


@jax.custom_jvp  # ! cure: @partial(jax.custom_jvp, nondiff_argnums=(1,))
def scale(x, *, by=2.0):  # ! keyword-only-parameter: `by` is keyword-only  # ! cure: def scale(x, by=2.0):
    return by * x


scale.defjvp(lambda by, primals, tangents: (by * primals[0], by * tangents[0]))
scale(1.0, by=3.0)
