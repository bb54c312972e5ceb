"""Find every small change that makes the shapes fit. Each is tried on them before it is offered.

Shapes cannot tell which one the user meant, and the wrong one turns an error into a silent bug.
So none is picked: all are listed, each with what it would compute.
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall, Input
from jaxcrimes.shape_tracker.explaining._mismatch import Mismatch, without_leading_ones
from jaxcrimes.shape_tracker.explaining._provenance import Lineage, Link, keeps_shape
from jaxcrimes.shape_tracker.recording import ELEMENTWISE, Shape
from jaxcrimes.shape_tracker.report import Change
from jaxcrimes.source import UNKNOWN, Span, evaluate

_REDUCTIONS = {"mean", "var", "std", "median", "norm", "logsumexp", "argmax", "argmin", "average"}
_REDUCTIONS |= {f"reduce_{name}" for name in ("sum", "prod", "max", "min", "or", "and")}
_MOST_LISTED = 6


class _Option(NamedTuple):
    """A change to one operand. `words` lead up to "has shape", and `code` goes in `span`."""

    words: str
    shape: Shape
    span: Span | None = None
    code: str | None = None
    # False if the operand gets other numbers, and not just the same ones in a new shape.
    keeps_values: bool = True


def as_text(changes: list[Change]) -> str | None:
    if len(changes) < 2:
        return changes[0].description if changes else None
    lines = [f"- {change.description}" for change in changes[:_MOST_LISTED]]
    lines += [f"- And {len(changes) - _MOST_LISTED} more."] if changes[_MOST_LISTED:] else []
    return "\n".join(["Several changes make the shapes fit. Choose by what you meant:", *lines])


def find_changes(
    mismatch: Mismatch, lineages: dict[Input, Lineage], call: FailedCall, in_library: bool
) -> tuple[list[Change], tuple[Input, Link] | None]:
    """The changes, and the latest earlier step in which one of them is to be made."""
    if (accepts := mismatch.fits) is None:
        return mismatch.changes, None
    suspects = [argument for argument, _ in mismatch.suspects]
    earlier: list[Change] = []
    here: list[Change] = []
    batched: list[Change] = []
    culprits: list[tuple[Input, Link]] = []
    for argument in reversed(suspects):

        def fits(shape: Shape, changed: Input = argument) -> bool:
            return accepts(*(shape if a is changed else a.shape for a in suspects))

        seen: set[Shape] = set()
        is_users = bool(argument.name) and (not in_library or argument in call.leaves)
        options: list[tuple[_Option, Link | None]] = [
            *_upstream(argument, lineages[argument], call)
        ]
        options += [(option, None) for option in _direct(argument, call, in_library) if is_users]
        for option, link in options:
            layout = without_leading_ones(option.shape)
            if not fits(option.shape) or (link is None and option.keeps_values and layout in seen):
                continue
            seen |= {layout} if option.keeps_values else set()
            meaning = mismatch.outcome(argument, option.shape) if mismatch.outcome else "which fits"
            change = Change(
                f"{option.words} has shape {option.shape}, {meaning}.", option.span, option.code
            )
            if link is None and not option.keeps_values:
                here.insert(0, change)  # it rests on the dtype as well
            else:
                (earlier if link else here).append(change)
            culprits += [(argument, link)] if link else []
        if is_users and len(argument.shape) > 1 and fits(argument.shape[1:]):
            batched += _map_over_batch(argument, call, in_library)
    # The rest of a layer would still want one example, even if its first operation fitted.
    here = [] if in_library and batched else here
    culprit = max(culprits, key=lambda found: found[1][0].number, default=None)
    return [*mismatch.changes, *earlier, *here, *batched], culprit


def _upstream(
    argument: Input, lineage: Lineage, call: FailedCall
) -> Iterator[tuple[_Option, Link]]:
    """Changes to the last step that changed the shape, if only elementwise steps follow it."""
    partners: list[Shape] = []
    for link in lineage.path:
        step, value = link
        if value.shape != argument.shape:
            return
        if value.twin is not None or step.traced_calls:
            continue
        if keeps_shape(link):
            if step.primitive not in ELEMENTWISE:
                return
            shapes = [parent.shape for parent in step.inputs]
            if value.shape in shapes:
                shapes.remove(value.shape)
            partners += shapes
            continue
        if len(step.inputs) != 1 or step.in_library or not isinstance(node := step.node, ast.expr):
            return
        span = Span.of_node(step.span.file, node)
        line = f"line {step.span.line}"
        line += "" if span.file == call.span.file else f" of {Path(span.file).name}"
        for option in _alternatives(link, node):
            if all(_absorbs(option.shape, partner) for partner in partners):
                words = f"{option.words} on {line}: {argument} then"
                yield option._replace(words=words, span=span if option.code else None), link
        return


def _absorbs(shape: Shape, other: Shape) -> bool:
    sizes = zip(shape[::-1], other[::-1], strict=False)
    return len(other) <= len(shape) and all(b in (1, a) for a, b in sizes)


def _alternatives(link: Link, node: ast.expr) -> Iterator[_Option]:
    """Small changes to a transpose or a reduction."""
    step, value = link
    before, after = step.inputs[0].shape, value.shape
    # A method's arguments are axes, where a function's begin with the array.
    given = node.args if isinstance(node, ast.Call) else []
    is_method = not given or evaluate(given[0], {}) is not UNKNOWN
    array = given[0] if not is_method else getattr(getattr(node, "func", node), "value", None)
    if step.primitive == "transpose" and array is not None:
        yield _Option("Drop the transpose", before, code=_with_suffix(array, ""))
        if len(before) > 2:
            words = "Swap only the last two axes, with `.mT`,"
            yield _Option(words, _swapped(before), code=_with_suffix(array, ".mT"))
    # The reductions of `lax` bind their primitive themselves, and take neither keyword.
    if step.primitive not in _REDUCTIONS or step.events == (step.primitive,) != ("norm",):
        return
    axes = range(len(before))
    position = (not is_method) + (step.primitive == "norm")
    written = [item.value for item in getattr(node, "keywords", ()) if item.arg == "axis"]
    reduced = evaluate(next(iter(written + given[position:]), None), {})
    reduced = reduced if isinstance(reduced, tuple) else (reduced,)
    if len(after) < len(before):
        # Equal sizes leave open which axes were reduced; a literal `axis=` settles it.
        gone = {axis % len(before) for axis in reduced if type(axis) is int}
        choices = (c for c in itertools.combinations(axes, len(after)) if not gone & set(c))
        survivors = [c for c in choices if tuple(before[axis] for axis in c) == after]
        if len(survivors) == 1:
            shape = tuple(before[i] if i in survivors[0] else 1 for i in axes)
            yield _Option(
                "Add `keepdims=True`", shape, code=set_argument(node, "keepdims", None, True)
            )
    for kept in ((), (1,)):
        results = [before[:axis] + kept + before[axis + 1 :] for axis in axes]
        for axis in axes if after in results else ():
            code = set_argument(node, "axis", position, axis)
            yield _Option(f"Reduce over `axis={axis}` instead", results[axis], None, code, False)


def set_argument(node: ast.AST | None, keyword: str, position: int | None, value: object) -> str:
    """A call's code with one argument set to a literal."""
    assert isinstance(node, ast.Call)
    changed, literal = copy.deepcopy(node), ast.Name(repr(value))
    if position is not None and position < len(changed.args):
        changed.args[position] = literal
    else:
        others = [item for item in changed.keywords if item.arg != keyword]
        changed.keywords = [*others, ast.keyword(keyword, literal)]
    return ast.unparse(changed)


def _with_suffix(node: ast.expr, suffix: str) -> str:
    """The expression's code and then `suffix`, with brackets if it would bind to a part of it."""
    is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    code = ast.unparse(node) if is_atom else f"({ast.unparse(node)})"
    return f"{code}{suffix}".removesuffix(".T.T")


def _swapped(shape: Shape) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2])


def _direct(argument: Input, call: FailedCall, in_library: bool) -> Iterator[_Option]:
    """Changes to an operand where it stands in the failed call."""
    shape, node = argument.shape, None if argument.keys else argument.node
    span = Span.of_node(call.span.file, node) if node else None

    def option(words: str, suffix: str, new: Shape) -> _Option:
        code = _with_suffix(node or ast.Name(argument.name), suffix)
        shown = code if len(code) < 80 else f"(...){suffix}"
        shown = shown if '"' in shown else shown.replace("'", '"')  # As the operand's name has it.
        return _Option(f"{words}: `{shown}`", new, span, code if span else None)

    scores = call.arguments[0].shape if call.arguments else ()
    is_integer = getattr(argument.dtype, "kind", "") in ("i", "u")
    if in_library and is_integer and scores and shape == scores[:-1]:
        code = f"jax.nn.one_hot({argument.name}, {scores[-1]})"
        yield _Option(f"If {argument} holds class numbers, `{code}`", scores, keeps_values=False)
    most = max((len(other.shape) for other in call.arguments), default=0)
    adds_axes = shape and call.function not in ("matmul", "dot", "einsum")
    for rank in range(len(shape) + 1, most + 1) if adds_axes else ():
        for new in itertools.combinations(range(rank), rank - len(shape)):
            sizes = iter(shape)
            index = ", ".join("None" if axis in new else ":" for axis in range(new[-1] + 1))
            placed = tuple(1 if axis in new else next(sizes) for axis in range(rank))
            yield option("Add axes" if new[1:] else "Add an axis", f"[{index}]", placed)
    for axis in range(len(shape)):
        if shape[axis] == 1:
            yield option("Drop an axis", f".squeeze({axis})", shape[:axis] + shape[axis + 1 :])
    if len(shape) > 1:
        yield option(f"Transpose {argument}", ".mT" if shape[2:] else ".T", _swapped(shape))


def _map_over_batch(argument: Input, call: FailedCall, in_library: bool) -> Iterator[Change]:
    """A layer or a function that was written for one example, and given a batch."""
    fits = f"one example has shape {argument.shape[1:]}, which fits"
    code = call.frame.f_code
    parameters = code.co_varnames[: code.co_argcount]
    if in_library and isinstance(call.node, ast.Call) and call.arguments == [argument]:
        mapped = f"jax.vmap({ast.unparse(call.node.func)})({argument.name})"
        yield Change(f"If {argument} is a batch, map over it with `{mapped}`: {fits}.")
    elif not in_library and argument.name in parameters and code.co_name.isidentifier():
        yield Change(f"If {argument} is a batch, call `{code.co_name}` through `jax.vmap`: {fits}.")
