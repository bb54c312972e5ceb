"""What JAX says when it refuses a derivative, or a custom rule for one."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, Shape, TreePath


class ArrayOutput(NamedTuple):
    shape: Shape = ()


class OtherOutput(NamedTuple):
    is_none: bool = False
    is_tuple: bool = False
    is_list: bool = False
    is_dict: bool = False


class Dtype(NamedTuple):
    name: str = "another type"


class JvpArguments(NamedTuple):
    lack_tuples: bool = False


class WrongType(NamedTuple):
    """A tangent or a gradient. For a gradient, `at` and `path` tell of which argument."""

    got: str
    wanted: str
    at: int | None = None
    path: TreePath = TreePath()


class Name(NamedTuple):
    name: str


_DTYPE = r"but got (?P<name>\S+?)\.( |$)"

NOT_A_SCALAR = ParsedMessage(
    ArrayOutput,
    r"Gradient only defined for scalar-output functions. Output had shape",
    "jax.grad(jnp.sin)(v)",
    details=[r"Output had shape: (?P<shape>\(.*?\))"],
)
NOT_AN_ARRAY = ParsedMessage(
    OtherOutput,
    r"Gradient only defined for scalar-output functions. Output was",
    "jax.grad(lambda x: (x, x))(1.0)",
    "jax.grad(lambda x: [x])(1.0)",
    "jax.grad(lambda x: {1: x})(1.0)",
    "jax.grad(lambda x: None)(1.0)",
    details=[r"Output was ((?P<is_none>None)|(?P<is_tuple>\()|(?P<is_list>\[)|(?P<is_dict>\{))"],
)
NO_AUX = Message(
    r"function with aux output to return a two-element", "jax.grad(jnp.sum, has_aux=True)(v)"
)
INPUT_TYPE = ParsedMessage(
    Dtype,
    r"requires real-( or complex-)?valued inputs|holomorphic=True requires inputs",
    "jax.grad(jnp.sin)(1)",
    "jax.jacfwd(jnp.sin)(1)",
    "jax.grad(jnp.sin, holomorphic=True)(1.0)",
    details=[_DTYPE],
)
OUTPUT_TYPE = ParsedMessage(
    Dtype,
    r"requires real-valued outputs|holomorphic=True requires outputs",
    "jax.grad(lambda x: x.argmax())(v)",
    details=[_DTYPE],
)
ARGNUMS = Message(
    r"differentiating with respect to argnums|must have their first argument passed by position",
    "jax.grad(lambda x: x)(x=1.0)",
    "eqx.filter_grad(lambda x: x)(x=1.0)",
)
NOT_A_FUNCTION = Message(r"Expected a callable value", "jax.grad(jnp.sum(v))")
POSITION = Message(r"Positional argument indices", "jax.jacfwd(jnp.sin, argnums=1)(v)")
JVP_ARGUMENTS = ParsedMessage(
    JvpArguments,
    r"arguments to jax.jvp ((?P<lack_tuples>must be tuples)|do not match; dtypes)",
    "jax.jvp(jnp.sin, v, v)",
    "jax.jvp(jnp.sin, (1.0,), (1,))",
)
WHILE_LOOP = Message(
    r"Reverse-mode differentiation does not work",
    "jax.grad(lambda x: lax.while_loop(lambda x: x > 1, lambda x: x / 2, x))(4.0)",
)
NO_RULE = Message(
    r"Differentiation rule for '\w+' not implemented|[Dd]erivatives of non-symmetric eigenvectors",
    "jax.grad(lambda x: lax.linalg.schur(x)[0].sum())(jnp.eye(2))",
)

_VJP = "f = jax.custom_vjp(lambda x, y: x * y{}); f.defvjp(lambda x, y: {}, lambda r, g: {}); "
_JVP = "f = jax.custom_jvp(lambda x, y: x * y); f.defjvp(lambda p, t: {}); "
_GRAD = "jax.grad(f)(1.0, 2.0)"
_SOUND = _VJP.format("", "(x, y)", "(g, g)")

FORWARD_RESULT = Message(r"Custom VJP fwd rule", _VJP.format("", "x * y", "(g, g)") + _GRAD)
BACKWARD_STRUCTURE = Message(
    r"Custom VJP bwd rule.* must produce an output with the same container",
    _VJP.format("", "(x, y)", "g") + _GRAD,
)
BACKWARD_TYPE = Message(
    r"Custom VJP bwd rule.* must produce an output with the same (type|shape)",
    _VJP.format("", "(x, y)", "(v, g)") + _GRAD,
)
COTANGENT = ParsedMessage(
    WrongType,
    r"at output\[(?P<at>\d+)\](?P<path>\S*) the bwd rule produced an output of \S+ (?P<got>\S+) "
    r"corresponding to an input of \S+ (?P<wanted>\w+\[[\d,]*\])",
    _VJP.format("", "(x, y)", "(v, g)") + _GRAD,
    _VJP.format("", "(x[0], y)", "([v], g)").replace("x * y", "x[0]") + "jax.grad(f)([1.0], 2.0)",
)
JVP_RESULT = Message(
    r"Custom JVP rule.* must produce",
    _JVP.format("t[0]") + _GRAD,
    _JVP.format("(p[0], t)") + _GRAD,
    _JVP.format("(p[0], v * t[0])") + _GRAD,
)
TANGENT = ParsedMessage(
    WrongType,
    r"Expected (?P<wanted>\S+) .*but got (?P<got>\w+\[[\d,]*\])",
    _JVP.format("(p[0], v * t[0])") + _GRAD,
)
CUSTOM_FUNCTION = ParsedMessage(
    Name,
    r"rule \S+ for function (?P<name>\S+)"
    r"|(?:custom_[vj]+p function|-decorated function|rule attached to) (?P<name>\S+)",
    _JVP.format("t[0]") + _GRAD,
    "f = jax.custom_vjp(jnp.add); " + _GRAD,
)
NOT_LINEAR = Message(
    r"Transpose rule \(for reverse-mode differentiation\) for '\w+' not implemented",
    _JVP.format("(p[0], jnp.sin(t[0]))") + _GRAD,
)
FORWARD_MODE = Message(
    r"forward-mode autodiff \(jvp\) to a custom_vjp", _SOUND + "jax.jacfwd(f)(1.0, 2.0)"
)
UNDEFINED = ParsedMessage(
    Name,
    r"No (VJP|JVP) defined for custom_(?P<name>vjp|jvp)",
    "f = jax.custom_vjp(jnp.add); " + _GRAD,
)
TRACED_NONDIFF = Message(
    r"Tracer object passed as an argument to a custom_vjp function",
    _VJP.format(", nondiff_argnums=(1,)", "(x, y)", "(g,)") + "jax.jit(f)(1.0, 2.0)",
)
KEYWORD_ONLY = Message(
    r"custom_[vj]+p-decorated function \S+ could not be resolved",
    "f = jax.custom_jvp(lambda x, *, k=1: x); f.defjvp(lambda p, t: (p[0], t[0])); f(1.0, k=2)",
)
