"""Tracing, running, searching and editing jaxprs, alike on every supported JAX."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import jax
from jax._src import ad_util, api_util, core, linear_util, util
from jax._src.interpreters import partial_eval
from jax.extend.core import ClosedJaxpr

# Open or closed: JAX 0.10 has a class for each, and later versions have one for both.
AnyJaxpr = Any
_JAXPR_TYPES = (core.Jaxpr, ClosedJaxpr)
_Function = TypeVar("_Function", bound=Callable[..., Any])


def cached_on_jaxpr(function: _Function) -> _Function:
    """Memoise while the first argument lives, apart for each tracing configuration."""
    return util.weakref_lru_cache(function)  # type: ignore[return-value]


def opened(jaxpr: AnyJaxpr) -> AnyJaxpr:
    return getattr(jaxpr, "jaxpr", jaxpr)


def input_types(jaxpr: AnyJaxpr) -> list[Any]:
    return [variable.aval for variable in opened(jaxpr).invars]


def zeros_of_type(value_type: Any) -> jax.Array:
    """Zeros with the type's sharding and varying axes; PRNG keys too."""
    return ad_util.zeros_like_aval(value_type)


def evaluate(jaxpr: AnyJaxpr, *args: Any) -> list[Any]:
    return core.eval_jaxpr(opened(jaxpr), getattr(jaxpr, "consts", ()), *args)


def trace(function: Callable[..., Any], types: Sequence[Any]) -> tuple[AnyJaxpr, Any]:
    """The closed jaxpr of a function of flat arguments, and the tree of its result."""
    trees = []

    def flat(*args: Any) -> list[Any]:
        leaves, tree = jax.tree.flatten(function(*args))
        trees.append(tree)
        return leaves

    names = api_util.debug_info("jaxcrimes", flat, (), {}).with_unknown_names()
    wrapped = linear_util.wrap_init(flat, debug_info=names)
    jaxpr, _, constants = partial_eval.trace_to_jaxpr_dynamic(wrapped, list(types))
    return ClosedJaxpr(jaxpr, constants), trees[0]


def jaxprs_in(params: Mapping[str, Any]) -> Iterator[AnyJaxpr]:
    """The jaxprs among an equation's parameters."""
    for value in params.values():
        for candidate in value if isinstance(value, tuple) else (value,):
            if isinstance(candidate, _JAXPR_TYPES):
                yield candidate


def hidden_body(primitive: Any, types: Sequence[Any], params: Mapping[str, Any]) -> AnyJaxpr | None:
    """What a primitive will expand to, if it keeps its body out of its parameters.

    `lax.custom_root` does on newer JAX, and more do under `jax_scan3` and its sister flags.
    """
    if primitive.name != "call_hi_primitive":
        return None
    if type(params["_prim"]).__module__.startswith("jax._src.numpy"):
        return None  # einsum and its like, which call no user code
    return trace(lambda *args: primitive.to_lojax(*args, **params), types)[0]


def map_jaxprs(params: Mapping[str, Any], change: Callable[[AnyJaxpr], AnyJaxpr]) -> dict[str, Any]:
    """An equation's parameters with each of their jaxprs changed."""

    def visit(value: Any) -> Any:
        if isinstance(value, _JAXPR_TYPES):
            return change(value)
        if isinstance(value, tuple) and any(isinstance(item, _JAXPR_TYPES) for item in value):
            return getattr(type(value), "_make", tuple)(map(visit, value))
        return value

    return {name: visit(value) for name, value in params.items()}


def map_equations(jaxpr: AnyJaxpr, change: Callable[[Any], Any], without: Any = ()) -> AnyJaxpr:
    """Change each equation of one level, or drop it with None; forget the effect types given."""
    body = opened(jaxpr)

    def remaining(effects: Any) -> frozenset[Any]:
        return frozenset(effect for effect in effects if not isinstance(effect, without))

    changed = [eqn for eqn in map(change, body.eqns) if eqn is not None]
    equations = [eqn.replace(effects=remaining(eqn.effects)) for eqn in changed]
    edited = body.replace(eqns=equations, effects=remaining(body.effects))
    return edited if body is jaxpr else ClosedJaxpr(edited, jaxpr.consts)
