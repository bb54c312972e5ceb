from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np


class Model(NamedTuple):
    transition: np.ndarray
    observation: np.ndarray


def build():
    transition = np.eye(4)
    observation = np.eye(4)[:, :2]  # origin
    return Model(transition, observation)


@jax.jit
def predict(model, state):
    state = model.transition @ state
    return model.observation @ state  # fails


predict(build(), jnp.zeros(4))
