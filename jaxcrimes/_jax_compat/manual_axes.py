"""`shard_map`: adding outputs to a call, and the types that say where values vary."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import jax
from jax import lax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir
from jax.sharding import AbstractMesh, ManualAxisType, Mesh, PartitionSpec

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.jaxprs import ValueType


def manual_axes() -> tuple[Hashable, ...]:
    """The mesh axes of the enclosing `shard_map`s."""
    return tuple(jax.sharding.get_abstract_mesh().manual_axes)


def tracked_axes() -> frozenset[Hashable]:
    """The manual axes, or none under `check_vma=False`, where types do not say what varies."""
    return varying_axes(jax.typeof(vary_everywhere(True))) if manual_axes() else frozenset()


def varying_axes(value_type: ValueType) -> frozenset[Hashable]:
    return frozenset(value_type.mat.varying)


def boolean_type(shape: tuple[int, ...], varying: Iterable[Hashable]) -> ShapedArray:
    return _with_varying(ShapedArray(shape, bool), varying)


def _with_varying(value_type: ValueType, varying: Iterable[Hashable]) -> ShapedArray:
    sharding = value_type.sharding.update(mesh=jax.sharding.get_abstract_mesh())
    manual_type = ManualAxisType(varying=frozenset(varying))
    return value_type.update(sharding=sharding, manual_axis_type=manual_type)


def vary_everywhere(value: jax.typing.ArrayLike) -> jax.Array:
    """The value, typed as differing along every manual axis."""
    missing = tuple(axis for axis in manual_axes() if axis not in varying_axes(jax.typeof(value)))
    return lax.pcast(value, missing, to="varying") if missing else cast(jax.Array, value)


_retype_p = Primitive("retype_varying")
_retype_p.def_impl(lambda value, *, varying: value)
_retype_p.def_abstract_eval(_with_varying)
mlir.register_lowering(_retype_p, lambda context, value, *, varying: [value])
batching.defvectorized(_retype_p)


def assume_varying_only(value: jax.Array, varying: frozenset[Hashable]) -> jax.Array:
    """Retype a boolean without communicating. The caller answers for the claim."""
    if varying_axes(jax.typeof(value)) == varying:
        return value
    return _retype_p.bind(value, varying=varying)


@dataclass(frozen=True)
class ShardMapCall:
    primitive: Primitive
    body: Callable[..., Any]
    args: Sequence[jax.Array]
    params: dict[str, Any]

    @property
    def mesh(self) -> Mesh | AbstractMesh:
        return self.params["mesh"]

    def bind(self, run_body: Callable[..., tuple[Any, Any]]) -> tuple[Any, Any]:
        """Bind with more outputs, given by `run_body(body, *args) -> (body's result, extras)`.

        Each of the extras comes back with a new leading axis that counts the shards.
        """
        already_manual = manual_axes()
        traced: list[tuple[Any, Any]] = []

        def body(*args: jax.Array) -> Any:
            result, extras = run_body(self.body, *args)
            mapped = set(manual_axes()).difference(already_manual)
            by_shard = PartitionSpec(tuple(name for name in self.mesh.axis_names if name in mapped))
            outputs, specs = result.unpack_aux()
            leaves, tree = jax.tree.flatten(extras)
            traced.append((outputs, tree))
            leaves = [lax.expand_dims(vary_everywhere(leaf), [0]) for leaf in leaves]
            return self._as_result([*outputs, *leaves], (*specs, *[by_shard] * len(leaves)))

        params = dict(self.params, debug_info=self.params["debug_info"].with_unknown_names())
        values = list(self.primitive.bind(*self.args, subfuns=(body,), **params))
        outputs, tree = traced[-1]
        return outputs.update(values[: len(outputs)]), tree.unflatten(values[len(outputs) :])

    def _as_result(self, values: list[jax.Array], specs: tuple[PartitionSpec, ...]) -> Any:
        """The container that a body must return has no public name, so have JAX build one."""
        identity, _ = jaxprs.trace(lambda *values: values, [jax.typeof(x) for x in values])
        params = {"jaxpr": jaxprs.opened(identity), "out_specs": specs}
        (body,) = self.primitive.get_bind_params(params)["subfuns"]
        return body(*values)
