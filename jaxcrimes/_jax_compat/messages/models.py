"""What Flax, Optax and Equinox say when their state is missing or has the wrong form."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage


class Stream(NamedTuple):
    name: str
    layer: str = ""


class Variable(NamedTuple):
    """A variable of Linen's. `scope` is the path of its layer, such as `/Dense_0`."""

    name: str = ""
    scope: str = ""
    collection: str = "params"


class Parameters(NamedTuple):
    names: str


_NORM = "norm = linen.BatchNorm(False); found = norm.init(key, m)\n"
_DENSE = "dense = linen.Dense(2); found = dense.init(key, v)\n"
_STATEFUL = "norm, state = eqx.nn.make_with_state(eqx.nn.BatchNorm)(3, 'batch', mode='ema')\n"
_NNX = "net = nnx.Linear(3, 2, rngs=nnx.Rngs(0))\n"

NEEDS_RNG = ParsedMessage(
    Stream,
    r'(?P<layer>\w+) needs PRNG for "(?P<name>.*?)"',
    "linen.Dropout(0.5, deterministic=False).apply({}, v)",
)
IMMUTABLE_COLLECTION = ParsedMessage(
    Variable,
    r'Cannot update variable "(?P<name>.*?)" in "(?P<scope>.*?)" '
    r'because collection "(?P<collection>.*?)" is immutable',
    f"{_NORM}norm.apply(found, m)",
)
EMPTY_COLLECTION = ParsedMessage(
    Variable,
    r'Tried to access "(?P<name>.*?)" from collection "(?P<collection>.*?)" in "(?P<scope>.*?)"',
    "linen.Dense(2).apply({}, v)",
    f"{_NORM}norm.apply({{'params': found['params']}}, m)",
)
NO_PARAMETER = ParsedMessage(
    Variable,
    r'Could not find parameter named "(?P<name>.*?)" in scope "(?P<scope>.*?)"',
    "linen.Dense(2).apply({'params': {'bias': v}}, v)",
)
NO_VARIABLE = ParsedMessage(
    Variable,
    r'No Variable named "(?P<name>.*?)" for collection "(?P<collection>.*?)" '
    r'exists in "(?P<scope>.*?)"',
    f"{_NORM}norm.apply({{**found, 'batch_stats': found}}, m)",
)
PARAMS_TWICE = ParsedMessage(
    Variable, r"extra params layer", f"{_DENSE}dense.apply({{'params': found}}, v)"
)
NOT_COLLECTIONS = ParsedMessage(
    Variable, r"should be a dictionary of collections", f"{_DENSE}dense.apply(found['params'], v)"
)
UNBOUND = Message(
    r"(compact methods|setup|variables|RNGs|variable_collections|Module.path) on unbound modules",
    "linen.Dense(2)(v)",
)
OUTSIDE_APPLY = Message(r"only accessible from inside 'init' or 'apply'", "linen.Dense(2).kernel")
OUTSIDE_SETUP = Message(
    r"must be (defined|initialized) in `setup\(\)` or in a method wrapped",
    "class Net(linen.Module):\n  def __call__(self): linen.Dense(2)\nNet().init(key)",
    "class Net(linen.Module):\n  def __call__(self): self.param('w', id)\nNet().init(key)",
)
NO_MODE = ParsedMessage(
    Parameters,
    r'Parameter "(?P<names>\w+)" must be passed to the constructor or at call time',
    "linen.Dropout(0.5).apply({}, v)",
)
NEEDS_PARAMS = Message(
    r"not passing `params` when calling `update`", "tx = optax.adamw(0.1); tx.update(v, tx.init(v))"
)
WRONG_OPTIMISER_STATE = Message(
    r"number of updates and states has to be the same", "optax.adam(0.1).update(v, ())"
)
NEEDS_DROPOUT_KEY = Message(r"Dropout requires a key", "eqx.nn.Dropout()(v)")
OLD_STATE = Message(
    r"Attempted to use old state",
    f"{_STATEFUL}index = norm.ema_first_time_index; state.set(index, jnp.array(False))\n"
    "state.get(index)",
)
STATE_BY_HAND = Message(r"Do not call `eqx.nn.State", f"{_STATEFUL}eqx.nn.State(norm)")
NNX_RNGS = Message(
    r"required keyword-only argument: 'rngs'|required positional argument: 'rngs'",
    "nnx.Linear(3, 2)",
)
NNX_DROPOUT = Message(r"no `rngs` argument was provided", "nnx.Dropout(0.5)(v)")
NNX_STREAM = ParsedMessage(
    Stream, r"No RngStream named '(?P<name>\w+)'", "nnx.Rngs(params=0).dropout()"
)
NNX_WRT = Message(r"Missing required argument `wrt`", f"{_NNX}nnx.Optimizer(net, optax.sgd(0.1))")
NNX_UPDATE = Message(
    r"update requires both \(model, grads\)|Optimizer does not have attribute 'model'",
    f"{_NNX}nnx.Optimizer(net, optax.sgd(0.1), wrt=nnx.Param).update(net)",
)
NNX_REMAINDER = Message(
    r"Non-exhaustive filters", "nnx.split(nnx.BatchNorm(3, rngs=nnx.Rngs(0)), nnx.Param)"
)
NNX_MERGE = Message(
    r"Incorrect number of leaves|Not enough leaves",
    f"{_NNX}nnx.merge(nnx.graphdef(net), nnx.state(net, nnx.BatchStat))",
)
EXTRA_ARGUMENTS = ParsedMessage(
    Parameters,
    r"update_fn\(\) missing \d required keyword-only arguments?: (?P<names>.*)",
    "tx = optax.lbfgs(); tx.update(v, tx.init(v), v)",
)
OWN_INIT = Message(
    r"Overrode `.__post_init__\(\)` without calling",
    "class Net(linen.Module):\n  def __post_init__(self): pass\nNet().init(key)",
)
NEEDS_A_MATRIX = Message(
    r"input and output sizes of a \d-dimensional weights tensor"
    r"|orthogonal initializer requires at least a 2D",
    "linen.Dense(2, bias_init=linen.initializers.he_normal()).init(key, v)",
    "jax.nn.initializers.orthogonal()(key, (3,))",
)
