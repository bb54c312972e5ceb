"""The errors that a wrong dtype raises."""

from __future__ import annotations

import ast

import jax.numpy as jnp

from jaxcrimes._jax_compat.messages import values
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.call_wording import (
    blame,
    pointer,
)
from jaxcrimes.diagnosis.rule import Mistake, message_rule, record_rule, rule
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.sides import Side, branch_sides, carry_sides
from jaxcrimes.evidence.errors.type_clashes import (
    differ_in_dtype,
    dtype_at,
    dtype_name,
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


def _cast(made: Expression | None, dtype: str) -> str:
    if made is None:
        return f"with `.astype(jnp.{dtype})`"
    return f"as in `jnp.asarray({made.text}, jnp.{dtype})`"


@rule("carry-dtype", on=Failure)
def carry_dtype(failure: Failure) -> Mistake | None:
    if (sides := carry_sides(failure)) is None or not differ_in_dtype(*sides):
        return None
    start, end = sides
    blamed: Expression | None
    if kind_of(start.dtype) == _INTEGER and (floored := _with_floor_division(failure, end.made)):
        blamed = end.made
        fix = (
            f"`/` always gives a float. If it should stay whole, write `//`, as in `{floored}`; "
            f"otherwise start the carry as {end.dtype}."
        )
    elif kind_of(start.dtype) < kind_of(end.dtype):
        blamed, fix = start.made, f"Start it as {end.dtype}, {_cast(start.made, end.dtype)}."
    else:
        blamed = end.made
        fix = f"Return it as {start.dtype}, {_cast(end.made, start.dtype)}, or start it as "
        fix += f"{end.dtype}."
    message = (
        f"The carry `{start.owner}{start.part}` starts as {start.dtype}, and the loop's body "
        f"returns it as {end.dtype}. The body is compiled once, so a carry must keep its dtype."
    )
    origins = _origin(start, "it starts as"), _origin(end, "it becomes")
    return blame(failure, blamed, message, fix, origins)


def _with_floor_division(failure: Failure, made: Expression | None) -> str:
    """The code with `//` for each `/`, if that makes it an integer; otherwise ""."""
    call = failure.user_call if failure.says(values.CARRY, values.BRANCHES) else None
    # A loop's or a branch's variables are gone. They are integers if all that went in was.
    dtypes = [dtype_name(leaf.value) for leaf in call.leaves] if call else ["float32"]
    unknown_is_whole = all(kind_of(dtype) <= _INTEGER for dtype in dtypes)

    def floored(code: Expression) -> ast.expr | None:
        match code.node:
            case ast.BinOp(left, operator, right):
                one, other = floored(code.beside(left)), floored(code.beside(right))
                operator = ast.FloorDiv() if isinstance(operator, ast.Div) else operator
                return ast.BinOp(one, operator, other) if one and other else None
            case ast.Call(function, [test, *choices]) if code.scope.api_name(code.node) == "where":
                parts = [floored(code.beside(each)) for each in choices]
                return ast.Call(function, [test, *filter(None, parts)], []) if all(parts) else None
            case ast.Call():
                return code.node if code.scope.api_name(code.node) in ("len", "int") else None
        dtype = "" if code.is_stale else dtype_at(code.known())
        return code.node if (kind_of(dtype) == _INTEGER if dtype else unknown_is_whole) else None

    node = floored(made) if made and true_division(made) else None
    return ast.unparse(node) if node else ""


def _branch(side: Side) -> str:
    return f"`{side.part}` of {side.owner}" if side.part else side.owner


@rule("branch-dtype", on=Failure)
def branch_dtype(failure: Failure) -> Mistake | None:
    if (sides := branch_sides(failure)) is None or not differ_in_dtype(*sides):
        return None
    narrow, wide = sorted(sides, key=lambda s: (kind_of(s.dtype), jnp.dtype(s.dtype).itemsize))
    blamed, fix = (
        narrow.made,
        f"Make {_branch(narrow)} {wide.dtype}, {_cast(narrow.made, wide.dtype)}.",
    )
    if kind_of(narrow.dtype) == _INTEGER and (floored := _with_floor_division(failure, wide.made)):
        is_computed = narrow.made is None or not isinstance(narrow.made.node, ast.Constant)
        blamed = wide.made if is_computed else blamed
        fix += f" If both should be whole, write `{floored}`: `/` always gives a float."
    message = (
        f"The result is {narrow.dtype} from {_branch(narrow)} and {wide.dtype} from "
        f"{_branch(wide)}. It needs one dtype, whichever branch runs, and JAX converts neither."
    )
    origins = _origin(narrow, "one branch gives"), _origin(wide, "the other gives")
    return blame(failure, blamed, message, fix, origins)


@message_rule("float-for-integer", values.FLOAT_SIZE, values.FLOAT_INDEX)
def float_for_integer(failure: Failure) -> Mistake | None:
    if failure.demand:
        return None
    if failure.says(values.MIXED_INTEGERS):
        message = "The start indices are integers of different dtypes."
        return blame(failure, None, message, "Cast them all with `.astype(jnp.int32)`.")
    given, is_size = integer_arguments(failure), failure.says(values.FLOAT_SIZE)
    floats = [each for each in given if kind_of(dtype_at(each)) >= _FLOAT]
    unknown = [each for each in given if not dtype_at(each) and _is_computed(each)]
    suspect = next(iter(floats or sorted(unknown, key=lambda e: not true_division(e))), None)
    wanted = "A size must be an integer" if is_size else "An index, id or label must be an integer"
    if suspect is None:
        return blame(failure, None, f"{wanted}, and this is a float.", _as_integer(None, is_size))
    made = suspect.made()
    dtype = "" if isinstance(suspect.value, float) else dtype_at(suspect)
    message, fix = (
        f"{wanted}, and `{suspect.text}` is {dtype or 'a float'}",
        _as_integer(made, is_size),
    )
    if (rounding := made.scope.api_name(made.node)) in _ROUNDING:
        message += f": `{rounding}` returns whole numbers, but as floats."
    elif true_division(made):
        message += ": `/` always gives a float."
        if floored := _with_floor_division(failure, made):
            fix = f"Write `//` for `/`: `{floored}`."
    else:
        message += ". JAX does not convert it, even if it is whole."
        origin = made.origin(f"`{suspect.text}` is made here")
        return blame(failure, None, message, _as_integer(suspect, is_size), [origin])
    return blame(failure, made, message, fix)


def _is_computed(expression: Expression) -> bool:
    return not isinstance(expression.node, ast.Constant | ast.Name | ast.Attribute)


def _as_integer(suspect: Expression | None, is_size: bool) -> str:
    if is_size:
        return f"Convert it, as in `int({suspect.text if suspect else 'x'})`, which rounds down."
    return f"Convert it, {_cast(suspect, 'int32')}."


def _with_dtype(failure: Failure, dtype: str) -> tuple[str, tuple[Origin, ...]]:
    """What to call the operand that has this dtype, and the line that made it."""
    for each in operands(failure, lambda name: name == dtype)[:1]:
        origin = each.made().origin(f"`{each.text}` is made here")
        return f"`{each.text}`", elsewhere(failure.span, origin)
    return "", ()


@record_rule("two-dtypes", values.TWO_DTYPES, values.NO_PROMOTION)
def two_dtypes(failure: Failure, said: values.TwoDtypes) -> Mistake | None:
    if min(map(kind_of, pair := (said.first, said.second))) < 0:
        return None
    odd, wanted = sorted(pair, key=lambda dtype: (kind_of(dtype), jnp.dtype(dtype).itemsize))
    if said.are_loop_bounds and kind_of(wanted) == _FLOAT:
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


@record_rule("refused-dtype", values.REFUSED_DTYPE)
def refused_dtype(failure: Failure, said: values.RefusedDtype) -> Mistake | None:
    dtype, operation = said.dtype, said.operation
    if kind_of(dtype) < 0:
        return None
    name, origins = _with_dtype(failure, dtype)
    what = quote(failure.expression) if failure.expression else "This operation"
    message = f"{what} is not defined for {dtype}" + (f", which {name} is." if name else ".")
    if operation in _BITWISE:
        fix = (
            f"`{_BITWISE[operation]}` takes booleans or integers, and binds more tightly than a "
            "comparison. Give it comparisons, each in brackets, as in `(x > 0) & (x < 1)`."
        )
    elif said.wants_condition:
        fix = "Give it a comparison, such as `mask > 0`, as the condition."
    elif dtype == "bool":
        fix = "Convert the mask with `.astype(int)`. For logic, write `~a` and `a & ~b`."
    elif kind_of(dtype) > _FLOAT:
        fix = "Take `.real` or `jnp.abs` of it first."
    else:
        wanted = "int32" if said.wants_integers or operation.startswith("shift") else "float32"
        example = f": `jnp.asarray({name[1:-1]}, jnp.{wanted})`" if name else ""
        fix = f"Give it {wanted} instead{example}."
    return Mistake(failure.span, message, fix, origins)


@message_rule("negative-power", values.NEGATIVE_POWER)
def negative_power(failure: Failure) -> Mistake:
    bases = (f"`{each.text}`" for each in operands(failure, lambda d: kind_of(d) == _INTEGER))
    message = f"{next(bases, 'The base')} is an integer, so its power cannot be a fraction."
    return blame(failure, None, message, "Make the base a float first, as in `(1.0 * x) ** -1`.")


@record_rule("integer-too-large", values.TOO_LARGE)
def integer_too_large(failure: Failure, said: values.Overflow) -> Mistake | None:
    if not (failure.shows_jax or failure.is_filtered or failure.library == "jax"):
        return None
    number, dtype = said
    holders = (e for e in operands(failure, bool) if type(e.value) is int and e.value == number)
    holder, limits = next(holders, None), jnp.iinfo(dtype)
    if dtype != "int32":
        fix = "Use a dtype that holds it, such as `jnp.int32`."
    elif 0 <= number < 2**32:
        fix = f"For bit arithmetic write `jnp.uint32({number})`, and for a quantity `float(...)`."
    else:
        fix = f"If it is a quantity, make it a float. For exact integers, call {X64}."
    name = f"`{holder.text}`" if holder else "A Python integer here"
    message = f"{name} is {number:,}, and {dtype} holds only {limits.min:,} to {limits.max:,}."
    made = pointer(holder.made() if holder else None, f"{name} is made here")
    return blame(failure, None, message, fix, [made])


torch_cast = habits.habit_rule("torch-cast", "dtypes")
