import jax
import jax.numpy as jnp
from jax import Array

# The PyTorch code to port. `model` is a `torch.nn.Linear(3, 2)`.
#
#     optimiser = torch.optim.AdamW(model.parameters(), lr=0.1, weight_decay=0.05)
#     losses = []
#     for batch, wanted in zip(batches, targets):
#         optimiser.zero_grad()
#         loss = torch.nn.functional.mse_loss(model(batch), wanted)
#         loss.backward()
#         torch.nn.utils.clip_grad_norm_(model.parameters(), max_norm=1.0)
#         optimiser.step()
#         losses.append(loss.item())


def train_epoch(params: dict, batches: Array, targets: Array) -> tuple[dict, Array]:
    """Return the parameters after one step on each batch, and the loss before each step."""
    raise NotImplementedError


if __name__ == "__main__":
    params = {"weight": jnp.zeros((2, 3)), "bias": jnp.zeros(2)}
    example = params, jnp.ones((4, 5, 3)), jnp.ones((4, 5, 2))
    print("eagerly:", train_epoch(*example))
    print("under jit:", jax.jit(train_epoch)(*example))
