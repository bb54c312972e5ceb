"""Taking a `custom_jvp` or `custom_vjp` call apart and binding it again."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
from jax.extend import linear_util
from jax.extend.core import Primitive
from jax.extend.core.primitives import custom_jvp_call_p, custom_vjp_call_p

from jaxcrimes._jax_compat.jaxprs import jaxprs_in, opened

_JAX_FOLDER = f"{Path(jax.__file__).parent}{os.sep}"
# `odeint` and its neighbours call users' functions from their rules.
_EXPERIMENTAL_FOLDER = f"{_JAX_FOLDER}experimental{os.sep}"
_WATCHED = "watched derivative rule"


def has_unwatched_rule(primitive: Primitive, params: Mapping[str, Any]) -> bool:
    """Whether an equation is a custom derivative written outside JAX and not yet rebound."""
    if primitive not in (custom_jvp_call_p, custom_vjp_call_p):
        return False
    rule = params.get("jvp_jaxpr_fun") or params["fwd_jaxpr_thunk"]
    if rule.debug_info.traced_for == _WATCHED:
        return False
    functions = (rule, *map(opened, jaxprs_in(params)))
    places = [function.debug_info.func_src_info or "" for function in functions]
    return any(_JAX_FOLDER not in place or _EXPERIMENTAL_FOLDER in place for place in places)


def _make_callable_again(function: linear_util.WrappedFun) -> None:
    for store in function.stores:
        if store is not None:
            store.reset()


@dataclass(frozen=True)
class CustomCall:
    """A call with its derivative rules: the JVP, or the forward and backward functions."""

    primitive: Primitive
    primal: linear_util.WrappedFun
    rules: tuple[linear_util.WrappedFun, ...]
    args: Sequence[jax.Array]
    params: dict[str, Any]

    def call_primal(self, *args: jax.Array) -> list[jax.Array]:
        _make_callable_again(self.primal)
        return list(self.primal.call_wrapped(*args))

    def bind(self, primal: Callable[..., Any], run_rule: Callable[..., Any]) -> Any:
        """Bind with another primal; each rule is called as `run_rule(rule, *args)`."""

        def watched(rule: linear_util.WrappedFun) -> linear_util.WrappedFun:
            def call(*args: Any) -> Any:
                # JAX reads the result's tree from whichever one of the two it finds has run.
                _make_callable_again(self.primal)
                _make_callable_again(rule)
                return run_rule(rule.call_wrapped, *args)

            names = rule.debug_info._replace(traced_for=_WATCHED)
            return linear_util.wrap_init(call, debug_info=names)

        names = self.primal.debug_info.with_unknown_names()
        functions = (linear_util.wrap_init(primal, debug_info=names), *map(watched, self.rules))
        return self.primitive.bind(*self.args, subfuns=functions, **self.params)
