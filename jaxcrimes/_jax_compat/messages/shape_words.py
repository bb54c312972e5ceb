"""The words by which a shape error that no rule knows is told from other errors, and quoted."""

import re

from jaxcrimes._jax_compat.messages import Message

_LOSES_A_KEY = "lax.scan(lambda c, x: ({'b': c['a']}, x), {'a': v}, v)"
_BECOMES_A_LIST = "lax.scan(lambda c, x: (([v],), x), ((v,),), v)"

_FURTHER_READING = Message(r" \(https?://\S+\)| For more details.*", "linen.Dense(2).apply({}, v)")
_CARRY_PART = Message(r"(input carry(?: component)?) (\S+) is", _BECOMES_A_LIST)
_DIFFERENCE = Message(r"(?m)^[ *]*(.+?), so [^,\n]*(.*)", _LOSES_A_KEY, _BECOMES_A_LIST)
_CLASS_NAME = Message(r"<class '(?:[\w.<>]+\.)?(\w+)'>", _BECOMES_A_LIST)
_DICT_KEYS = Message("dict'?>? with pytree metadata", _LOSES_A_KEY)

BROADCAST = Message(r"(?i)broadcast", "v + m.T", "jnp.where(v > 0, m.T, 0)")
CHEX_ASSERTION = Message(r"\[Chex\] Assertion \w+ failed", "chex.assert_type(v, int)")
CHEX_SHAPE_ASSERTION = Message(
    r"Assertion \w*(shape|rank|size|ndim|dimension|broadcastable)", "chex.assert_rank(v, 2)"
)
NEEDS_ONE_NUMBER = Message("scalar arrays can be converted|array of size 1", "float(v)", "v.item()")
NEEDS_SCALAR = Message(
    r"must be (a )?scalar|boolean scalar",
    "lax.cond(v > 0, int, int)",
    "lax.while_loop(lambda c: c > 0, jnp.sin, v)",
)
SHOWS_TRACER = Message(r"Traced<|Tracer[<(]", "jax.jit(jnp.zeros)(1)")
# The words by which an error that no rule knows is taken for a shape error.
ABOUT_SHAPES = (
    CHEX_SHAPE_ASSERTION,
    NEEDS_ONE_NUMBER,
    NEEDS_SCALAR,
    Message(
        r"(?i)\b(\w+_)?(shapes?|reshape|dimension(s|al)?|n?dims?|ranks?|broadcast\w*|ax[ie]s|sizes?)\b",
        "lax.add(v, m)",
        "jnp.squeeze(m, 0)",
        "lax.conv(m, m[None], (1,), 'SAME')",
    ),
    Message(r"(?i)\b((\d|one|two)-?D|unsized)\b", "list(v[0])", "len(v[0])"),
    Message(r"(?i)\b(square|matrix|matrices)\b", "jnp.linalg.matrix_power(m, 2)"),
    Message(
        r"\b(\w+_(indices|width)|permutation|same length)\b",
        "jax.eval_shape(lambda x: lax.slice(x, (0,), (1,)), m)",
        "lax.transpose(m, (0,))",
    ),
    Message(r"equal division", "jnp.split(v, 2)"),
    Message(r"(?i)\bsubscripts?\b|too many indices", "jnp.einsum('i->i', m)", "v[0, 0]"),
    Message(r"single key", "jax.random.normal(jax.random.split(key))"),
    Message(r"scalar index", "[1, 2][jnp.arange(2)]"),
    Message(
        r"number of \w+ heads",
        "jax.nn.dot_product_attention(jnp.ones((1, 3, 3)), m[None], m[None])",
    ),
    Message(r"output must be a pair", "lax.scan(lambda c, x: c, 0, v)"),
    Message(r"Incompatible types for", "m.at[0].set(m[:, 0])"),
)
# These mention shapes or axes in passing: tracing crimes, and calls with the wrong kind of thing.
NOT_ABOUT_SHAPES = (
    Message(r"(?i)concrete|statically", "jax.jit(jnp.zeros)(1)"),
    Message(r"must (be|have) static|static (start|arg)", "jax.jit(lambda i: v[:i])(1)"),
    Message(r"hashable", "jax.jit(jnp.zeros, static_argnums=0)([1])"),
    Message(r"immutable", "v[0] = 1"),
    Message(r"Error interpreting argument|not a valid JAX (array )?type", "jax.jit(id)('a')"),
    Message(r"requires ndarray or scalar", "jnp.sum([1])"),
    Message(
        r"(unexpected keyword|positional|keyword-only|multiple values for) argument",
        "v.sum(dim=0)",
        "jnp.reshape(v)",
    ),
    Message(r"(in|out)_axes (must|specification)", "jax.vmap(jnp.add, (0,))(v, v)"),
    Message(r"at least one non-None", "jax.vmap(jnp.sin, None)(v)"),
    Message(r"must have integer or boolean type", "v[v]"),
    Message(r"unsupported operand|not supported between", "v + 'a'", "v < 'a'"),
    Message(r"cannot be interpreted as an integer", "jnp.squeeze(v, [0.5])"),
    Message(r"object is not (iterable|callable|subscriptable)", "v.shape()", "v.size[0]"),
    Message(r"non-tuple sequence", "v[[0, 1]]"),
    Message(r"truth value", "bool(v)"),
    Message(r"unbound axis", "lax.axis_index('rows')"),
    Message(r"Cannot interpret", "jnp.zeros(2, 3)"),
    Message(r"same dtypes|does not accept dtype", "lax.add(v, 1)", "lax.sin(1)"),
    Message(r"with no leading axis", "lax.scan(lambda c, x: (c, x), 0, 1)"),
)


def complaint(text: str) -> str:
    """A message's first paragraph on one line, without its links."""
    words = " ".join(text.partition("\n\n")[0].split())
    return re.sub(_FURTHER_READING.pattern, "", words).rstrip(".")


def structure_difference(text: str, keep_names: bool = True) -> str:
    """JAX's description of the first place where two pytrees differ, as part of a sentence."""
    found = re.search(_DIFFERENCE.pattern, text)
    words = re.sub(_CLASS_NAME.pattern, r"\1", found[1] + found[2] if found else text)
    words = re.sub(_DICT_KEYS.pattern, "dict with keys", words)
    words = re.sub(_CARRY_PART.pattern, r"\1 `\2` is" if keep_names else r"\1 is", words)
    return words[:1].lower() + words[1:].rstrip(".;")
