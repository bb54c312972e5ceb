"""Gives a value the dtype that JAX asks for, where that loses nothing."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import jax.numpy as jnp

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.functions import GRADIENTS
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.sides import Side, branch_sides, carry_sides
from jaxcrimes.evidence.errors.type_clashes import integer_arguments, true_division
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals.editor import Editor


def wider_carry(failure: Failure) -> Iterator[Proposal]:
    """Not for a count that the body divides, where `//` may have been meant."""
    sides = carry_sides(failure)
    if sides and not (sides[0].dtype.startswith("int") and _is_quotient(sides[1].made)):
        yield from _widened(*sides, "Start the carry as {}, as the body returns it.")


def _is_quotient(made: Expression | None) -> bool:
    division = true_division(made)
    return division is not None and type(getattr(division.node.right, "value", 0)) is int  # type: ignore[attr-defined]


def wider_branch(failure: Failure) -> Iterator[Proposal]:
    if sides := branch_sides(failure):
        for narrow, wide in (sides, sides[::-1]):
            yield from _widened(narrow, wide, "Return {} from both branches.")


def _widened(narrow: Side, wide: Side, meaning: str) -> Iterator[Proposal]:
    is_known = hasattr(jnp, narrow.dtype) and hasattr(jnp, wide.dtype)
    if narrow.whole and is_known and jnp.promote_types(narrow.dtype, wide.dtype) == wide.dtype:
        code = narrow.whole.part(narrow.path)
        if not narrow.path or code is not narrow.whole:
            yield _cast(code, wide.dtype).proposal(meaning.format(wide.dtype), Kind.REWRITE)


def _cast(code: Expression, dtype: str) -> Editor:
    editor, node = Editor(code.span), code.node
    if isinstance(node, ast.Constant) and type(node.value) is int and dtype.startswith("float"):
        return editor.replace(node, repr(float(node.value)))
    return editor.wrap(node, "jax.numpy.asarray", editor.name(f"jax.numpy.{dtype}"))


def float_input(failure: Failure) -> Iterator[Proposal]:
    """Only a number that is written out. An array of integers may be the wrong argument."""
    call = failure.user_call
    wrapper = call.wrapper(*GRADIENTS) if call else None
    for argument in call.arguments if call and wrapper else ():
        code, positions = argument.expression, wrapper.listed("argnums", 0)  # type: ignore[union-attr]
        if argument.position in positions and code and isinstance(code.node, ast.Constant):
            yield _cast(code, "float32").proposal("Pass a float.", Kind.RESPELLING)


def tangent(failure: Failure) -> Iterator[Proposal]:
    match failure.call:
        case ast.Call(args=[_, ast.Tuple(primals), ast.Tuple(tangents)]):
            editor = Editor(failure.span)
            for primal, node in zip(primals, tangents, strict=False):
                dtype = getattr(failure.scope.value_of(primal), "dtype", None)
                is_other = str(dtype) != str(getattr(failure.scope.value_of(node), "dtype", ""))
                if dtype and is_other and jnp.issubdtype(dtype, jnp.floating):
                    editor.wrap(node, "jax.numpy.asarray", f"{editor.operand(primal)}.dtype")
            yield editor.proposal("Give each tangent its input's dtype.", Kind.RESPELLING)


def whole_number(failure: Failure) -> Iterator[Proposal]:
    """An index that has been rounded, and is still a float."""
    for given in integer_arguments(failure):
        made = given.made()
        if made.scope.api_name(made.node) in ("floor", "ceil", "round", "rint", "trunc"):
            editor = Editor(given.span)
            editor.replace(given.node, f"{editor.operand(given.node)}.astype(int)")
            yield editor.proposal("Make the rounded number an integer.", Kind.RESPELLING)


def floor_division(failure: Failure) -> Iterator[Proposal]:
    """Not where the quotient has a name and a fraction, which other code may need."""
    for given in integer_arguments(failure):
        division = true_division(made := given.made())
        is_whole = isinstance(given.value, float) and given.value.is_integer()
        if (
            division
            and isinstance(node := division.node, ast.BinOp)
            and (made is given or is_whole)
        ):
            editor = Editor(division.span)
            at = editor.text.index("/", editor.end(node.left))
            editor.put(at, at + 1, "//")
            yield editor.proposal("Divide with `//`, which rounds down.", Kind.RESPELLING, "//")
