"""Replays a program with 64-bit numbers. It computes in NumPy, so that little is compiled."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import called_body
from jaxcrimes.evidence.programs.contents import BACKWARD, contents, type_of
from jaxcrimes.evidence.programs.interpreter import equations_in
from jaxcrimes.evidence.programs.replay import Plan, Replay, Value, Visit

_LARGEST_ARRAY = 2**18
_MOST_COMPILED = 6
_SAME_NAME = (
    *("add", "abs", "sign", "sqrt", "cbrt", "square", "exp", "exp2", "expm1", "log", "log1p"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "ceil", "real", "imag", "conj"),
)
_ELEMENTWISE: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in _SAME_NAME} | {
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2", "tanh")},
    **{"sub": np.subtract, "mul": np.multiply, "neg": np.negative, "pow": np.power, "rem": np.fmod},
    **{"max": np.maximum, "min": np.minimum, "eq": np.equal, "ne": np.not_equal, "lt": np.less},
    **{"le": np.less_equal, "gt": np.greater, "ge": np.greater_equal, "is_finite": np.isfinite},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "not": np.invert, "add_any": np.add},
    **dict.fromkeys(("copy", "stage", "stop_gradient"), np.asarray),
    "logistic": lambda a: 1 / (1 + np.exp(-a)),
    "div": lambda a, b: a / b if a.dtype.kind in "fc" else np.trunc(a / b).astype(int),
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "clamp": lambda low, a, high: np.clip(a, low, high),
    "select_n": lambda which, *cases: np.choose(which.astype(int), cases),
}
# Each takes the equation's parameters, and then its operands.
_WITH_PARAMETERS: dict[str, Callable[..., Any]] = {
    **{
        f"reduce_{name}": functools.partial(lambda f, p, a: f(a, tuple(p["axes"])), reduce)
        for name, reduce in zip(
            ("sum", "prod", "max", "min", "and", "or"),
            (np.sum, np.prod, np.max, np.min, np.all, np.any),
            strict=True,
        )
    },
    "argmax": lambda p, a: a.argmax(*p["axes"]),
    "argmin": lambda p, a: a.argmin(*p["axes"]),
    "cumsum": lambda p, a: _running(np.cumsum, a, p["axis"], p["reverse"]),
    "cumprod": lambda p, a: _running(np.cumprod, a, p["axis"], p["reverse"]),
    "integer_pow": lambda p, a: a ** p["y"],
    "dot_general": lambda p, a, b: contracted(a, b, *p["dimension_numbers"]),
    "convert_element_type": lambda p, a: a.astype(wide_type(p["new_dtype"])),
    "broadcast_in_dim": lambda p, a: _spread(a, p["shape"], p["broadcast_dimensions"]),
    "iota": lambda p: _spread(np.arange(p["shape"][p["dimension"]]), p["shape"], [p["dimension"]]),
    "reshape": lambda p, a: a.transpose(p["dimensions"] or range(a.ndim)).reshape(p["new_sizes"]),
    "squeeze": lambda p, a: a.squeeze(tuple(p["dimensions"])),
    "transpose": lambda p, a: a.transpose(p["permutation"]),
    "rev": lambda p, a: np.flip(a, p["dimensions"]),
    "concatenate": lambda p, *parts: np.concatenate(parts, p["dimension"]),
    "slice": lambda p, a: a[
        tuple(map(slice, p["start_indices"], p["limit_indices"], p["strides"] or [1] * a.ndim))
    ],
    "dynamic_slice": lambda p, a, *starts: a[
        tuple(map(_window, starts, p["slice_sizes"], a.shape))
    ],
}
# JAX computes these, since none of their parameters names a type.
_COMPILED = frozenset(
    {"gather", "dynamic_update_slice", "pad", "sort", "cummax", "cummin", "split", "stack"}
    | {"unstack", "round", "cholesky", "triangular_solve", "eigh", "qr", "scatter", "digamma"}
    | {"erf", "erfc", "lgamma"}
)


def wide_type(dtype: Any) -> type:
    if jax.dtypes.issubdtype(dtype, np.inexact):
        return complex if np.dtype(dtype).kind == "c" else float
    return bool if np.dtype(dtype).kind == "b" else int


def widened(value: Any, dtype: Any) -> np.ndarray:
    """`dtype` is what the program makes of it. A Python number keeps all of its digits."""
    return np.asarray(value).astype(wide_type(dtype))


def shaken(wide: np.ndarray, dtype: Any) -> np.ndarray:
    """Each number moved by about as much as rounding to `dtype` could. Equal ones stay equal."""
    if wide.dtype.kind != "f":
        return wide
    bits = np.ascontiguousarray(wide).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    share = (bits >> np.uint64(56)).reshape(wide.shape) / 127.5 - 1
    return wide * (1 + share * float(jax.dtypes.finfo(dtype).eps))


def contracted(left: np.ndarray, right: np.ndarray, summed: Any, batched: Any) -> np.ndarray:
    """A `dot_general`."""
    first, second = list(range(left.ndim)), list(range(left.ndim, left.ndim + right.ndim))
    for a, b in zip((*summed[0], *batched[0]), (*summed[1], *batched[1]), strict=True):
        second[b] = a
    shared = {*summed[0], *batched[0]}
    kept = [*batched[0], *(axis for axis in (*first, *second) if axis not in shared)]
    return np.einsum(left, first, right, second, kept, optimize=left.size > 1000)


def _running(total: Callable[..., Any], array: np.ndarray, axis: int, is_reversed: bool) -> Any:
    return np.flip(total(np.flip(array, axis), axis), axis) if is_reversed else total(array, axis)


def _spread(array: np.ndarray, shape: Sequence[int], axes: Sequence[int]) -> np.ndarray:
    sizes = dict(zip(axes, array.shape, strict=True))
    return np.broadcast_to(array.reshape([sizes.get(axis, 1) for axis in range(len(shape))]), shape)


def _window(start: Any, width: int, size: int) -> slice:
    start = min(max(int(start), 0), size - width)
    return slice(start, start + width)


def can_be_widened(jaxpr: AnyJaxpr) -> bool:
    """Whether it is small, draws nothing at random and takes no gradient."""
    compiled, body = 0, opened(jaxpr)
    variables = [*body.constvars, *body.invars]
    for equation in equations_in(jaxpr):
        name = equation.primitive.name
        is_opened = name in Replay.rules or called_body(equation)
        is_known = name in _ELEMENTWISE or name in _WITH_PARAMETERS or name in _COMPILED
        if equation.outvars and not (is_opened or is_known):
            return False
        compiled += name in _COMPILED
        variables += equation.outvars
    types = [variable.aval for variable in variables]
    is_plain = all(isinstance(getattr(each, "dtype", None), np.dtype) for each in types)
    is_small = is_plain and all(math.prod(each.shape) <= _LARGEST_ARRAY for each in types)
    return is_small and compiled <= _MOST_COMPILED and BACKWARD not in contents(jaxpr)


class WideReplay(Replay):
    """Its inputs must be wide. If it `shakes`, a cast to a narrower float is as good as rounded."""

    def __init__(self, visit: Visit | None, deadline: float, shakes: bool = False) -> None:
        super().__init__(Plan(), visit, deadline)
        self._shakes = shakes

    def constant(self, atom: Var | Literal, value: object) -> Value:
        return Value(widened(value, type_of(atom).dtype))

    def stack(self, arrays: list[Any]) -> Any:
        return np.stack(arrays)

    def compute(self, equation: JaxprEqn, arrays: list[Any]) -> list[Any]:
        name, types = equation.primitive.name, [type_of(each) for each in equation.outvars]
        if name in _COMPILED:
            with jax.enable_x64(True):
                results = super().compute(equation, arrays)
        elif name in _ELEMENTWISE:
            results = [_ELEMENTWISE[name](*arrays)]
        else:
            results = [_WITH_PARAMETERS[name](equation.params, *arrays)]
        results = [widened(each, kind.dtype) for each, kind in zip(results, types, strict=True)]
        if self._shakes and name == "convert_element_type" and types[0].dtype.itemsize < 4:
            return [shaken(results[0], types[0].dtype)]
        return results
