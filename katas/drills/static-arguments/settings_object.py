"""A dataclass can be hashed only if it is frozen. Write `@dataclass(frozen=True)`."""

from dataclasses import dataclass

import jax


@dataclass
class Settings:
    passes: int


smooth = jax.jit(lambda x, settings: x / settings.passes, static_argnums=1)
print(smooth(6.0, Settings(3)))
