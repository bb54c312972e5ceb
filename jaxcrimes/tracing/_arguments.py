"""Reads example arguments from a command line: array types, literals, and pytrees of them."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxcrimes.errors import UsageError, did_you_mean
from jaxcrimes.tracing._values import short_dtype

_LONG_NAMES = (
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool"),
)
_DTYPES = {name: long for long in _LONG_NAMES for name in (short_dtype(long), long)}
_KEY = "key"
# Text in quotes, or the empty brackets of a scalar's type, which Python cannot parse.
_SCALAR = re.compile(r"""('[^']*'|"[^"]*")|(?<=\w)\[\s*\]""")
_ADVICE = (
    "Give an array type such as `f32[8,3]`, `i32[]` or `key[]`; a Python literal such as `3` or "
    "`\"'mean'\"`; or a tuple, list or dict of those. Put each in quotes if it has a space."
)


def parse_arguments(words: Sequence[str]) -> tuple[list[Any], dict[str, Any]]:
    """`NAME=ARG` is passed by keyword. An array type becomes a `jax.ShapeDtypeStruct`."""
    args, kwargs = [], {}
    for word in words:
        name, equals, rest = word.partition("=")
        if equals and name.isidentifier():
            kwargs[name] = _parse(rest)
        else:
            args.append(_parse(word))
    return args, kwargs


def _parse(word: str) -> Any:
    source = _SCALAR.sub(lambda match: match[1] or "[()]", word.strip())
    try:
        return _value(ast.parse(source, mode="eval").body)
    except _Unreadable as error:
        why = f": {error}"
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        why = ". "
    raise UsageError(f"Cannot read the argument `{word}`{why}".strip(), _ADVICE)


class _Unreadable(Exception):
    pass


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.List(elts=items):
            return list(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            return {ast.literal_eval(k or ""): _value(v) for k, v in zip(keys, values, strict=True)}
        case ast.Name(id=name):
            return _array_type(name, [])
        case ast.Subscript(value=ast.Name(id=name), slice=sizes):
            return _array_type(name, sizes.elts if isinstance(sizes, ast.Tuple) else [sizes])
    return ast.literal_eval(node)


def _array_type(name: str, sizes: list[ast.expr]) -> jax.ShapeDtypeStruct:
    if name != _KEY and name not in _DTYPES:
        close = did_you_mean(name, [*_DTYPES, _KEY, "True", "False", "None"])
        raise _Unreadable(f"`{name}` is no dtype. {close}")
    shape = [size.value if isinstance(size, ast.Constant) else None for size in sizes]
    if not all(type(size) is int and size < 2**63 for size in shape):
        raise _Unreadable("each size must be a whole number, 0 or more.")
    if name == _KEY:
        return jax.ShapeDtypeStruct(shape, jax.eval_shape(jax.random.key, 0).dtype)
    return jax.ShapeDtypeStruct(shape, jax.dtypes.canonicalize_dtype(jnp.dtype(_DTYPES[name])))
