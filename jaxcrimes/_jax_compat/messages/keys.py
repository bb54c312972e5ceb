"""What JAX and Flax say when something other than one key stands where one key is wanted."""

from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, Shape


class Keys(NamedTuple):
    shape: Shape = ()


class BadSeed(NamedTuple):
    is_key: bool = False
    is_no_integer: bool = False


SEED = Message(r"invalid PRNG key data: expected key_data to have", "jax.random.normal(0)")
HALF_A_KEY = Message(
    r"invalid PRNG key data: expected key_data.ndim", "jax.random.normal(jax.random.PRNGKey(0)[0])"
)
OTHER_ARRAY = Message(
    r"invalid PRNG key data: expected key_data.(shape|dtype)",
    "jax.random.normal(v)",
    "jax.random.normal(jnp.arange(2))",
)
OTHER_OBJECT = Message(r"unexpected PRNG key type", "jax.random.normal((3,))")
BATCH = ParsedMessage(
    Keys,
    r"accepts a single key, but was given a key array of shape (?P<shape>\([\d, ]*\))?",
    "jax.random.normal(jax.random.split(key))",
)
LINEN_RNGS = Message(
    r"RNGs should be of shape|(init|apply) function should be a ``jax.PRNGKey",
    "linen.Dense(2).init(0, v)",
    "linen.Dense(2).init({'params': 0}, v)",
)
LEFT_OUT = Message(
    r"missing \d required (positional|keyword-only) arguments?: 'key'", "jax.random.normal()"
)
NOT_A_SEED = ParsedMessage(
    BadSeed,
    r"accepts a scalar seed|(?P<is_no_integer>PRNG key seed must be an integer)",
    "jax.random.key(key)",
    "jax.random.PRNGKey(jnp.arange(2))",
    "jax.random.key(1.5)",
    details=[r"(?P<is_key>PRNG key\.)"],
)
FOLDED_ARRAY = Message(r"fold_in accepts a scalar", "jax.random.fold_in(key, jnp.arange(2))")
KEY_AS_NUMBER = Message(
    r"does not accept dtypes? .*key<|convert_element_type from key<|Cannot interpret 'key<",
    "key + 1",
    "jax.random.fold_in(key, key)",
)
KEY_AS_DATA = Message(r"PRNGKey dtype cannot be converted to a NumPy array", "np.asarray(key)")
KEY_AS_SEQUENCE = Message(r"iteration over a 0-d key array", "first, second = key")
