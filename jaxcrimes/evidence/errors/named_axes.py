"""The axis name that a collective asked for in vain, and the maps that are around the call."""

from __future__ import annotations

from dataclasses import dataclass

from jax.sharding import Mesh

from jaxcrimes._jax_compat.messages import axes
from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.evidence.code.wrappers import Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import peek_locals


@dataclass(frozen=True)
class UnboundAxis:
    """`maps` are each `vmap`, `pmap` and `shard_map` in the user's code, innermost first."""

    name: str
    maps: tuple[Wrapper, ...]

    @property
    def over_devices(self) -> Wrapper | None:
        return next((each for each in self.maps if each.name != "vmap"), None)


def unbound_axis(failure: Failure) -> UnboundAxis | None:
    """Inside `shard_map`, and for `ppermute`, JAX's error does not say what is wrong."""
    wrappers = (each for call in failure.user_calls for each in call.callee.wrappers[::-1])
    maps = tuple(each for each in wrappers if each.name in ("vmap", "pmap", "shard_map"))
    if said := failure.read(axes.UNBOUND):
        return UnboundAxis(said.name, maps)
    bound = [axis_names(each) for each in maps]
    is_bare = isinstance(failure.error, AssertionError) and bool(maps)
    if None in bound or not (is_bare or failure.says(axes.COLLECTIVE_OUTSIDE)):
        return None
    lacking = (n for n in _asked_for(failure) if not any(n in (names or ()) for names in bound))
    return next((UnboundAxis(name, maps) for name in lacking), None)


def axis_names(wrapper: Wrapper) -> tuple[object, ...] | None:
    """The names that a map binds, or None if they cannot be read."""
    if wrapper.name == "shard_map":
        return mesh.axis_names if isinstance(mesh := wrapper.option("mesh"), Mesh) else None
    name = wrapper.option("axis_name")
    return () if name is None else (name,) if isinstance(name, str) else None


def _asked_for(failure: Failure) -> list[str]:
    """What the outermost of JAX's functions that takes an `axis_name` was given."""
    frames = (each for each in failure.inner_frames if is_jax_file(each.f_code.co_filename))
    given = next(filter(None, (peek_locals(each).get("axis_name") for each in frames)), ())
    return [n for n in (given if isinstance(given, tuple | list) else [given]) if type(n) is str]
