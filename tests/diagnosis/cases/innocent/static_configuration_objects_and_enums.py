import dataclasses
import enum
import functools

import jax


class Mode(enum.Enum):
    FAST = 1
    SLOW = 2


@dataclasses.dataclass(frozen=True)
class Config:
    depth: int
    mode: Mode

    @functools.cached_property
    def scale(self):
        return 1.0 / self.depth


@functools.partial(jax.jit, static_argnames="config")
def run(x, config):
    for _ in range(config.depth):
        x = x * config.scale if config.mode is Mode.FAST else x
    return x


for depth in (1, 2, 1, 2):
    run(1.0, config=Config(depth, Mode.FAST))
