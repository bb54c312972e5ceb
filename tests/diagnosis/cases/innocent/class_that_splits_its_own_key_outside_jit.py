import jax
import jax.numpy as jnp
from jax import random


class Agent:
    def __init__(self):
        self.key, self.steps, self.table = random.key(0), 0, jnp.zeros((4, 2))
        self.pick = jax.jit(self._pick)

    def _pick(self, table, state, key):
        return random.categorical(key, table[state])

    def act(self, state):
        self.key, sub = random.split(self.key)
        self.steps += 1
        action = int(self.pick(self.table, state, sub))
        self.table = self.table.at[state, action].add(0.1)


agent = Agent()
for t in range(8):
    agent.act(t % 4)
