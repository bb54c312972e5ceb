"""What JAX says when `in_axes`, `out_axes` or the name of an axis do not fit."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, TreePath


class Name(NamedTuple):
    name: str


class BatchedResult(NamedTuple):
    path: TreePath = TreePath()


class MissingAxis(NamedTuple):
    axis: int
    rank: int


COUNT = Message(
    r"in_axes must be an int, None, or a tuple of entries.*len\(in_axes\)",
    "jax.vmap(jnp.add, (0,))(v, v)",
)
INVALID = ParsedMessage(
    Name,
    r"(?P<name>(in|out)_axes) must be an int, None, or (\(nested\)|a tuple[^=]*but got [^l])",
    "jax.vmap(jnp.add, {'x': 0})",
    "jax.vmap(jnp.add, 0, 'rows')",
)
IN_STRUCTURE = Message(
    r"in_axes specification must be a tree prefix|pytree structure error[^.]*pmap in_axes",
    "jax.vmap(lambda d: d, ({'a': 0},))({'b': v})",
)
OUT_STRUCTURE = Message(
    r"out_axes specification must be a tree prefix|pytree structure error[^.]*pmap out_axes",
    "jax.vmap(jnp.sin, 0, (0, 0))(v)",
)
NO_SUCH_AXIS = Message(r"was requested to map its argument along axis", "jax.vmap(jnp.add)(v, 1.0)")
NOTHING_MAPPED = Message(
    r"at least one non-None value in in_axes|must be passed at least one argument containing",
    "jax.vmap(jnp.sin, None)(v)",
)
BATCHED_OUTPUT = ParsedMessage(
    BatchedResult,
    r"got axis spec None but output was batched|has mapped output but out_axes is None",
    "jax.vmap(jnp.sin, 0, None)(v)",
    "jax.vmap(lambda x: (x, x), 0, (0, None))(v)",
    details=[r"at vmap out_axes(?P<path>\S*), got"],
)
OUTPUT_AXIS = ParsedMessage(
    MissingAxis,
    r"axis (?P<axis>-?\d+) is out of bounds for array of dimension (?P<rank>\d+)",
    "jax.vmap(jnp.sin, 0, 1)(v)",
)
KEYWORDS = Message(
    r"keyword arguments cannot be used with functions wrapped with `filter_[vp]map`",
    "eqx.filter_vmap(jnp.add)(v, y=v)",
)
UNBOUND = ParsedMessage(
    Name,
    r"unbound axis name: (?P<name>.+?)(\. To fix|$)",
    "jax.vmap(lambda x: lax.pmean(x, 'batch'))(v)",
    "lax.all_gather(v, 'batch')",
)
COLLECTIVE_OUTSIDE = Message(
    r"Evaluation rule for 'ppermute' not implemented", "lax.ppermute(v, 'ring', [(0, 0)])"
)
