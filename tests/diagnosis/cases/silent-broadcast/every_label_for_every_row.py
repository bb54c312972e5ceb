import jax
import jax.numpy as jnp


@jax.jit
def cross_entropy(logits, labels):
    logs = jax.nn.log_softmax(logits)
    picked = -logs[:, labels]  # ! every-index-for-every-row: has shape (5, 5)  # ! cure: picked = -logs[jnp.arange(len(labels)), labels]
    return jnp.mean(picked)


def eager_score(chances, labels):
    return jnp.log(chances[..., labels]).sum()  # ! every-index-for-every-row  # ! cure: return jnp.log(chances[jnp.arange(len(labels)), labels]).sum()


logits, labels = jnp.arange(15.0).reshape(5, 3) / 9, jnp.array([0, 2, 1, 1, 0])
print(cross_entropy(logits, labels), eager_score(jax.nn.softmax(logits), labels))
