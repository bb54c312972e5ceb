"""What JAX says of an argument that cannot be static, or that is no array."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, TreePath


class Refused(NamedTuple):
    """The class of a value, without its module."""

    kind: str


class Parameter(NamedTuple):
    name: str
    path: TreePath = TreePath()


class BadResult(NamedTuple):
    """Where the function is defined, and which part of its result is no array."""

    file: str = ""
    line: int = 0
    path: TreePath = TreePath()


UNHASHABLE = Message(
    r"Non-hashable static arguments",
    "jax.jit(lambda x, sizes: x, static_argnums=1)(v, [1])",
    "eqx.filter_jit(lambda names: 0)({'a'})",
)
UNHASHABLE_TYPE = ParsedMessage(
    Refused, r"unhashable type: '(?:[\w.]*\.)?(?P<kind>\w+)'", "hash([])", "hash(v)"
)
INCOMPARABLE = Message(
    r"static arguments should be comparable",
    "class Table:\n"
    "    __hash__ = lambda self: 0\n"
    "    __eq__ = lambda self, other: v == v\n"
    "f = jax.jit(lambda table: 0, static_argnums=0); f(Table()); f(Table())",
)
UNKNOWN_NAME = Message(
    r"invalid argnames .* in static_argnames", "jax.jit(lambda x: x, static_argnames='n')"
)
UNKNOWN_POSITION = Message(
    r"has static_(broadcasted_)?argnums=|`static_argnums` argument to",
    "jax.jit(lambda x: x, static_argnums=1)",
    "jax.checkpoint(lambda x: x, static_argnums=1)(v)",
)

NOT_AN_ARRAY = Message(
    r"Error interpreting argument to",
    "jax.jit(lambda x, mode: x)(v, 'train')",
    "lax.add(v, [1.0])",
)
INVALID_TYPE = Message(
    r"Argument '.*' of type .* is not a valid JAX type",
    "lax.scan(lambda c, x: (c, x), 'start', v)",
    "jax.grad(lambda x: 1.0)('a')",
    "jax.vmap(lambda x, mode: x)(v, 'train')",
)
INVALID_DTYPE = Message(
    r"[Dd]type \S+ is not a valid JAX array type|None is not a valid value for jnp",
    "jnp.array(['cat', 'dog'])",
    "jnp.array([None])",
)
INVALID_RESULT = ParsedMessage(
    BadResult,
    r"returned a value of type .*not a valid JAX type|Output from batched function",
    "jax.jit(lambda: {'a': 'done'})()",
    "jax.vmap(lambda x: 'done')(v)",
    details=[
        r"function .*? at (?P<file>.+?):(?P<line>\d+) traced ",
        r"component (?:result)?(?P<path>.*), which",
    ],
)
NEEDS_ARRAY = Message(r"requires ndarray or scalar arguments", "jnp.sum([1, 2])", "jnp.sin(None)")
LIST_AS_INDEX = Message(r"non-tuple sequence for multidimensional indexing", "v[[0, 1]]")
STRING_AS_INDEX = Message(r"does not support string indexing", "v['a']")
NO_LEADING_AXIS = Message(r"value with no leading axis", "lax.scan(lambda c, x: (c, x), 0, [1, 2])")
ARRAY_OPERAND = Message(
    r"unsupported operand type\(s\) for \S+ ('[\w.]*(ArrayImpl|Tracer)' and '(list|tuple|dict|None)"
    r"|'(list|tuple|dict|NoneType)' and '[\w.]*(ArrayImpl|Tracer))",
    "v + [1, 2, 3]",
    "{'a': v} - v",
)
OPERANDS = Message(
    r"unsupported operand type|multiply sequence by non-int", "0.1 * {'a': v}", "0.1 * [v]"
)
REFUSED_CLASS = ParsedMessage(
    Refused, r"<class '(?:[\w.<>]*\.)?(?P<kind>\w+)'>", "jnp.sum([1])", "jax.jit(id)('a')"
)
REFUSED_PATH = ParsedMessage(
    Parameter, r"at path (?P<name>\w+)(?P<path>\S*?)\. This", "jax.jit(lambda x: x)({'a': 'b'})"
)
