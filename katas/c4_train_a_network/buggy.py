import jax
import jax.numpy as jnp
from jax import Array

UNITS = 8
PARTS_PER_STEP = 16

Params = dict[str, Array]


def fault_score(params: Params, part: Array) -> Array:
    """Score one part, of shape (2,). Above zero means faulty."""
    return jnp.tanh(part @ params["w1"] + params["b1"]) @ params["w2"] + params["b2"]


def label_loss(score: Array, faulty: Array) -> Array:
    """The cross-entropy of each score, against a label of 0 or 1."""
    return jax.nn.softplus(score) - faulty * score


def train_inspector(key: Array, parts: Array, faulty: Array, rates: Array) -> tuple[Params, Array]:
    """Return the trained parameters, and the loss of each step's batch."""
    raise NotImplementedError


if __name__ == "__main__":
    parts = jax.random.uniform(jax.random.PRNGKey(1), (200, 2), minval=-2, maxval=2)
    faulty = (jnp.linalg.norm(parts, axis=1) > 1.4).astype(float)
    example = jax.random.PRNGKey(0), parts, faulty, jnp.linspace(1.0, 0.0, 400)
    # Every 50th loss. They should fall.
    print("eagerly:", train_inspector(*example)[1][::50])
    print("under jit:", jax.jit(train_inspector)(*example)[1][::50])
