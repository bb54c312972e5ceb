"""Edits for shapes that do not fit. Most are guesses, as shapes do not say what was meant."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator

import numpy as np

from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.missing_maps import missing_map
from jaxcrimes.evidence.errors.operands import direct_operands
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals.editor import Editor


def by_position(failure: Failure) -> Iterator[Proposal]:
    """`in_axes` has entries for the arguments that are passed by name."""
    call, node = failure.user_call, failure.call
    vmap = call.wrapper("vmap") if call else None
    if call and node and vmap and node.keywords:
        given = [each.arg for each in node.keywords]
        expected = [call.callee.parameter_at(len(node.args) + at) for at in range(len(given))]
        if given == expected and len(vmap.listed("in_axes")) == len(node.args) + len(given):
            editor = Editor(failure.span)
            for each in node.keywords:
                editor.replace(each, editor.argument(each.value))
            yield editor.proposal("Pass them by position, as `in_axes` counts.", Kind.RESPELLING)


def shared_arguments(failure: Failure) -> Iterator[Proposal]:
    """`in_axes` with None for each argument that lacks the batch axis, for each size of batch."""
    call = failure.user_call
    vmap = call.wrapper("vmap") if call else None
    if not (call and vmap and isinstance(node := vmap.expression.node, ast.Call)):
        return
    if vmap is not call.callee.wrappers[-1] and call.callee.wrappers[-1].name == "vmap":
        return
    if "in_axes" in vmap.options or vmap.library != "jax" or vmap.is_decorator:
        return
    arguments = [a for a in call.arguments if a.position is not None and not a.is_receiver]
    shapes = [{np.shape(leaf.value)[:1] for leaf in each.leaves} for each in arguments]
    for size in sorted({each for sizes in shapes if len(sizes) == 1 for each in sizes} - {()}):
        fitting = [at for at, sizes in enumerate(shapes) if sizes == {size}]
        counts = range(min(len(fitting), len(arguments) - 1, 3), 0, -1)
        for mapped in (each for n in counts for each in itertools.combinations(fitting, n)):
            axes = tuple(0 if at in mapped else None for at in range(len(arguments)))
            names = " and ".join(f"`{arguments[at].name}`" for at in mapped)
            editor = Editor(vmap.span).add_argument(node, f"in_axes={axes}")
            # Where only numbers are left out, nothing else can have been meant.
            is_plain = all(at in mapped or sizes == {()} for at, sizes in enumerate(shapes))
            kind = Kind.RESPELLING if is_plain else Kind.GUESS
            yield editor.proposal(f"Map over {names}, and share the rest.", kind)


def missing_vmap(failure: Failure) -> Iterator[Proposal]:
    if (found := missing_map(failure)) is None:
        return
    call, editor = found.call, Editor(found.call.span)
    given = [each for each in call.arguments if not each.is_receiver]
    axes = tuple(0 if any(each is m for m in found.mapped) else None for each in given)
    if all(each.position is not None for each in given):
        editor.wrap(call.called.node, "jax.vmap", *[f"in_axes={axes}"] * (None in axes))
        meaning = f"Call it once for each example in `{found.mapped[0].name}`."
        yield editor.proposal(meaning, Kind.GUESS, "jax.vmap")


def other_layouts(failure: Failure) -> Iterator[Proposal]:
    """For the two sides of an operator or of a product."""
    is_product = failure.called in ("dot", "matmul") or (
        isinstance(failure.node, ast.BinOp) and isinstance(failure.node.op, ast.MatMult)
    )
    if not (is_product or isinstance(failure.node, ast.BinOp)):
        return
    operands = [each for each in direct_operands(failure) if each.expression]
    for each in operands if len(operands) == 2 else ():
        node, rank = each.expression.node, getattr(each.value, "ndim", 0)  # type: ignore[union-attr]
        editor = Editor(failure.span)
        if rank == 2:
            editor.replace(node, f"{editor.operand(node)}.T")
            yield editor.proposal(f"Transpose `{each.name}`.", Kind.GUESS, "ranspose")
        elif rank == 1 and not is_product:
            editor.replace(node, f"{editor.operand(node)}[:, None]")
            yield editor.proposal(f"Use one entry of `{each.name}` for each row.", Kind.GUESS)
    if is_product and len(operands) == 2:
        editor = Editor(failure.span)
        left, right = (each.expression.node for each in operands)  # type: ignore[union-attr]
        editor.replace(left, editor.operand(right)).replace(right, editor.operand(left))
        yield editor.proposal("Multiply them in the other order.", Kind.GUESS)
