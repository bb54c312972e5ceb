"""The errors that a wrong dtype raises."""

from __future__ import annotations

import ast
import dataclasses

import jax.numpy as jnp

from jaxcrimes._jax_compat.messages import values
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.type_clashes import (
    Side,
    branch_sides,
    carry_sides,
    dtype_at,
    integer_arguments,
    kind_of,
    operands,
    true_division,
)
from jaxcrimes.source import Origin, Span

X64 = '`jax.config.update("jax_enable_x64", True)` before any array is made'
_ROUNDING = ("floor", "ceil", "round", "rint", "trunc", "fix")
_BITWISE = {"and": "&", "or": "|", "xor": "^", "not": "~"}
_INTEGER, _FLOAT = 1, 2


def elsewhere(blamed: Span, *origins: Origin | None) -> tuple[Origin, ...]:
    by_line = {(each.file, each.line): each for each in reversed(origins) if each}
    by_line.pop((blamed.file, blamed.line), None)
    return tuple(reversed(by_line.values()))


def _origin(side: Side, verb: str) -> Origin | None:
    return side.made.origin(f"{verb} {side.dtype} here") if side.made else None


def _refused_here(failure: Failure) -> Origin:
    return Origin(failure.span.file, failure.span.line, "JAX refuses it here")


def _cast(made: Expression | None, dtype: str) -> str:
    if made is None:
        return f"with `.astype(jnp.{dtype})`"
    return f"as in `jnp.asarray({made.text}, jnp.{dtype})`"


@rule("carry-dtype", on=Failure, rank=6)
def carry_dtype(failure: Failure) -> Mistake | None:
    if (sides := carry_sides(failure)) is None or min(kind_of(s.dtype) for s in sides) < 0:
        return None
    start, end = sides
    division = true_division(end.made)
    blamed: Expression | None
    if kind_of(start.dtype) == _INTEGER and division and _halves(division):
        blamed = division
        fix = (
            f"`/` always gives a float. If it should stay whole, write `//` in `{division.text}`; "
            f"otherwise start the carry as {end.dtype}."
        )
    elif kind_of(start.dtype) < kind_of(end.dtype):
        blamed, fix = start.made, f"Start it as {end.dtype}, {_cast(start.made, end.dtype)}."
    else:
        blamed = end.made
        fix = f"Return it as {start.dtype}, {_cast(end.made, start.dtype)}, or start it as "
        fix += f"{end.dtype}."
    span = blamed.span if blamed else failure.span
    origins = _origin(start, "it starts as"), _origin(end, "it becomes"), _refused_here(failure)
    return Mistake(
        span,
        f"{start.name} starts as {start.dtype}, and the loop's body returns it as {end.dtype}. "
        "The body is compiled once, so a carry must keep its dtype.",
        fix,
        elsewhere(span, *origins),
    )


def _halves(division: Expression) -> bool:
    return type(division.scope.value_of(getattr(division.node, "right", None))) is int


@rule("branch-dtype", on=Failure, rank=6)
def branch_dtype(failure: Failure) -> Mistake | None:
    if (sides := branch_sides(failure)) is None or min(kind_of(s.dtype) for s in sides) < 0:
        return None
    narrow, wide = sorted(sides, key=lambda s: (kind_of(s.dtype), jnp.dtype(s.dtype).itemsize))
    blamed, fix = narrow.made, f"Make {narrow.name} {wide.dtype}, {_cast(narrow.made, wide.dtype)}."
    if kind_of(narrow.dtype) == _INTEGER and (half := true_division(wide.made)) and _halves(half):
        is_computed = narrow.made is None or not isinstance(narrow.made.node, ast.Constant)
        blamed = half if is_computed else blamed
        fix += f" If both should be whole, write `//` in `{half.text}`: `/` always gives a float."
    span = blamed.span if blamed else failure.span
    origins = _origin(narrow, "one branch gives"), _origin(wide, "the other gives")
    return Mistake(
        span,
        f"The result is {narrow.dtype} from {narrow.name} and {wide.dtype} from {wide.name}. "
        "It needs one dtype, whichever branch runs, and JAX converts neither.",
        fix,
        elsewhere(span, *origins, _refused_here(failure)),
    )


@rule("float-for-integer", on=Failure, rank=6)
def float_for_integer(failure: Failure) -> Mistake | None:
    is_size = failure.says(values.FLOAT_SIZE)
    if failure.demand or not (is_size or failure.says(values.FLOAT_INDEX)):
        return None
    given = integer_arguments(failure)
    floats = [each for each in given if kind_of(dtype_at(each)) >= _FLOAT]
    unknown = [each for each in given if not dtype_at(each) and _is_computed(each)]
    suspect = next(iter(floats or sorted(unknown, key=lambda e: not true_division(e))), None)
    if "got: int" in failure.text and "float" not in failure.text:
        message = "The start indices are integers of different dtypes."
        return Mistake(failure.span, message, "Cast them all with `.astype(jnp.int32)`.")
    wanted = "A size must be an integer" if is_size else "An index, id or label must be an integer"
    if suspect is None:
        return Mistake(failure.span, f"{wanted}, and this is a float.", _as_integer(None, is_size))
    made = suspect.made()
    dtype = "" if isinstance(suspect.value, float) else dtype_at(suspect)
    message = f"{wanted}, and `{suspect.text}` is {dtype or 'a float'}"
    span, fix = failure.span, _as_integer(suspect, is_size)
    if (rounding := made.scope.api_name(made.node)) in _ROUNDING:
        span, fix = made.span, _as_integer(made, is_size)
        message += f": `{rounding}` returns whole numbers, but as floats."
    elif division := true_division(made):
        span, fix = division.span, f"Write `//` for `/` in `{division.text}`."
        message += ": `/` always gives a float."
        if kind_of(dtype_at(division.beside(division.node.left))) >= _FLOAT:  # type: ignore[attr-defined]
            fix = _as_integer(made, is_size)
    else:
        message += ". JAX does not convert it, even if it is whole."
    origin = made.origin(f"`{suspect.text}` is made here")
    return Mistake(span, message, fix, elsewhere(span, origin, _refused_here(failure)))


def _is_computed(expression: Expression) -> bool:
    return not isinstance(expression.node, ast.Constant | ast.Name | ast.Attribute)


def _as_integer(suspect: Expression | None, is_size: bool) -> str:
    text = suspect.text if suspect else "x"
    return (
        f"Convert it, as in `int({text})`."
        if is_size
        else f"Convert it, {_cast(suspect, 'int32')}."
    )


def _with_dtype(failure: Failure, dtype: str) -> tuple[str, tuple[Origin, ...]]:
    """What to call the operand that has this dtype, and the line that made it."""
    for each in operands(failure, lambda name: name == dtype)[:1]:
        origin = each.made().origin(f"`{each.text}` is made here")
        return f"`{each.text}`", elsewhere(failure.span, origin)
    return "", ()


@rule("two-dtypes", on=Failure, rank=6)
def two_dtypes(failure: Failure) -> Mistake | None:
    found = values.TWO_DTYPES.search(failure.text) or values.NO_PROMOTION.search(failure.text)
    pair = [dtype for dtype in found.groups() if dtype] if found else []
    if not pair or min(map(kind_of, pair)) < 0:
        return None
    odd, wanted = sorted(pair, key=lambda dtype: (kind_of(dtype), jnp.dtype(dtype).itemsize))
    if "fori_loop" in failure.text and kind_of(wanted) == _FLOAT:
        odd, wanted = wanted, odd
    name, origins = _with_dtype(failure, odd)
    other = _with_dtype(failure, wanted)[0]
    return Mistake(
        failure.span,
        f"{name or 'One operand'} is {odd} and {other or 'the other'} is {wanted}. "
        "This operation converts neither.",
        f"Convert {name or f'the {odd} operand'} to {wanted} first, with `jnp.asarray(..., "
        f"jnp.{wanted})`.",
        origins,
    )


@rule("refused-dtype", on=Failure, rank=6)
def refused_dtype(failure: Failure) -> Mistake | None:
    if not (found := values.REFUSED_DTYPE.search(failure.text)):
        return None
    operation, dtype = found[1] or "", [group for group in found.groups() if group][-1]
    if kind_of(dtype) < 0:
        return None
    name, origins = _with_dtype(failure, dtype)
    what = quote(failure.expression) if failure.expression else "This operation"
    message = f"{what} is not defined for {dtype}" + (f", which {name} is." if name else ".")
    wants_integers = "integer dtypes" in failure.text or "shift" in operation
    if operation in _BITWISE:
        fix = (
            f"`{_BITWISE[operation]}` takes booleans or integers, and binds more tightly than a "
            "comparison. Give it comparisons, each in brackets, as in `(x > 0) & (x < 1)`."
        )
    elif "must be boolean" in failure.text:
        fix = "Give it a comparison, such as `mask > 0`, as the condition."
    elif dtype == "bool":
        fix = "Convert the mask with `.astype(int)`. For logic, write `~a` and `a & ~b`."
    elif kind_of(dtype) > _FLOAT:
        fix = "Take `.real` or `jnp.abs` of it first."
    else:
        wanted = "int32" if wants_integers else "float32"
        example = f": `jnp.asarray({name[1:-1]}, jnp.{wanted})`" if name else ""
        fix = f"Give it {wanted} instead{example}."
    return Mistake(failure.span, message, fix, origins)


@rule("negative-power", on=Failure, rank=6)
def negative_power(failure: Failure) -> Mistake | None:
    if not failure.says(values.NEGATIVE_POWER):
        return None
    base = next((f"`{e.text}`" for e in operands(failure, lambda d: kind_of(d) == _INTEGER)), "")
    return Mistake(
        failure.span,
        f"{base or 'The base'} is an integer, so its power would be one too, and cannot be a "
        "fraction.",
        "Make the base a float first, as in `(1.0 * x) ** -1`.",
    )


@rule("integer-too-large", on=Failure, rank=6)
def integer_too_large(failure: Failure) -> Mistake | None:
    found = values.TOO_LARGE.search(failure.text)
    if not found or not (failure.shows_jax or failure.is_filtered or failure.library == "jax"):
        return None
    number, dtype = int(found[1] or found[3]), found[2] or "int32"
    holders = (e for e in operands(failure, bool) if type(e.value) is int and e.value == number)
    holder, limits = next(holders, None), jnp.iinfo(dtype)
    if dtype != "int32":
        fix = "Use a dtype that holds it, such as `jnp.int32`."
    elif 0 <= number < 2**32:
        fix = f"For bit arithmetic write `jnp.uint32({number})`, and for a quantity `float(...)`."
    else:
        fix = f"If it is a quantity, make it a float. For exact integers, call {X64}."
    mistake = Mistake(
        failure.span,
        f"{f'`{holder.text}` is' if holder else 'A Python integer here is'} {number:,}, and "
        f"{dtype} holds only {limits.min:,} to {limits.max:,}.",
        fix,
    )
    origin = holder.made().origin(f"`{holder.text}` is made here") if holder else None
    return dataclasses.replace(mistake, origins=elsewhere(failure.span, origin))


@rule("torch-cast", on=Failure, rank=0)
def torch_cast(failure: Failure) -> Mistake | None:
    return habits.mistake_of(failure, "dtypes")
