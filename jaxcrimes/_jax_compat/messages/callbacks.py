"""What JAX says when a callback's result is not as described, or a transformation meets one."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, Shape


class WrongShape(NamedTuple):
    at: int
    described: Shape
    returned: Shape


class WrongDtype(NamedTuple):
    at: int
    described: str
    returned: str


class WrongCount(NamedTuple):
    described: int
    returned: int


class Kind(NamedTuple):
    is_io: bool = False


_IO = "from jax.experimental import io_callback\n"
_RUN = "jax.block_until_ready(jax.pure_callback({}, v, v))"

RESULT_SHAPE = ParsedMessage(
    WrongShape,
    r"Incorrect output shape for return value #(?P<at>\d+): "
    r"Expected: (?P<described>\(.*?\)), Actual: (?P<returned>\(.*?\))",
    _RUN.format("np.sum"),
)
RESULT_DTYPE = ParsedMessage(
    WrongDtype,
    r"Incorrect output dtype for return value #(?P<at>\d+): "
    r"Expected: (?P<described>\w+), Actual: (?P<returned>\w+)",
    _RUN.format("np.isnan"),
)
RESULT_COUNT = ParsedMessage(
    WrongCount,
    r"Mismatched number of outputs from callback. "
    r"Expected: (?P<described>\d+), Actual: (?P<returned>\d+)",
    _RUN.format("np.modf"),
)
WIDE_RESULT = Message(
    r"result_shape_dtypes cannot specify 64-bit types", "jax.pure_callback(np.sin, np.ones(3), v)"
)
TOO_FEW_ARGUMENTS = Message(
    r"callback\.py\S+ line \d+, in __call__\s+TypeError: "
    r"\S+ (missing \d+ required pos|.* but 0 were)",
    "jax.block_until_ready(jax.pure_callback(lambda x: x, v))",
    "jax.block_until_ready(jax.pure_callback(np.sin, v))",
)
NOT_AN_ARRAY = Message(
    r"Error interpreting argument to (pure|io)_callback", "jax.pure_callback(np.full, v, 3, 'a')"
)
NO_DERIVATIVE = ParsedMessage(
    Kind,
    r"(Pure|(?P<is_io>IO)) callbacks do not support (JVP|transpose)",
    "jax.grad(lambda x: jax.pure_callback(np.sin, x, x))(v[0])",
    _IO + "jax.grad(lambda x: io_callback(np.sin, x, x))(v[0])",
)
NO_VMAP_METHOD = Message(
    r"vmap is only supported for the pure_callback|vmap_method must be one? of",
    "jax.vmap(lambda x: jax.pure_callback(np.sin, x, x))(v)",
    "jax.pure_callback(np.sin, v, v, vmap_method='loop')",
)
ORDERED_UNDER_VMAP = Message(
    r"Cannot `vmap` ordered IO callback",
    _IO + "jax.vmap(lambda x: io_callback(np.sin, x, x, ordered=True))(v)",
)
MAPPED_CONDITION = Message(
    r"IO effects? not supported in (vmap-of-cond|while_loop with batched predicate)",
    _IO + "jax.vmap(lambda x: lax.cond(x > 0, lambda: io_callback(np.sin, x, x), lambda: x))(v)",
    _IO + "jax.vmap(lambda x: lax.while_loop(jnp.isnan, lambda c: io_callback(abs, c, c), x))(v)",
)
RECOMPUTED = Message(
    r"Effects not supported in \S+ of `checkpoint`/`remat`.*IOEffect",
    _IO + "jax.grad(jax.checkpoint(lambda x: x * io_callback(np.sum, v[0], v)))(1.0)",
)
