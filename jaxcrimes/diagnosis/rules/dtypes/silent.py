"""Numbers that do not fit in their dtype, for which JAX raises nothing."""

from __future__ import annotations

import ast

import jax.numpy as jnp

from jaxcrimes.diagnosis.observers.integers import FractionLost, Wraparound
from jaxcrimes.diagnosis.observers.narrowing import Narrowing
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.rules.dtypes.errors import X64, elsewhere
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.ingredients import expression_at, ingredients
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.code.uses import calls_reached, uses_of
from jaxcrimes.source import Origin

_BIT_CALLS = {"bitwise_xor", "right_shift", "shift_right_logical", "view", "fold_in"}
_BIT_OPERATORS = (ast.BitXor, ast.BitAnd, ast.RShift, ast.LShift)
_AMOUNT_CALLS = {"abs", "absolute", "mean", "clip", "sqrt", "minimum", "maximum"}


def _is_used_as_bits(stack: Stack) -> bool:
    """As in a hash, a checksum or a generator, which wrap round on purpose."""
    near = (use for use in uses_of(stack) if use.steps <= 2)
    return any(use.operator in _BIT_OPERATORS or use.called in _BIT_CALLS for use in near)


def _is_hash_step(wrap: Wraparound) -> bool:
    """`h * 31 + c`, or a product with a large constant that is no round number."""
    (node, *_), following = statement_path(wrap.stack[0]), uses_of(wrap.stack)
    is_summed = wrap.operation == "add" or any(
        use.operator is ast.Add for use in following if not use.steps
    )
    parts = [node] if isinstance(node, ast.expr) else [getattr(node, "value", None)]
    for made in (
        m
        for part in filter(None, parts)
        for m in ingredients(expression_at(part, wrap.stack), steps=1)
    ):
        is_product = isinstance(getattr(made.node, "op", None), ast.Mult)
        for factor in ingredients(made, steps=2) if is_product else ():
            is_odd = type(number := factor.value) is int and number % 2
            if is_odd and (number > 2**20 or (is_summed and number >= 31 and number % 5)):
                return True
    return False


def _is_used_as_an_amount(stack: Stack) -> bool:
    is_divided = any(use.operator in (ast.Div, ast.FloorDiv) for use in uses_of(stack))
    return is_divided or bool(calls_reached(stack, most_steps=3) & _AMOUNT_CALLS)


@rule("cut-to-32-bits", on=Narrowing)
def cut_to_32_bits(cut: Narrowing) -> Mistake | None:
    before, after = ([f"{number.item():,}" for number in side] for side in (cut.before, cut.after))
    if cut.after.dtype.kind == "i" and _is_used_as_bits((cut.span,)):
        return None
    if len(before) == 1:
        loss, change = f"{before[0]} becomes {after[0]}", "Scale or renumber the values"
    else:
        same = (
            f"both become {after[0]}" if after[0] == after[1] else f"become {' and '.join(after)}"
        )
        loss, change = f"{' and '.join(before)} {same}", "Subtract the first or smallest value"
    return Mistake(
        cut.span,
        f"{cut.name or 'A value here'} has 64 bits, and JAX keeps {cut.after.dtype}: {loss}.",
        f"{change} in NumPy, before JAX gets them. To keep all 64 bits, call {X64}.",
        may_be_meant=True,
    )


@rule("integer-overflow", on=Wraparound)
def integer_overflow(wrap: Wraparound) -> Mistake | None:
    span, limits = wrap.stack[0], jnp.iinfo(wrap.dtype)
    if _is_used_as_bits(wrap.stack) or _is_hash_step(wrap):
        return None
    if wrap.dtype.kind == "u" and wrap.rank < 2 and not _is_used_as_an_amount(wrap.stack):
        return None
    # A remainder of a wrapped product is wrong in number theory, and good enough in a hash.
    near = [use for use in uses_of(wrap.stack) if use.steps <= 1]
    is_reduced = any(use.operator is ast.Mod or use.called in ("mod", "remainder") for use in near)
    sign = {"add": " + ", "sub": " - ", "mul": " * "}.get(wrap.operation, "")
    true = (
        sign.join(f"{each:,}" for each in wrap.operands) + " is" if sign else "the true result is"
    )
    exact = f"{wrap.exact:,.0f}" if abs(wrap.exact) < 2**53 else f"{wrap.exact:.4g}"
    wider = "jnp.int32" if wrap.dtype.itemsize < 4 else "float"
    return Mistake(
        span,
        f"{quote(statement_path(span)[0])} is computed in {wrap.dtype}, which holds {limits.min:,} "
        f"to {limits.max:,}. Here {true} {exact}, so it wraps round.",
        f"Convert an operand first, with `.astype({wider})`."
        + (f" For exact integers, call {X64}." if wrap.dtype.itemsize == 4 else ""),
        tuple(Origin(at.file, at.line, "it is called from here") for at in wrap.stack[1:2]),
        may_be_meant=True,
        is_certain=not is_reduced,
    )


@rule("fraction-dropped", on=FractionLost)
def fraction_dropped(store: FractionLost) -> Mistake:
    node = statement_path(store.span)[0]
    owner = next((n.value for n in ast.walk(node) if getattr(n, "attr", "") == "at"), None)  # type: ignore[attr-defined]
    array = Expression(owner, store.span.file) if owner else None
    made = array.made().origin(f"`{array.text}` is made here") if array else None
    return Mistake(
        store.span,
        f"{f'`{array.text}`' if array else 'The array'} has dtype {store.dtype} and keeps it, so "
        f"{store.value:.6g} is stored as {int(store.value)}.",
        "Make the array a float one, with `dtype=float` or `.astype(float)`. If you want whole "
        "numbers, round and convert the value yourself.",
        elsewhere(store.span, made),
    )
