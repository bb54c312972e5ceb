"""Numbers that do not fit in their dtype, for which JAX raises nothing."""

from __future__ import annotations

import ast

import jax.numpy as jnp

from jaxcrimes.diagnosis.observers.integers import FractionLost, Wraparound
from jaxcrimes.diagnosis.observers.narrowing import Narrowing
from jaxcrimes.diagnosis.observers.wrapping import is_bit_mixing, is_magnitude
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.rules.dtypes.errors import X64, elsewhere
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.syntax import calls_reached, is_in_branch, statement_path
from jaxcrimes.source import Origin


@rule("cut-to-32-bits", on=Narrowing)
def cut_to_32_bits(cut: Narrowing) -> Mistake | None:
    before, after = ([f"{number.item():,}" for number in side] for side in (cut.before, cut.after))
    if cut.after.dtype.kind == "i" and is_bit_mixing(cut.span):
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
    is_masked = any(name in ("where", "select") for name, _ in calls_reached(span, hops=1))
    if is_masked or is_in_branch(span) or is_bit_mixing(span):
        return None
    if wrap.dtype.kind == "u" and wrap.rank < 2 and not is_magnitude(span):
        return None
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
