from dataclasses import dataclass

import jax


@dataclass
class Body:
    position: jax.Array
    mass: float


jax.tree_util.register_dataclass(Body, ["position"], [])  # ! unlisted-fields: list every field  # ! cure: jax.tree_util.register_dataclass(Body, ["position", "mass"], [])
