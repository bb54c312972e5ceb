import jax
import jax.numpy as jnp


class Window:
    def read(self, signal, places):
        self.parts = {"values": signal[places], "valid": places < len(signal)}  # ! not: index-past-the-end


@jax.jit
def total(parts):
    return jnp.sum(parts["values"], where=parts["valid"])


window = Window()
window.read(jnp.arange(5.0), jnp.arange(3, 7))
print(total(window.parts))

padded = jnp.arange(5.0)[jnp.arange(7)]
print(padded[:5])
