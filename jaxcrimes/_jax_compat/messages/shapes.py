"""What JAX and its libraries say when shapes do not fit."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, Shape, TreePath
from jaxcrimes._jax_compat.messages.axes import MissingAxis


class QuotedShape(NamedTuple):
    shape: Shape


class Reshape(NamedTuple):
    old: Shape
    new: Shape


class Count(NamedTuple):
    number: int = 0


class Parameter(NamedTuple):
    name: str
    layer: str


class MappedAxis(NamedTuple):
    axis: int
    dtype: str
    shape: Shape


class MappedSize(NamedTuple):
    size: int
    is_of_one_axis: bool = False


class TwoTypes(NamedTuple):
    """The first leaf that differs: as a carry goes in and comes out, or from two branches.

    `root` is the body's name for its carry, and `other` the number of a `switch`'s branch.
    """

    path: TreePath = TreePath()
    dtype: str = ""
    shape: Shape = ()
    other_dtype: str = ""
    other_shape: Shape = ()
    root: str = ""
    is_scan: bool = False
    other: int | None = None


def _type(prefix: str = "") -> str:
    return rf"~?(?P<{prefix}dtype>[\w<>]+)\[(?P<{prefix}shape>[\d,]*)\]"


_UNEQUAL_BATCHES = "jax.vmap(jnp.add)(v, m)"

QUOTED_SHAPE = ParsedMessage(
    QuotedShape,
    r"\((?P<shape>(-?\d+,( ?-?\d+,?)*)?)\)|\[(?P<shape>(-?\d+(, ?)?)*)\]",
    "v + m.T",
    "lax.cond(True, lambda: v, lambda: m)",
)
BROADCASTING = Message(r"[Ii]ncompatible shapes", "v + jnp.ones(4)", "m + jnp.ones(4)")
CONTRACTION = Message(r"contracting dimensions|Size of label", "jnp.ones((2, 4)) @ v")
TOTAL_SIZE = Message(
    r"[Cc]annot (reshape|concatenate) array|input arrays must have the same shape",
    "v.reshape(2, 2)",
)
RESHAPE = ParsedMessage(
    Reshape,
    r"reshape array of shape \((?P<old>[\d, ]*)\).*? into shape \(?(?P<new>[-\d, ]*)",
    "m.reshape(4)",
    "m.reshape(4, -1)",
)
REQUESTED_SHAPE = Message(
    "requested (shape|type)|with fewer dimensions", "m.at[0].set(m[:, 0])", "m.at[0].set(m)"
)
INDEX_OUT_OF_RANGE = Message("index out of range", "v.shape[1]")
RANK = ParsedMessage(
    Count, r"Too many indices", "v[0, 1]", details=[r"(?P<number>\d+) (regular|non-None|were)"]
)
MASK_SHAPE = Message("boolean index did not match", "m[v > 0]")
UNPACKING = Message("values to unpack", "a, b = v", "a, b = v.shape")
STORED_PARAMETER = ParsedMessage(
    Parameter,
    r'parameter "(?P<name>\w+)" in "/?(?P<layer>.*?)"',
    "linen.Dense(2).apply(linen.Dense(2).init(key, v), v[1:])",
)
WANTS_RANK = ParsedMessage(
    Count, r"needs to have rank (?P<number>\d+)", "eqx.nn.Conv1d(1, 1, 1, key=key)(v)"
)
WANTS_EQUAL_SHAPES = Message("mismatch|same shape|different shapes|==", "optax.l2_loss(v, m)")

CARRY = ParsedMessage(
    TwoTypes,
    r"carry input and carry output must have equal types",
    "lax.scan(lambda total, _: (total + v, None), 0.0, length=2)",
    "lax.fori_loop(0, 2, lambda i, c: c[1:], v)",
    details=[
        r"^(?P<is_scan>scan) ",
        rf"input carry( component)?( at path)? ?(?P<root>\w*)(?P<path>\S*) has type {_type()}\S* "
        rf"but the corresponding output carry component has type {_type('other_')}",
    ],
)
BRANCHES = ParsedMessage(
    TwoTypes,
    r"branches must have equal output types|true_fun and false_fun output",
    "lax.cond(True, lambda: v, lambda: 0.0)",
    "lax.switch(0, [lambda: [v], lambda: [m]])",
    details=[
        rf"output of (true_fun|branch ?0)( at path (?P<path>.+?))? has type {_type()}\S* but the "
        rf"corresponding output of (false_fun|branch ?(?P<other>\d+)) has type {_type('other_')}"
    ],
)
MAPPED_SIZES = Message(
    r"vmap got inconsistent sizes|different leading axis sizes", "jax.vmap(jnp.add)(v, jnp.ones(4))"
)
MAPPED_AXIS = ParsedMessage(
    MappedAxis, rf"size \d+[:,].*?axis (?P<axis>-?\d+) of .+? of type {_type()}", _UNEQUAL_BATCHES
)
MAPPED_SIZE = ParsedMessage(
    MappedSize, r" \* (?P<is_of_one_axis>one axis )?.*?had size (?P<size>\d+)", _UNEQUAL_BATCHES
)
MAPPED_RANK = ParsedMessage(
    MissingAxis,
    r"map its argument along axis (?P<axis>-?\d+), .* but is only (?P<rank>\d+)",
    "jax.vmap(jnp.sin)(v[0])",
)
SCAN_LENGTHS = ParsedMessage(
    Count,
    r"^scan got (values with different leading|`length` argument of (?P<number>\d+))",
    "lax.scan(lambda c, x: (c, x), 0, (v, m))",
    "lax.scan(lambda c, x: (c, x), 0, v, length=2)",
)


def shapes_in(text: str) -> list[Shape]:
    """The shapes that a message quotes, as in (3, 4) or float32[3,4]."""
    return [quoted.shape for quoted in QUOTED_SHAPE.read_all(text)]
