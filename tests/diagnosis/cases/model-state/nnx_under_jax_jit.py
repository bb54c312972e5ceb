import jax
import jax.numpy as jnp
import optax
from flax import nnx

net = nnx.Linear(2, 1, rngs=nnx.Rngs(0))
opt = nnx.Optimizer(net, optax.sgd(0.1), wrt=nnx.Param)


@jax.jit  # ! nnx-under-jax-jit: a copy of `net` and `opt`  # ! cure: @nnx.jit
def learn(net, opt, x):
    loss, grads = nnx.value_and_grad(lambda n: (n(x) ** 2).mean())(net)
    opt.update(net, grads)  # ! origin
    return loss


print([float(learn(net, opt, jnp.ones((4, 2)))) for _ in range(4)])
