import jax
import jax.numpy as jnp
import optax
from flax import nnx

net, x = nnx.Linear(2, 1, rngs=nnx.Rngs(0)), jnp.ones((4, 2))
opt = nnx.Optimizer(net, optax.adam(0.1), wrt=nnx.Param)


def learn(net, opt):
    opt.update(net, nnx.grad(lambda n: (n(x) ** 2).mean())(net))


@jax.jit
def learn_and_return(net, opt):
    learn(net, opt)
    return net, opt


in_place, predict = nnx.jit(learn), jax.jit(lambda net: net(x))
for _ in range(2):
    net, opt = learn_and_return(net, opt)
    in_place(net, opt)
    predict(net)
