import jax
from jax import random

shapes = {"w": (3, 3), "b": (3,)}
root = random.key(0)
params = {
    name: random.normal(random.fold_in(root, i), s) for i, (name, s) in enumerate(shapes.items())
}


def noisy(tree, key):
    leaves, structure = jax.tree.flatten(tree)
    keys = random.split(key, len(leaves))
    return structure.unflatten([x + random.normal(k, x.shape) for x, k in zip(leaves, keys)])


for seed in range(3):
    params = jax.jit(noisy)(params, random.key(seed + 1))
