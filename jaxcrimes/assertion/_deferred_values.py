"""Computing what an assertion reports once, after its loop, instead of on every iteration.

A message often shows a summary such as `x.max()` or a norm. Only one iteration's summary is ever
reported, and keeping that iteration's `x` is cheaper than summarising every `x`.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax.extend.core import JaxprEqn, Var

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.control_flow import jit_p
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.manual_axes import manual_axes
from jaxcrimes.assertion._primitives import assert_p, check_p
from jaxcrimes.assertion._records import Record
from jaxcrimes.assertion._site import Site

# Keeping more than this costs as much as the summary does.
_MOST_ELEMENTS = 4096


@dataclass(frozen=True, eq=False, repr=False)
class _Deferred(Site):
    """Stands in for `original`, and records the inputs of `summarise` in place of its outputs."""

    original: Site
    summarise: AnyJaxpr


def summarised(record: Record, progress: jax.Array) -> Record:
    """A finished loop's record, with the values that its assertion was given.

    `progress` is that of its `FirstFailure`, and zero if the loop never ran.
    """
    if not isinstance(record.site, _Deferred):
        return record
    values = jaxprs.evaluate(record.site.summarise, *record.values)
    values = [jnp.where(progress != 0, value, jnp.zeros_like(value)) for value in values]
    return dataclasses.replace(record, site=record.site.original, values=tuple(values))


@jaxprs.cached_on_jaxpr
def with_deferred_values(body: AnyJaxpr) -> AnyJaxpr:
    """A loop's body whose records must go through `summarised` after the loop."""
    movable = _only_for_reports(jaxprs.opened(body))

    def change(eqn: JaxprEqn) -> JaxprEqn:
        # With levels, the inputs of a summary would not line up with the record's lanes.
        if eqn.primitive is not assert_p or eqn.params["levels"]:
            return eqn
        site = eqn.params["site"]
        if site.largest or site.worst:  # These are compared on every iteration.
            return eqn
        predicate, *values = eqn.invars
        steps, inputs = _computation_of(values, movable)
        if not any(map(_summarises, steps)) or not _cheap_to_keep(inputs):
            return eqn
        fields = {**vars(site), "tree": jax.tree.structure(inputs)}
        summarise = jaxprs.from_equations(inputs, steps, values)
        params = {**eqn.params, "site": _Deferred(**fields, original=site, summarise=summarise)}
        return eqn.replace(invars=[predicate, *inputs], params=params)

    return jaxprs.map_equations(body, change)


def _variables(atoms: Iterable[object]) -> list[Var]:
    return [atom for atom in atoms if isinstance(atom, Var)]


def _only_for_reports(body: AnyJaxpr) -> list[JaxprEqn]:
    """The equations that no result, effect or predicate needs, last first."""
    needed, movable = set(_variables(body.outvars)), []
    for eqn in reversed(body.eqns):
        if eqn.primitive is assert_p:
            needed.update(_variables(eqn.invars[:1]))
        elif needed.isdisjoint(eqn.outvars) and _is_plain(eqn):
            movable.append(eqn)
        else:
            needed.update(_variables(eqn.invars))
    return movable


def _inner_equations(eqn: JaxprEqn) -> list[JaxprEqn]:
    return [inner for jaxpr in jaxprs.jaxprs_in(eqn.params) for inner in jaxpr.eqns]


def _is_plain(eqn: JaxprEqn) -> bool:
    """Safe to run later, even on the zeros that a loop without iterations leaves."""
    inner = _inner_equations(eqn)
    if eqn.effects or eqn.primitive in (assert_p, check_p) or "callback" in eqn.params:
        return False
    return all(map(_is_plain, inner)) if eqn.primitive is jit_p else not inner


def _summarises(eqn: JaxprEqn) -> bool:
    is_reduction = eqn.primitive.name.startswith(("reduce_", "argm"))
    return is_reduction or any(map(_summarises, _inner_equations(eqn)))


def _computation_of(
    values: Sequence[object], movable: list[JaxprEqn]
) -> tuple[list[JaxprEqn], list[Var]]:
    """The movable equations that lead to these values, in order, and what they start from."""
    wanted, steps = dict.fromkeys(_variables(values)), []
    for eqn in movable:
        if any(output in wanted for output in eqn.outvars):
            steps.append(eqn)
            for output in eqn.outvars:
                wanted.pop(output, None)
            wanted.update(dict.fromkeys(_variables(eqn.invars)))
    return steps[::-1], list(wanted)


def _cheap_to_keep(inputs: list[Var]) -> bool:
    elements = 0
    for kind in (variable.aval for variable in inputs):
        if not isinstance(kind, jax.core.ShapedArray) or not kind.sharding.mesh.empty:
            return False
        if not (jnp.issubdtype(kind.dtype, jnp.number) or kind.dtype == jnp.bool_):
            return False
        elements += math.prod(kind.shape)
    return isinstance(elements, int) and elements <= _MOST_ELEMENTS and not manual_axes()
