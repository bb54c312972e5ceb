"""What JAX says of a wrong dtype, of a NaN that it was asked to catch, and of a donated buffer."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage


class TwoDtypes(NamedTuple):
    first: str
    second: str
    are_loop_bounds: bool = False


class RefusedDtype(NamedTuple):
    dtype: str
    operation: str = ""
    wants_integers: bool = False
    wants_condition: bool = False


class Overflow(NamedTuple):
    number: int
    dtype: str = "int32"


class InvalidValue(NamedTuple):
    value: str
    operation: str


_GROWS = "lax.scan(lambda c, x: (c + x, x), jnp.int32(0), v)"
_UNEQUAL = "lax.cond(True, lambda: 1.0, lambda: 0)"

# These begin where the patterns for shapes do, and go on further, so that they win in the index.
CARRY = Message(r"carry input and carry output must have equal types.*dtypes do not match", _GROWS)
BRANCHES = Message(r"branches must have equal output types.*dtypes do not match", _UNEQUAL)

FLOAT_INDEX = Message(
    r"Indexer must have integer or boolean type|must have an integer type|must be of integer type"
    r"|must be integers of the same type|Index type must be an integer"
    r"|Input type must be an integer|subdtype of <class 'numpy.integer'>",
    "v[v]",
    "jnp.take(v, v)",
    "jnp.take_along_axis(v, v, 0)",
    "lax.dynamic_slice(v, (1.0,), (1,))",
    "lax.switch(1.0, [int, int])",
    "linen.Embed(3, 2).init(key, v)",
    "optax.softmax_cross_entropy_with_integer_labels(m, v[:2])",
)
MIXED_INTEGERS = Message(
    r"must be integers of the same type, got: u?int\d+(, u?int\d+)*(?![\w,])",
    "lax.dynamic_slice(m, (np.int8(0), jnp.int32(0)), (1, 1))",
)
FLOAT_SIZE = Message(
    r"Shapes must be 1D sequences of concrete values of integer type, got [(\[][-\d, ]*\d\.\d",
    "jnp.zeros(3 / 1)",
    "m.reshape(2, 6 / 2)",
)
TWO_DTYPES = ParsedMessage(
    TwoDtypes,
    r"requires arguments to have the same dtypes, got (?P<first>\w+), (?P<second>\w+)"
    r"|arguments to (?P<are_loop_bounds>fori_loop) must have equal types, "
    r"got (?P<first>\w+) and (?P<second>\w+)",
    "lax.add(v, jnp.arange(3))",
    "lax.fori_loop(0, 2.0, lambda i, c: c, v)",
)
REFUSED_DTYPE = ParsedMessage(
    RefusedDtype,
    r"(?P<operation>\w+) does not accept dtype (?P<dtype>\w+)"
    r"|Unsupported dtype (?P<dtype>b?float16)"
    r"|must (?:have a floating|be a float(?: or complex)?) dtype, got (?P<dtype>\w+)"
    r"|(?P<wants_integers>only accepts integer) dtypes, got (?P<dtype>\w+)"
    r"|(?P<wants_condition>must be boolean) or integer type, got (?P<dtype>\w+)",
    "v & v",
    "jnp.linalg.inv(jnp.eye(2, dtype='bfloat16'))",
    "jax.random.bernoulli(key, 1)",
    "jax.random.normal(key, dtype=int)",
    "jax.random.randint(key, (), 0, 3, float)",
    "lax.select(v, v, v)",
)
TOO_LARGE = ParsedMessage(
    Overflow,
    r"Python int(?:eger)? (?P<number>-?\d+) "
    r"(?:too large to convert to|out of bounds for) (?P<dtype>u?int\d+)"
    r"|overflow was encountered while parsing.* with value (?P<number>-?\d+)",
    "jnp.array(2**40)",
    "jnp.array([-1], 'uint8')",
    "jnp.arange(3) * 2**40",
)
NEGATIVE_POWER = Message(r"Integers cannot be raised to negative powers", "jnp.arange(3) ** -1")
NO_PROMOTION = ParsedMessage(
    TwoDtypes,
    r"Input dtypes \('(?P<first>\w+)', '(?P<second>\w+)'"
    r".*no available implicit dtype promotion path",
    "v.astype('float8_e4m3fn') + v",
)

INVALID_VALUE = ParsedMessage(
    InvalidValue,
    r"invalid value \((?P<value>nan|inf)\) encountered in (?P<operation>\w+)",
    "with jax.debug_nans(True):\n    lax.log(-v)",
)

_DONATING = "f = jax.jit(lambda a, b: (a + 1, b + 1), donate_argnums={}); "
DELETED = Message(
    r"Array has been deleted|deleted or donated",
    _DONATING.format(0) + "f(v, m); print(v)",
    _DONATING.format(0) + "f(v, m); f(v, m)",
)
DONATED_TWICE = Message(r"donate the same buffer twice", _DONATING.format((0, 1)) + "f(v, v)")
DONATED_AND_USED = Message(
    r"buffer that was previously donated|donate a buffer which is also used",
    _DONATING.format(0) + "f(v, v)",
    _DONATING.format(1) + "f(v, v)",
)
