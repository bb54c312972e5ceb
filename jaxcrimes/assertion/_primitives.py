"""The primitives of `runtime_assert` and `check_assertions`. Only a `Collector` acts on them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, mlir

from jaxcrimes._jax_compat.batching import Dims, MappedAxis, batch_axis_first, set_batching_rule
from jaxcrimes._jax_compat.manual_axes import boolean_type
from jaxcrimes._jax_compat.pass_through import bind_unfolded, constant_folding
from jaxcrimes._jax_compat.splitting import drop_on_tangents
from jaxcrimes.assertion._policy import collecting, report_lost
from jaxcrimes.assertion._records import Level, Record, Shape
from jaxcrimes.assertion._site import Site


class AssertionEffect(jax.debug.DebugEffect):
    """Keeps differentiation from dropping or repeating an assertion as dead code."""

    def __str__(self) -> str:
        return "RuntimeAssertion"


_MOVE_IT = "Move it out of jax.ensure_compile_time_eval or the callback."
_EFFECTS = frozenset({AssertionEffect()})


def _effects() -> frozenset[AssertionEffect]:
    # Outside a wrapper an effect would cost jit its C++ dispatch.
    return _EFFECTS if collecting() else frozenset()


# Operands: the leaves of a `Record`.
assert_p = Primitive("runtime_assert")
assert_p.multiple_results = True
assert_p.def_effectful_abstract_eval(lambda *types, **params: ([], _effects()))


def emit(record: Record) -> None:
    bind_unfolded(assert_p, *jax.tree.leaves(record), site=record.site, levels=record.levels)


def _was_folded() -> bool:
    """Whether a primitive that is being evaluated may have been kept from its collector."""
    return collecting() and not constant_folding.available


@assert_p.def_impl
def _evaluate_assert(*operands: jax.Array, site: Site, **params: object) -> list[jax.Array]:
    if _was_folded():
        report_lost([site], "at compile time on this JAX", _MOVE_IT)
    return []


def _lower_assert(
    context: mlir.LoweringRuleContext, *operands: object, site: Site, **params: object
) -> list[mlir.ir.Value]:
    report_lost(
        [site],
        "in a function that is compiled on its own",
        "Wrap that function before you lower, compile or export it.",
    )
    return []


def _batch_assert(
    axis: MappedAxis,
    operands: Sequence[jax.Array],
    dims: Dims,
    *,
    site: Site,
    levels: tuple[Level, ...],
) -> tuple[list[jax.Array], Dims]:
    if collecting() and axis.size != 0 and all(dim is None for dim in dims):
        level, batched = Level.UNIFORM, [jnp.expand_dims(operand, 0) for operand in operands]
    else:
        pairs = zip(operands, dims, strict=True)
        level, batched = Level.BATCH, [batch_axis_first(axis, *pair) for pair in pairs]
    emit(Record.of_operands(batched, site, levels).inside(level))
    return [], []


def _differentiate_assert(
    primals: Sequence[jax.Array], tangents: object, **params: object
) -> tuple[list[jax.Array], list[jax.Array]]:
    return bind_unfolded(assert_p, *primals, **params), []


def _lost_on_tangents(*, site: Site, **params: object) -> None:
    report_lost(
        [site],
        "on tangents in reverse mode, where they are never computed",
        "Assert on the cotangents in a custom_vjp backward rule, or use jax.jvp.",
    )


mlir.register_lowering(assert_p, _lower_assert)
set_batching_rule(assert_p, _batch_assert)
ad.primitive_jvps[assert_p] = _differentiate_assert
drop_on_tangents(assert_p, _lost_on_tangents)

# No operands. `lanes` is the result's shape; it may differ along the mesh axes in `varying`.
check_p = Primitive("check_assertions")
check_p.def_effectful_abstract_eval(
    lambda *, lanes, varying: (boolean_type(lanes, varying), _effects())
)


@check_p.def_impl
def _evaluate_check(*, lanes: Shape, varying: frozenset[Hashable]) -> jax.Array:
    if _was_folded():
        raise NotImplementedError(
            f"check_assertions has no answer at compile time on this JAX. {_MOVE_IT}"
        )
    return jnp.asarray(np.ones(lanes, bool))


def bind_check(varying: frozenset[Hashable], lanes: Shape = ()) -> jax.Array:
    return bind_unfolded(check_p, lanes=lanes, varying=varying)


def _batch_check(
    axis: MappedAxis,
    operands: Sequence[jax.Array],
    dims: Dims,
    *,
    lanes: Shape,
    varying: frozenset[Hashable],
) -> tuple[jax.Array, int | None]:
    if not collecting():
        return bind_check(varying, lanes), None
    return bind_check(varying | frozenset(axis.spmd_name or ()), (axis.size, *lanes)), 0


mlir.register_lowering(
    check_p, lambda context, *, lanes, varying: [mlir.ir_constant(np.ones(lanes, bool))]
)
set_batching_rule(check_p, _batch_check)
