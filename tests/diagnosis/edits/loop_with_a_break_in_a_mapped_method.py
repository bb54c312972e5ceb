# ! gets: jax.lax.while_loop(keep_going, loop_body, (x, steps, False))
import jax, jax.numpy as jnp

class Halver:
  def __init__(self):
    self.all = jax.vmap(self.one)

  def one(self, x):
    steps = 0
    while True:
      x /= 2
      if x < 1 or steps >= 9: break
      steps += 1
    return steps

def count(xs):
  return jax.vmap(Halver().one)(xs)

assert jax.jit(count)(jnp.array([1.0, 4.0, 9.0])).tolist() == [0, 2, 3]
