import flax.linen as nn
import jax
import jax.numpy as jnp


class Model(nn.Module):
    @nn.compact
    def __call__(self, tokens):
        return nn.Embed(10, 4)(tokens).mean()  # ! id-past-the-end: id 10 in a table of 10  # ! cure: return nn.Embed(11, 4)(tokens).mean()


params = {"params": {"Embed_0": {"embedding": jnp.ones((10, 4))}}}  # ! cure: params = {"params": {"Embed_0": {"embedding": jnp.ones((11, 4))}}}
print(jax.jit(Model().apply)(params, jnp.array([1, 10])))
