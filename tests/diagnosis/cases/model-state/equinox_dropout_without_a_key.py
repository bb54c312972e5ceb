import equinox as eqx
import jax.numpy as jnp


class Net(eqx.Module):
    drop: eqx.nn.Dropout

    def __call__(self, x, key=None):
        return self.drop(x, key=key)  # ! origin


net = Net(eqx.nn.Dropout())
net(jnp.ones(3))  # ! dropout-without-key: inference_mode  # ! cure: eqx.nn.inference_mode(net)(jnp.ones(3))
