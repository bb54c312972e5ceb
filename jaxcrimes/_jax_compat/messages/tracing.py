"""What JAX, NumPy and Python say when a tracer is asked for a value, or an array is written to."""

from jaxcrimes._jax_compat.messages import Message

NAMES_TRACER = Message(r"Tracer|Traced<", "jax.jit(lambda n: {0: 1}[n])(0)")
FILTERED_FRAMES = Message(r"removed its internal frames", "jax.jit(lambda: 1 / 0)()")

# These have classes of their own. Their text is for recognising a pasted message.
CONCRETE_VALUE = Message(
    r"Abstract tracer value encountered|problem arose with the", "jax.jit(lambda x: float(x))(1.0)"
)
BOOLEAN_CONVERSION = Message(r"boolean conversion of traced", "jax.jit(lambda x: x or 1)(1.0)")
INDEX_CONVERSION = Message(r"__index__\(?\)? method was called", "jax.jit(lambda n: range(n))(3)")
ARRAY_CONVERSION = Message(
    r"__array__\(?\)? was called|ndarray conversion method", "jax.jit(lambda x: np.sin(x))(v)"
)
BOOLEAN_INDEX = Message(r"boolean indices must be concrete", "jax.jit(lambda x: x[x > 0])(v)")
LEAK = Message(
    r"unexpected tracer|[Ll]eaked (trace|intermediate)|had a side effect",
    "log = []; jax.jit(lambda x: log.append(2 * x))(v); log[0] + 1",
)
CONSUMED_KEY = Message(
    r"[Pp]reviously.consumed key|already consumed",
    "with jax.debug_key_reuse(True):\n    jax.random.normal(key); jax.random.normal(key)",
)
SYMBOLIC_SIZE = Message(
    r"dimension comparison .* is inconclusive", 'jax.export.symbolic_shape("n")[0] > 2'
)
FROZEN_FIELD = Message(
    r"[Cc]annot assign to field",
    "eqx.nn.Linear(1, 1, key=key).bias = v",
)

STATIC_TRACER = Message(
    r"Non-hashable static arguments.*Tracer",
    "jax.jit(lambda n: jax.jit(jnp.zeros, static_argnums=0)(n))(3)",
)
TRACED_SIZE = Message(
    r"(Shapes must|not hashable|sequence of integers).*Trace[rd]",
    "jax.jit(lambda n: jnp.zeros(n))(3)",
    "jax.jit(lambda n: np.zeros(n))(3)",
)
TRACED_SLICE = Message(r"[Ss]lice \w+ must.*Trace[rd]", "jax.jit(lambda n: v[:n])(2)")
REPEATED_SEQUENCE = Message(
    r"for \*=?: ('(list|tuple|str)' and '\w*Tracer|'\w*Tracer' and '(list|tuple|str)')"
    r"|multiply sequence by .*Tracer",
    "jax.jit(lambda n: [0] * n)(2)",
    "jax.jit(lambda n: n * [0])(2)",
)
HASHED_TRACER = Message(r"unhashable type: '[\w.]*Tracer", "jax.jit(lambda n: {0: 1.5}[n])(0)")
FORMATTED_TRACER = Message(
    r"unsupported format string passed to \w*Tracer|format: .*not \w*Tracer",
    "jax.jit(lambda x: f'{x:.2f}')(1.0)",
)
NO_INTEGER = Message(
    r"Tracer' object cannot be interpreted as an integer|indices must be .*not \w*Tracer"
    r"|slice indices must be integers|Object of type \w*Tracer is not JSON"
    r"|Only integer scalar arrays can be converted",
    "jax.jit(lambda x: range(x))(1.0)",
)
NO_SCALAR = Message(r"Only scalar arrays can be converted", "float(v)")
AMBIGUOUS_TRUTH = Message(r"truth value of an (empty )?array", "bool(v > 0)")
TRACER_IN_NUMPY_ARRAY = Message(
    r"setting an array element with a sequence",
    "jax.jit(lambda x: np.zeros(3).__setitem__(0, x))(1.0)",
)
SCAN_LENGTH = Message(
    r"`length` argument", "jax.jit(lambda n: lax.scan(lambda c, _: (c, c), 0, length=n))(3)"
)

IMMUTABLE = Message(
    r"JAX arrays are immutable and do not|_IndexUpdateHelper' object does not support item",
    "v[0] = 1.0",
    "v.at[0] = 1.0",
)
IN_PLACE = Message(r"immutable.*inplace=False", "jnp.put(v, 0, 1.0)", "jnp.fill_diagonal(m, 0)")
OUT_ARGUMENT = Message(r"\bout'? argument", "jnp.add(v, v, out=v)", "jnp.sum(v, out=v)")
NUMPY_WANTS_ITS_OWN = Message(
    r"must be (an? )?(numpy\.nd)?array|arr\.flat|must be of ArrayType",
    "np.add.at(v, 0, 1)",
    "np.fill_diagonal(m, 0)",
    "np.add(v, v, out=v)",
)
READ_ONLY = Message(r"is read-only", "np.asarray(v)[0] = 2")
