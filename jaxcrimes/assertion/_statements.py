"""`runtime_assert` and `check_assertions`: what goes inside the function being checked."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from jaxcrimes._jax_compat.manual_axes import varying_axes
from jaxcrimes.assertion._message import is_key
from jaxcrimes.assertion._primitives import bind_check, emit
from jaxcrimes.assertion._records import Record
from jaxcrimes.assertion._site import (
    NO_ARGS,
    First,
    Fix,
    FixArgs,
    Largest,
    Location,
    NoArgs,
    Site,
    State,
)
from jaxcrimes.source import calling_user_frame


def runtime_assert(
    predicate: jax.typing.ArrayLike,
    message: str = "",
    fmt_args: Mapping[str, Any] | None = None,
    exception_type: type[Exception] = AssertionError,
    static_info: Mapping[str, Any] | None = None,
    fix_fn: Fix[State, FixArgs] | None = None,
    fix_args: FixArgs | First[FixArgs] | Largest[FixArgs] | NoArgs = NO_ARGS,
) -> None:
    """State a condition on traced values.

    A false predicate raises nothing here and does not stop the computation. It is recorded
    when the function runs under `with_runtime_assertions`, and **ignored otherwise**.

    Args:
        predicate: A boolean, or an array of booleans that must all be true.
        message: What went wrong, with `str.format` placeholders such as ``{loss:.2f}``.
            Without `fmt_args`, braces are plain text. It is filled in when the assertion is
            reported, and shown as it is if that cannot be done.
        fmt_args: The value of each placeholder: an array, a number or a pytree of them.
        exception_type: What `RuntimeAssertion.check` raises.
        static_info: Any Python data to keep with the assertion. It is not traced. A
            placeholder may name one of its keys.
        fix_fn: ``fix_fn(state, fix_args)`` returns a repaired state. It runs outside the
            computation, so pass it traced values through `fix_args`, never by closure.
        fix_args: A pytree of arrays and numbers for `fix_fn`. In a loop or a batch these are
            the values of the worst failure, unless they are marked as `First` or `Largest`.

    Raises:
        TypeError: The predicate is not boolean, `fix_fn` is not callable, a leaf of `fmt_args`
            or `fix_args` is not a value that JAX can hold, or an argument has the wrong type.
    """
    _require_boolean(predicate)
    _require_static_arguments(message, fmt_args, exception_type, static_info, fix_fn)
    fmt_args = dict(fmt_args or {})
    payload, largest = _unmarked((fmt_args,) if fix_args is NO_ARGS else (fmt_args, fix_args))
    jax.tree.map_with_path(_require_array, payload)
    leaves, tree = jax.tree.flatten(payload)
    is_marked = any(isinstance(part, First | Largest) for part in jax.tree.leaves(fix_args))

    caller: Any = inspect.currentframe().f_back  # type: ignore[union-attr]
    user = calling_user_frame() or caller
    site = Site(
        message=message,
        exception_type=exception_type,
        static_info=dict(static_info or {}),
        fix_fn=fix_fn,
        location=Location(user.f_code.co_filename, user.f_lineno),
        statement=(caller.f_code.co_filename, caller.f_lineno, message),
        tree=tree,
        key_kinds=tuple(jax.random.key_impl(leaf) if is_key(leaf) else None for leaf in leaves),
        numbers=tuple(pair for pair in enumerate(leaves) if _out_of_range(pair[1])),
        largest=largest,
        worst=() if is_marked else tuple(range(len(jax.tree.leaves(payload[0])), len(leaves))),
    )
    emit(Record(predicate, tuple(map(_as_operand, leaves)), (), site, ()))


def check_assertions(like: jax.Array | None = None) -> jax.Array:
    """Whether every assertion so far has passed, as a scalar boolean array.

    Use it to leave a loop early. Outside `with_runtime_assertions` it is always true. Under
    `vmap` each lane gets its own answer.

    Args:
        like: An array whose devices the result takes. Inside `shard_map`, the answer is each
            shard's own along the axes where `like` varies, and shared along the others.
    """
    leaves = jax.tree.leaves(like)
    if not all(map(_is_array_or_number, leaves)):
        raise TypeError(f"check_assertions needs an array or None for like, not {like!r}.")
    passed = bind_check(frozenset().union(*(varying_axes(jax.typeof(leaf)) for leaf in leaves)))
    return _placed_like(passed, leaves[0]) if leaves else passed


def _unmarked(payload: tuple[Any, ...]) -> tuple[tuple[Any, ...], frozenset[int]]:
    """The payload without its marks, and the indices of the leaves marked as `Largest`."""
    parts, tree = jax.tree.flatten(payload)
    marked: list[bool] = []
    for index, part in enumerate(parts):
        parts[index] = part.value if isinstance(part, First | Largest) else part
        if not isinstance(part, Largest):
            marked += [False] * len(jax.tree.leaves(parts[index]))
            continue
        for leaf in jax.tree.leaves(part.value):
            if not _is_array_or_number(leaf) or is_key(leaf) or jnp.iscomplexobj(_as_operand(leaf)):
                raise TypeError(f"Largest needs real numbers or arrays of them, not {leaf!r}.")
            marked.append(True)
    return jax.tree.unflatten(tree, parts), frozenset(i for i, mark in enumerate(marked) if mark)


def _placed_like(passed: jax.Array, like: Any) -> jax.Array:
    traced = isinstance(like, jax.core.Tracer) or isinstance(passed, jax.core.Tracer)
    if traced or not getattr(like, "committed", False):
        return passed
    sharding = like.sharding
    if isinstance(sharding, NamedSharding):
        sharding = NamedSharding(sharding.mesh, PartitionSpec())
    return jax.device_put(passed, sharding)


def _out_of_range(value: object) -> bool:
    """A Python number that JAX's default dtype would refuse, or turn into zero or infinity."""
    if type(value) is int:
        integers = np.iinfo(jax.dtypes.canonicalize_dtype(int))
        return not integers.min <= value <= integers.max
    if type(value) is float and value and math.isfinite(value):
        floats = np.finfo(jax.dtypes.canonicalize_dtype(float))
        return not float(floats.tiny) <= abs(value) <= float(floats.max)
    return False


def _as_operand(leaf: Any) -> Any:
    if _out_of_range(leaf):
        largest = float(np.finfo(jax.dtypes.canonicalize_dtype(float)).max)
        return float(max(-largest, min(leaf, largest)))
    return jax.random.key_data(leaf) if is_key(leaf) else leaf


def _require_boolean(predicate: Any) -> None:
    is_array = isinstance(predicate, jax.Array | np.ndarray | np.generic)
    if isinstance(predicate, bool) or (is_array and predicate.dtype == jnp.bool_):
        return
    found = f"an array of {predicate.dtype}" if is_array else f"a {type(predicate).__name__}"
    raise TypeError(
        f"runtime_assert needs a boolean predicate, not {found}. "
        "Pass a comparison such as `x > 0`, and join several with `&`."
    )


def _require_static_arguments(
    message: object, fmt_args: object, exception_type: object, static_info: object, fix_fn: object
) -> None:
    named = isinstance(fmt_args, Mapping) and all(isinstance(name, str) for name in fmt_args)
    raisable = isinstance(exception_type, type) and issubclass(exception_type, BaseException)
    keyed = isinstance(static_info, Mapping)
    for name, value, right, wanted in (
        ("message", message, isinstance(message, str), "a string"),
        ("fmt_args", fmt_args, fmt_args is None or named, "a dict with string keys"),
        ("exception_type", exception_type, raisable, "an exception class, such as ValueError"),
        ("static_info", static_info, static_info is None or keyed, "a dict"),
        ("fix_fn", fix_fn, fix_fn is None or callable(fix_fn), "callable: fix_fn(state, fix_args)"),
    ):
        if not right:
            raise TypeError(f"runtime_assert needs {name} to be {wanted}. It is {value!r}.")


def _is_array_or_number(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return jnp.issubdtype(value.dtype, jnp.number) or value.dtype == bool
    if isinstance(value, jax.Array):
        return isinstance(jax.typeof(value), jax.core.ShapedArray)
    return isinstance(value, int | float | complex)


def _require_array(path: tuple[Any, ...], leaf: object) -> None:
    if _is_array_or_number(leaf):
        return
    name = ("fmt_args", "fix_args")[path[0].idx] + jax.tree_util.keystr(path[1:])
    advice = "Put it in static_info, in the message itself or in fix_fn's closure."
    if isinstance(leaf, jax.Ref):
        advice = "Pass its current value, `ref[...]`."
    raise TypeError(
        f"runtime_assert cannot record {name}: JAX cannot hold this {type(leaf).__name__} "
        f"as an array. {advice}"
    )
