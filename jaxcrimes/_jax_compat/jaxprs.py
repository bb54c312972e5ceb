"""Tracing, running, searching and editing jaxprs, alike on every supported JAX."""

from __future__ import annotations

import collections
import functools
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import jax
from jax.extend import linear_util
from jax.extend.core import ClosedJaxpr, Effect, Jaxpr, JaxprEqn, Primitive, Var
from jax.interpreters import ad, partial_eval

# Open or closed: JAX 0.10 has a class for each, and later versions have one for both.
AnyJaxpr: TypeAlias = Any
# What `jax.typeof` returns: an array's shape and dtype, or the type of a Ref or a token.
ValueType: TypeAlias = Any
_JAXPR_TYPES = (Jaxpr, ClosedJaxpr)
_Cache: TypeAlias = weakref.WeakKeyDictionary[AnyJaxpr, dict[Hashable, object]]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def wrap_flat(function: Callable[..., Any]) -> linear_util.WrappedFun:
    """A function of flat arguments, in the form that JAX's interpreters take."""
    names = jax.api_util.debug_info("jaxcrimes", function, (), {}).with_unknown_names()
    return linear_util.wrap_init(function, debug_info=names)


# JAX keys this by all the settings that affect tracing, and empties it in `jax.clear_caches`.
@linear_util.cache
def _caches_for_configuration(_: linear_util.WrappedFun) -> dict[object, _Cache]:
    return collections.defaultdict(weakref.WeakKeyDictionary)


_CACHE_OWNER = wrap_flat(lambda: ())


def cached_on_jaxpr(function: _Function) -> _Function:
    """Memoise while the first argument lives, apart for each tracing configuration."""

    @functools.wraps(function)
    def cached(jaxpr: AnyJaxpr, *args: Hashable) -> object:
        cache = _caches_for_configuration(_CACHE_OWNER)[function].setdefault(jaxpr, {})
        if args not in cache:
            cache[args] = function(jaxpr, *args)
        return cache[args]

    return cast(_Function, cached)


def opened(jaxpr: AnyJaxpr) -> AnyJaxpr:
    return getattr(jaxpr, "jaxpr", jaxpr)


def input_types(jaxpr: AnyJaxpr) -> list[ValueType]:
    return [variable.aval for variable in opened(jaxpr).invars]


def zeros_of_type(value_type: ValueType) -> jax.Array:
    """Zeros with the type's sharding and varying axes; PRNG keys too."""
    return ad.zeros_like_aval(value_type)


def evaluate(jaxpr: AnyJaxpr, *args: jax.typing.ArrayLike) -> list[jax.Array]:
    return jax.core.eval_jaxpr(opened(jaxpr), getattr(jaxpr, "consts", ()), *args)


def trace(function: Callable[..., Any], types: Sequence[ValueType]) -> tuple[AnyJaxpr, Any]:
    """The closed jaxpr of a function of flat arguments, and the tree of its result."""
    trees = []

    def flat(*args: jax.Array) -> list[jax.Array]:
        leaves, tree = jax.tree.flatten(function(*args))
        trees.append(tree)
        return leaves

    jaxpr, _, constants = partial_eval.trace_to_jaxpr_dynamic(wrap_flat(flat), list(types))
    return ClosedJaxpr(jaxpr, constants), trees[0]


def from_equations(
    inputs: Sequence[Var], eqns: Sequence[JaxprEqn], outputs: Sequence[Any]
) -> Jaxpr:
    """A jaxpr of equations without effects."""
    return Jaxpr([], inputs, outputs, eqns, debug_info=wrap_flat(lambda: ()).debug_info)


def with_constants_as_inputs(jaxpr: AnyJaxpr) -> AnyJaxpr:
    """An open jaxpr that takes a closed one's constants before its other inputs."""
    body = opened(jaxpr)
    inputs, names = [*body.constvars, *body.invars], body.debug_info.with_unknown_names()
    return body.replace(constvars=[], invars=inputs, debug_info=names)


def jaxprs_in(params: Mapping[str, Any]) -> Iterator[AnyJaxpr]:
    """The jaxprs among an equation's parameters."""
    for value in params.values():
        for candidate in value if isinstance(value, tuple) else (value,):
            if isinstance(candidate, _JAXPR_TYPES):
                yield candidate


def hidden_body(
    primitive: Primitive, types: Sequence[ValueType], params: Mapping[str, Any]
) -> AnyJaxpr | None:
    """What a primitive will expand to, if it keeps its body out of its parameters.

    `lax.custom_root` does on newer JAX, and more do under `jax_scan3` and its sister flags.
    """
    if primitive.name != "call_hi_primitive":
        return None
    modules = (type(value).__module__.split(".") for value in params.values())
    if any(parts[0] == "jax" and "numpy" in parts for parts in modules):
        return None  # einsum and its like, which call no user code
    return trace(lambda *args: primitive.to_lojax(*args, **params), types)[0]


def map_jaxprs(params: Mapping[str, Any], change: Callable[[AnyJaxpr], AnyJaxpr]) -> dict[str, Any]:
    """An equation's parameters with each of their jaxprs changed."""

    def visit(value: object) -> object:
        if isinstance(value, _JAXPR_TYPES):
            return change(value)
        if isinstance(value, tuple) and any(isinstance(item, _JAXPR_TYPES) for item in value):
            return getattr(type(value), "_make", tuple)(map(visit, value))
        return value

    return {name: visit(value) for name, value in params.items()}


def map_equations(
    jaxpr: AnyJaxpr, change: Callable[[JaxprEqn], JaxprEqn | None], without: tuple[type, ...] = ()
) -> AnyJaxpr:
    """Change each equation of one level, or drop it with None; forget the effect types given."""
    body = opened(jaxpr)

    def remaining(effects: Iterable[Effect]) -> frozenset[Effect]:
        return frozenset(effect for effect in effects if not isinstance(effect, without))

    changed = [eqn for eqn in map(change, body.eqns) if eqn is not None]
    equations = [eqn.replace(effects=remaining(eqn.effects)) for eqn in changed]
    edited = body.replace(eqns=equations, effects=remaining(body.effects))
    return edited if body is jaxpr else ClosedJaxpr(edited, jaxpr.consts)
