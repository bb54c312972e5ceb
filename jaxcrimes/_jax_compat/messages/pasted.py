"""Messages that only the error index needs: a pasted traceback has no values to judge by."""

from jaxcrimes._jax_compat.messages import Message

SIZE_FROM_DATA = Message(
    r"size argument of jnp|arose for the first argument of jnp\.unique|\bsize`? argument"
    r"|total_repeat_length|jnp\.bincount|arose in (set(diff|xor)|intersect|union)1d",
    "jax.jit(jnp.nonzero)(v)",
    "jax.jit(jnp.unique)(v)",
    "jax.jit(jnp.bincount)(jnp.arange(3))",
    "jax.jit(jnp.repeat)(v, jnp.arange(3))",
)
STATIC_ARGUMENT = Message(
    r"(It|error) arose in|must be (known )?static|argument (of|to) j|in jax\.\S+ argument",
    "jax.jit(jnp.arange)(3)",
    "jax.jit(jnp.sum)(m, 0)",
    "jax.jit(jax.nn.one_hot)(v, 3)",
    "jax.jit(jnp.linspace)(0, 1, 3)",
)
FLOAT_AS_INTEGER = Message(
    r"float\d*' object cannot be interpreted as an integer", "v[: 4 / 2]", "jnp.argmax(v, 0.0)"
)
UPDATE_SHAPE = Message(
    r"Incompatible types for broadcasting|Cannot broadcast to shape with fewer dimensions",
    "m.at[0].set(m[:, 0])",
    "m.at[0].set(m)",
)
PARAMETER_SHAPE = Message(
    r"expected to generate shape", "linen.Dense(2).apply(linen.Dense(2).init(key, v), v[1:])"
)
PREDICATE = Message(
    r"Pred must be a scalar|Branch index must be scalar|cond_fun must return a boolean scalar",
    "lax.cond(v > 0, int, int)",
    "lax.switch(jnp.arange(2), [int, int])",
    "lax.while_loop(lambda c: c > 0, jnp.sin, v)",
)
SCAN_LENGTH = Message(
    r"`length` argument to", "jax.jit(lambda n: lax.scan(lambda c, _: (c, c), 0, length=n))(3)"
)
FROZEN_MODULE = Message(
    r"instance is frozen outside of setup",
    "class Net(linen.Module):\n  def __call__(self): self.calls = 1\nNet().init(key)",
)
OTHER_TRACE = Message(
    r"from a different trace level",
    "scale = nnx.Param(v); jax.jit(lambda x: scale.__setitem__(..., x))(v)",
)

# Python says this of any function with such a parameter, so only the libraries' own count.
KEY_LEFT_OUT = Message(
    r"^(normal|uniform|randint|bernoulli|categorical|choice|permutation|split|fold_in|bits|gumbel"
    r"|truncated_normal|exponential|laplace|gamma|beta|poisson|rademacher)\(\) missing \d required "
    r"positional arguments?: 'key'|__init__\(\) missing 1 required keyword-only argument: 'key'",
    "jax.random.normal()",
    "eqx.nn.Linear(1, 1)",
)
# With an "inhomogeneous shape" it is about a ragged list.
TRACER_IN_NUMPY_ARRAY = Message(
    r"setting an array element with a sequence(?!.*inhomogeneous)",
    "jax.jit(lambda x: np.zeros(3).__setitem__(0, x))(1.0)",
)
