"""Crime 10, where JAX's own checker is switched on and has raised."""

from __future__ import annotations

from jax import errors

from jaxcrimes.diagnosis.loud._scene import Scene
from jaxcrimes.records import Finding


def rule(scene: Scene) -> Finding | None:
    if not isinstance(scene.error, errors.KeyReuseError):
        return None
    message = "This uses a random key that has been used before, so it repeats the same bits."
    return scene.finding("key-reuse", message, "Split the key first, and use each part once.")
