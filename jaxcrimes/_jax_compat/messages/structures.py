"""What JAX says when pytrees differ, or a class does not flatten."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage


class Branches(NamedTuple):
    """For a `switch`, the number of the branch that differs from the first."""

    other: int | None = None


class BadCall(NamedTuple):
    """The function's name, which is `lambda` for one that has none."""

    function: str
    unknown_keyword: str = ""
    missing: str = ""


_REGISTER = (
    "class Box:\n"
    "    pass\n"
    "jax.tree_util.register_pytree_node(Box, lambda box: {}, lambda *parts: Box())\n"
)

CARRY = Message(
    r"carry input and carry output must have the same pytree structure",
    "lax.scan(lambda c, x: ((c, c), x), 0.0, v)",
    "lax.while_loop(lambda c: True, lambda c: [c], 1)",
)
NO_PAIR = Message(r"scan body output must be a pair", "lax.scan(lambda c, x: c, 0.0, v)")
BRANCHES = ParsedMessage(
    Branches,
    r"branch outputs must have the same pytree structure",
    "lax.cond(True, lambda: v, lambda: None)",
    "lax.switch(0, [lambda: v, lambda: (v, v)])",
    details=[r"^switch .*?branch ?(?P<other>[1-9]\d*) "],
)
TREES = Message(
    r"pytree structure error|Dict key mismatch|(List|Tuple|Named tuple) arity mismatch"
    r"|Custom node type mismatch|Mismatch custom (node|dataclass)"
    r"|Expected (dict|list|tuple|None), got",
    "jax.tree.map(jnp.add, {'a': v}, {'b': v})",
    "jax.tree.structure({'a': 1}).flatten_up_to({'b': 1})",
    "jax.tree.structure([1]).flatten_up_to((1,))",
)
TANGENTS = Message(
    r"must have the same tree structure; primals|unexpected tree structure",
    "jax.jvp(jnp.add, (v, v), (v,))",
    "jax.vjp(jnp.sin, v)[1]((v,))",
)
LEAF_COUNT = Message(
    r"Too (few|many) leaves for PyTreeDef", "jax.tree.unflatten(jax.tree.structure([1, 2]), [1])"
)
UNSORTED_KEYS = Message(r"sorting pytree dictionary keys", "jax.tree.leaves({1: v, 'a': v})")
FLATTEN_RESULT = Message(
    r"to_iterable(_with_keys)? function for a custom PyTree node",
    _REGISTER.format("(v,)") + "jax.tree.leaves(Box())",
)
STATIC_DATA = Message(
    r"checking equality of metadata fields",
    _REGISTER.format("((), v + 1)") + "f = jax.jit(lambda box: 0); f(Box()); f(Box())",
)
FIELDS = Message(
    r"data_fields and meta_fields (must include|are required)",
    "jax.tree_util.register_dataclass(__import__('dataclasses').make_dataclass('A', 'a'), [], [])",
)
UNPACKING = Message(
    r"values to unpack|cannot unpack non-iterable|iteration over a 0-d array",
    "a, b = v",
    "a, b = None",
    "a, b = v[0]",
)
SIGNATURE = ParsedMessage(
    BadCall,
    r"(?P<function>\w+)>?\(\) (takes|missing \d+ required|got an unexpected|got multiple)",
    "(lambda: 0)(1)",
    "(lambda a: 0)()",
    "(lambda: 0)(a=1)",
    details=[
        r"unexpected keyword argument '(?P<unknown_keyword>\w+)'",
        r"required \S+ arguments?: '(?P<missing>\w+)'",
    ],
)
