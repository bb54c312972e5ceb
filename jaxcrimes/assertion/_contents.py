"""Finding the assertions inside a jaxpr, and taking them out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
from jax.extend.core import JaxprEqn, Primitive

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.custom_rules import has_unwatched_rule
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, ValueType
from jaxcrimes.assertion._primitives import AssertionEffect, assert_p, check_p
from jaxcrimes.assertion._site import Site

DEBUG_EFFECTS = (jax.debug.DebugEffect, jax.debug.OrderedDebugEffect)


@dataclass(frozen=True)
class Contents:
    """What a jaxpr holds, at any depth."""

    sites: tuple[Site, ...] = ()
    checks: bool = False
    # A custom derivative's rules are traced late, so they may hold assertions nobody can see yet.
    rules: bool = False

    @property
    def statements(self) -> bool:
        """Whether a `runtime_assert` or a `check_assertions` is in sight."""
        return bool(self.sites) or self.checks

    def __bool__(self) -> bool:
        return self.statements or self.rules


def _together(parts: Iterable[Contents]) -> Contents:
    found = [part for part in parts if part]
    sites = tuple(dict.fromkeys(site for part in found for site in part.sites))
    return Contents(sites, any(part.checks for part in found), any(part.rules for part in found))


def contents_of_call(
    primitive: Primitive, types: Sequence[ValueType], params: Mapping[str, Any]
) -> Contents:
    if primitive is assert_p:
        return Contents(sites=(params["site"],))
    if primitive is check_p:
        return Contents(checks=True)
    parts = [contents_of(jaxpr) for jaxpr in jaxprs.jaxprs_in(params)]
    if (hidden := jaxprs.hidden_body(primitive, types, params)) is not None:
        parts.append(contents_of(hidden))
    return _together([*parts, Contents(rules=has_unwatched_rule(primitive, params))])


def contents_of_equation(eqn: JaxprEqn) -> Contents:
    return contents_of_call(eqn.primitive, [operand.aval for operand in eqn.invars], eqn.params)


@jaxprs.cached_on_jaxpr
def contents_of(jaxpr: AnyJaxpr) -> Contents:
    return _together(map(contents_of_equation, jaxpr.eqns))


def _without(
    jaxpr: AnyJaxpr, effects: tuple[type, ...], drop: Callable[[JaxprEqn], bool]
) -> AnyJaxpr:
    def change(eqn: JaxprEqn) -> JaxprEqn | None:
        if drop(eqn):
            return None
        return eqn.replace(
            params=jaxprs.map_jaxprs(eqn.params, lambda inner: _without(inner, effects, drop))
        )

    return jaxprs.map_equations(jaxpr, change, without=effects)


@jaxprs.cached_on_jaxpr
def without_assertions(jaxpr: AnyJaxpr) -> AnyJaxpr:
    return _without(jaxpr, (AssertionEffect,), lambda eqn: eqn.primitive is assert_p)


def without_debug_calls(jaxpr: AnyJaxpr) -> AnyJaxpr:
    """For a jaxpr with no assertions left: drop `jax.debug.print` and its kin."""

    def is_debug_call(eqn: JaxprEqn) -> bool:
        is_leaf = not eqn.outvars and not list(jaxprs.jaxprs_in(eqn.params))
        return is_leaf and any(isinstance(effect, DEBUG_EFFECTS) for effect in eqn.effects)

    return _without(jaxpr, DEBUG_EFFECTS, is_debug_call)
