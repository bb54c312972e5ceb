import dataclasses

import jax


@dataclasses.dataclass(frozen=True)
class Settings:
    label: str
    rate: float


step = jax.jit(lambda x, settings: x * settings.rate, static_argnames="settings")
for epoch in range(12):
    settings = Settings("run", 1 / (1 + epoch))
    for _ in range(30):
        step(1.0, settings)  # ! changing-static-value: Take `settings.rate` out of `settings`
