"""What JAX says when shapes do not fit."""

from jaxcrimes._jax_compat.messages import Message

BROADCASTING = Message(r"[Ii]ncompatible shapes", "v + jnp.ones(4)", "m + jnp.ones(4)")
CONTRACTION = Message(r"contracting dimensions|Size of label", "jnp.ones((2, 4)) @ v")
TOTAL_SIZE = Message(
    r"[Cc]annot (reshape|concatenate) array|input arrays must have the same shape",
    "v.reshape(2, 2)",
)
CARRY = Message(
    r"carry input and carry output must have equal types",
    "lax.scan(lambda total, _: (total + v, None), 0.0, length=2)",
)
BRANCHES = Message(
    r"branches must have equal output types|true_fun and false_fun output",
    "lax.cond(True, lambda: v, lambda: 0.0)",
)
MAPPED_SIZES = Message(
    r"vmap got inconsistent sizes|different leading axis sizes", "jax.vmap(jnp.add)(v, jnp.ones(4))"
)
RANK = Message(r"Too many indices", "v[0, 1]")
