"""What JAX says when it refuses a derivative, or a custom rule for one."""

from jaxcrimes._jax_compat.messages import Message

NOT_A_SCALAR = Message(
    r"Gradient only defined for scalar-output functions. Output had shape", "jax.grad(jnp.sin)(v)"
)
NOT_AN_ARRAY = Message(
    r"Gradient only defined for scalar-output functions. Output was",
    "jax.grad(lambda x: (x, x))(1.0)",
)
OUTPUT = Message(
    r"Output (?:had shape: (?P<shape>\(.*?\))|was (?P<start>None|.))", "jax.grad(jnp.sin)(v)"
)
NO_AUX = Message(
    r"function with aux output to return a two-element", "jax.grad(jnp.sum, has_aux=True)(v)"
)
INPUT_TYPE = Message(
    r"requires real-( or complex-)?valued inputs|holomorphic=True requires inputs",
    "jax.grad(jnp.sin)(1)",
    "jax.jacfwd(jnp.sin)(1)",
    "jax.grad(jnp.sin, holomorphic=True)(1.0)",
)
OUTPUT_TYPE = Message(
    r"requires real-valued outputs|holomorphic=True requires outputs",
    "jax.grad(lambda x: x.argmax())(v)",
)
REFUSED_DTYPE = Message(r"but got (\S+?)\.( |$)", "jax.grad(jnp.sin)(1)")
ARGNUMS = Message(
    r"differentiating with respect to argnums|must have their first argument passed by position",
    "jax.grad(lambda x: x)(x=1.0)",
    "eqx.filter_grad(lambda x: x)(x=1.0)",
)
POSITION = Message(r"Positional argument indices", "jax.jacfwd(jnp.sin, argnums=1)(v)")
JVP_ARGUMENTS = Message(
    r"arguments to jax.jvp (must be tuples|do not match; dtypes)",
    "jax.jvp(jnp.sin, v, v)",
    "jax.jvp(jnp.sin, (1.0,), (1,))",
)
WHILE_LOOP = Message(
    r"Reverse-mode differentiation does not work",
    "jax.grad(lambda x: lax.while_loop(lambda x: x > 1, lambda x: x / 2, x))(4.0)",
)
NO_RULE = Message(
    r"callbacks do not support JVP|Differentiation rule for '\w+' not implemented"
    r"|[Dd]erivatives of non-symmetric eigenvectors",
    "jax.grad(lambda x: jax.pure_callback(np.sin, x, x))(v[0])",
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
COTANGENT = Message(
    r"at output\[(?P<at>\d+)\](?P<path>\S*) the bwd rule produced an output of \S+ (?P<got>\S+) "
    r"corresponding to an input of \S+ (?P<wanted>\w+\[[\d,]*\])",
    _VJP.format("", "(x, y)", "(v, g)") + _GRAD,
)
JVP_RESULT = Message(
    r"Custom JVP rule.* must produce",
    _JVP.format("t[0]") + _GRAD,
    _JVP.format("(p[0], t)") + _GRAD,
    _JVP.format("(p[0], v * t[0])") + _GRAD,
)
TANGENT = Message(
    r"Expected (?P<wanted>\S+) .*but got (?P<got>\w+\[[\d,]*\])",
    _JVP.format("(p[0], v * t[0])") + _GRAD,
)
RULE_NAMES = Message(
    r"rule (?P<rule>\S+) for function (?P<function>\S+)"
    r"|(?:custom_[vj]+p function|-decorated function|rule attached to) (?P<primal>\S+)",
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
UNDEFINED = Message(r"No (VJP|JVP) defined for custom_", "f = jax.custom_vjp(jnp.add); " + _GRAD)
TRACED_NONDIFF = Message(
    r"Tracer object passed as an argument to a custom_vjp function",
    _VJP.format(", nondiff_argnums=(1,)", "(x, y)", "(g,)") + "jax.jit(f)(1.0, 2.0)",
)
KEYWORD_ONLY = Message(
    r"custom_[vj]+p-decorated function \S+ could not be resolved",
    "f = jax.custom_jvp(lambda x, *, k=1: x); f.defjvp(lambda p, t: (p[0], t[0])); f(1.0, k=2)",
)
