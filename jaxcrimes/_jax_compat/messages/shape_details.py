"""The sizes, paths and words that the shape tracker reads out of an error."""

from jaxcrimes._jax_compat.messages import Message

_TYPE = r"~?([\w<>]+)\[([\d,]*)\]"
_SHRINKS = "lax.scan(lambda c, x: (c[1:], x), v, v)"
_LOSES_A_KEY = "lax.scan(lambda c, x: ({'b': c['a']}, x), {'a': v}, v)"
_BECOMES_A_LIST = "lax.scan(lambda c, x: (([v],), x), ((v,),), v)"
_UNEQUAL_BRANCHES = "lax.cond(True, lambda: v, lambda: m)", "lax.switch(0, [lambda: v, lambda: m])"
_UNEQUAL_BATCHES = "jax.vmap(jnp.add)(v, m)"

QUOTED_SHAPE = Message(
    r"\(((?:-?\d+,(?: ?-?\d+,?)*)?)\)|\[((?:-?\d+(?:, ?)?)*)\]", "v + m.T", _SHRINKS
)
BROADCASTING = Message(r"(?i)broadcast", "v + m.T", "jnp.where(v > 0, m.T, 0)")
RESHAPE = Message(
    r"reshape array of shape \((?P<old>[\d, ]*)\).*? into shape \(?(?P<new>[-\d, ]*)",
    "m.reshape(4)",
    "m.reshape(4, -1)",
)
REQUESTED_SHAPE = Message(
    "requested (shape|type)|with fewer dimensions", "m.at[0].set(m[:, 0])", "m.at[0].set(m)"
)
AXIS_OUT_OF_BOUNDS = Message(
    r"axis (-?\d+) is out of bounds for array of dimension (\d+)", "v.sum(axis=1)"
)
INDEX_OUT_OF_RANGE = Message("index out of range", "v.shape[1]")
TOO_MANY_INDICES = Message(r"Too many indices.*?(\d+) (?:regular|non-None|were)", "v[0, 0]")
MASK_SHAPE = Message("boolean index did not match", "m[v > 0]")
UNPACKING = Message("values to unpack", "a, b = v", "a, b = v.shape")
STORED_PARAMETER = Message(
    r'parameter "(\w+)" in "(.*?)"', "linen.Dense(2).apply(linen.Dense(2).init(key, v), v[1:])"
)
WANTS_RANK = Message(r"needs to have rank (\d+)", "eqx.nn.Conv1d(1, 1, 1, key=key)(v)")
WANTS_EQUAL_SHAPES = Message("mismatch|same shape|different shapes|==", "optax.l2_loss(v, m)")
FURTHER_READING = Message(r" \(https?://\S+\)| For more details.*", "linen.Dense(2).apply({}, v)")
FRAMES_REMOVED = Message("JAX has removed its internal frames", "v @ m")

CARRY = Message(
    r"^(scan|while_loop) .*carry input and carry output must have",
    _SHRINKS,
    _LOSES_A_KEY,
    "lax.while_loop(lambda c: True, lambda c: c[1:], v)",
)
CARRY_LEAF = Message(
    rf"input carry(?: component)?(?: at path)? ?(\w*)(\S*) has type {_TYPE}\S* "
    rf"but the corresponding output carry component has type {_TYPE}",
    _SHRINKS,
)
CARRY_PART = Message(r"(input carry(?: component)?) (\S+) is", _BECOMES_A_LIST)
STRUCTURE_DIFFERENCE = Message(r"(?m)^[ *]*(.+?), so [^,\n]*(.*)", _LOSES_A_KEY, _BECOMES_A_LIST)
CLASS_NAME = Message(r"<class '(?:[\w.<>]+\.)?(\w+)'>", _BECOMES_A_LIST)
DICT_KEYS = Message("dict'?>? with pytree metadata", _LOSES_A_KEY)
BRANCHES = Message(r"^(cond|switch) branch(es| outputs) must have", *_UNEQUAL_BRANCHES)
BRANCH_LEAF = Message(
    rf"output of (\w+ ?\d*?)(?: at path (.+?))? has type {_TYPE}\S* "
    rf"but the corresponding output of (\w+ ?\d*) has type {_TYPE}",
    *_UNEQUAL_BRANCHES,
)
MAPPED_AXIS = Message(rf"size \d+[:,].*?axis (-?\d+) of .+? of type {_TYPE}", _UNEQUAL_BATCHES)
MAPPED_SIZE = Message(r"\n  \* (one axis )?.*?had size (\d+)", _UNEQUAL_BATCHES)
MAPPED_RANK = Message(
    r"map its argument along axis (-?\d+), .* but is only (\d+)", "jax.vmap(jnp.sin)(v[0])"
)
SCAN_LENGTHS = Message(
    r"^scan got (?:values with different leading|`length` argument of (\d+))",
    "lax.scan(lambda c, x: (c, x), 0, (v, m))",
    "lax.scan(lambda c, x: (c, x), 0, v, length=2)",
)
NOT_A_SCALAR_OUTPUT = Message(
    r"scalar-output functions. Output (?:had shape: (?P<shape>\(.*?\))|was (?P<tuple>\()?)",
    "jax.grad(jnp.sin)(v)",
    "jax.grad(lambda x: (x, x))(v)",
)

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
