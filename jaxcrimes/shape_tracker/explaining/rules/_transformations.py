"""Shape errors of loops, conditionals, `vmap` and `grad`.

JAX's message says which leaf is wrong. Its frames, where they survive, say which value that was.
"""

from __future__ import annotations

import ast
import contextlib

import jax
from jax.extend.core import ClosedJaxpr

from jaxcrimes._jax_compat import tracers
from jaxcrimes._jax_compat.messages import (
    derivatives,
    shape_words,
    shapes,
    structures,
    text_of_error,
)
from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.evidence.code.arguments import plain_path
from jaxcrimes.evidence.code.containers import Path
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.wrappers import Callee, callee_of
from jaxcrimes.evidence.errors.sides import (
    branch_functions,
    branch_sides,
    carry_sides,
    loop_parts,
)
from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall, Input
from jaxcrimes.shape_tracker.explaining._mismatch import Mismatch, Suspect, axes_differ, shapes_of
from jaxcrimes.shape_tracker.recording import Shape, is_array, written_name
from jaxcrimes.shape_tracker.report import Change
from jaxcrimes.source import Origin

_IN_AXES = "as its entry in `in_axes`."


def _typed(name: str, dtype: str, shape: Shape) -> Input:
    argument = Input(name, shape, dtype)
    with contextlib.suppress(TypeError):  # a key's dtype cannot be made from its name
        argument.dtype = jax.numpy.dtype(dtype)
    return argument


def _difference(first: Input, second: Input) -> tuple[str, str, list[Suspect]]:
    """Words for each side, and both as suspects with the axis that differs."""
    if first.shape == second.shape:
        return f"dtype {first.dtype}", f"dtype {second.dtype}", [(first, None), (second, None)]
    axis = None
    if len(first.shape) == len(second.shape):
        axis = next(i for i, size in enumerate(first.shape) if size != second.shape[i])
    return f"shape {first.shape}", f"shape {second.shape}", [(first, axis), (second, axis)]


def _line_of(whole: Expression | None, path: Path, note: str) -> list[Origin]:
    return [whole.part(path).origin(note)] if whole else []


def _name_of(function: Callee) -> str | None:
    """The name of a function of the user's, unless it is a lambda."""
    return getattr(function.syntax[1], "name", None) if function.syntax else None


def _is_users_own(call: FailedCall) -> bool:
    """A library's own loop has its own names, which would mean nothing to the user."""
    return all(is_jax_file(frame.f_code.co_filename) for frame in call.inner_frames)


def _result_value(call: FailedCall, jaxpr: ClosedJaxpr, index: int, argument: Input) -> None:
    variables = tracers.output_variables(jaxpr)
    if (
        call.recorder
        and index < len(variables)
        and getattr(variables[index].aval, "shape", None) == argument.shape
    ):
        argument.value = call.recorder.values.of_variable(variables[index])


def structure(call: FailedCall) -> Mismatch | None:
    if not call.says(structures.CARRY, structures.BRANCHES):
        return None
    problem = shape_words.structure_difference(text_of_error(call.error), _is_users_own(call))
    if call.says(structures.BRANCHES):
        results = [function.result for function in branch_functions(call)]
        pointers = [each.origin("returns from a branch") for each in results if each]
        message = f"all branches must return the same structure, but {problem}"
        return Mismatch("branch-structure", message, [], pointers=pointers)
    first, body = loop_parts(call)
    pointers = [body.result.origin("returns the new carry")] if body.result else []
    pointers += [first.made().origin("gives the first carry")] if first else []
    message = f"a loop's carry must keep its structure, but {problem}"
    return Mismatch("carry-structure", message, [], pointers=pointers)


def carry(call: FailedCall) -> Mismatch | None:
    if (sides := carry_sides(call)) is None:
        return None
    start, end = sides
    name = start.owner + start.part
    before, after = (_typed(name, side.dtype, side.shape) for side in sides)
    said = call.read(shapes.CARRY)
    for index, (where, first) in enumerate(jax.tree.leaves_with_path(call.refused.initial)):
        if said and plain_path(where) == said.path.keys and call.refused.jaxprs:
            before.value = call.input(name, first).value if is_array(first) else None
            _result_value(call, call.refused.jaxprs[0], index, after)
    if not _is_users_own(call):
        before.name = after.name = _users_name(call, before)
    label = f"`{before.name}`" if before.name else "value"
    before.description, after.description = f"the first {label}", f"the returned {label}"
    was, becomes, suspects = _difference(before, after)
    before.written_at = [start.made.origin(f"starts {label} with {was}")] if start.made else []
    after.written_at = _line_of(end.whole, end.path, f"returns {label} with {becomes}")
    part = end.whole.part(end.path) if end.whole else None
    is_alias = part and isinstance(part.node, ast.Name) and part.text != name
    alias = f" (`{part.text}`)" if part and is_alias else ""
    message = f"the carry {label}{alias} starts with {was}, but the body returns it with {becomes}"
    about_dtype = before.shape == after.shape
    rule = "carry-dtype" if about_dtype else "carry-shape"
    return Mismatch(
        rule, f"{message}; a carry must stay the same", suspects, about_dtype=about_dtype
    )


def _alike(described: Input, candidates: list[Input]) -> list[Input]:
    return [
        a for a in candidates if (a.shape, str(a.dtype)) == (described.shape, str(described.dtype))
    ]


def _users_name(call: FailedCall, described: Input) -> str:
    """The name of the one array on the user's line that has this type, or ""."""
    alike = _alike(described, call.leaves)
    return alike[0].name if len(alike) == 1 else ""


def branches(call: FailedCall) -> Mismatch | None:
    if not ((found := branch_sides(call)) and (said := call.read(shapes.BRANCHES))):
        return None
    numbers, sides = (0, said.other or 1), []
    names = dict(enumerate(map(_name_of, branch_functions(call))))
    for number, each in zip(numbers, found, strict=True):
        name = names.get(number)
        sides.append(_typed(f"{name}(...){found[0].part}" if name else "", each.dtype, each.shape))
        sides[-1].description = f"`{name}`" if name else each.owner
    first, second, suspects = _difference(*sides)
    place = f" at `{found[0].part}`" if found[0].part else ""
    message = f"{sides[0]} returns {first}{place} and {sides[1]} returns {second}"
    for side, each, words in zip(sides, found, (first, second), strict=True):
        side.description = f"the result of {side}"
        side.written_at = _line_of(each.whole, each.path, f"returns {words}{place}")
    if max(numbers) < len(call.refused.jaxprs):
        jaxprs = [call.refused.jaxprs[number] for number in numbers]
        pairs = enumerate(zip(*map(tracers.output_variables, jaxprs), strict=False))
        types = ((i, [(v.aval.shape, v.aval.dtype) for v in pair]) for i, pair in pairs)
        index = next((i for i, (one, other) in types if one != other), 0)
        for side, jaxpr in zip(sides, jaxprs, strict=True):
            _result_value(call, jaxpr, index, side)
    about_dtype = sides[0].shape == sides[1].shape
    rule = "branch-dtype" if about_dtype else "branch-shape"
    message += ", but all branches must return the same"
    return Mismatch(rule, message, suspects, about_dtype=about_dtype)


def _mapped(call: FailedCall) -> list[Input]:
    """The arrays being mapped over, under the user's names where the line has them."""
    named = {id(argument.array): argument for argument in call.leaves}
    leaves = [leaf for leaf in call.refused.mapped if is_array(leaf)]
    found = [named.get(id(leaf)) or call.input("", leaf, "an argument") for leaf in leaves]
    return found or call.leaves


def vmap_sizes(call: FailedCall) -> Mismatch | None:
    suspects: list[Suspect] = []
    for found in shapes.MAPPED_AXIS.read_all(call.text)[:2]:
        described = _typed("", found.dtype, found.shape)
        described.description = "an argument"
        argument = next(iter(_alike(described, _mapped(call))), described)
        if not argument.name:
            argument.name = _users_name(call, argument)
            argument.description = (
                None if argument.name else f"the argument of shape {argument.shape}"
            )
        suspects.append((argument, found.axis % len(argument.shape)))
    if len(suspects) < 2:
        return None
    changes = []
    # With a third size, or two arguments of one size, no single entry would be enough.
    groups = shapes.MAPPED_SIZE.read_all(call.text)
    alone = {each.size for each in groups if each.is_of_one_axis} if len(groups) == 2 else set()
    for (argument, own), (other, mapped) in (suspects, suspects[::-1]):
        if argument.shape[own or 0] in alone:
            size = other.shape[mapped or 0]
            changes += [
                Change(f"If axis {axis} of {argument} is its batch axis, give {axis} {_IN_AXES}")
                for axis in range(len(argument.shape))
                if argument.shape[axis] == size
            ]
            changes.append(Change(f"If every call shares {argument}, give None {_IN_AXES}"))
    message = f"{axes_differ(*suspects)}, but `vmap` maps over both together"
    return Mismatch("vmap-sizes", message, suspects, changes=changes, primitive="vmap")


def vmap_rank(call: FailedCall) -> Mismatch | None:
    if not (found := call.read(shapes.MAPPED_RANK)):
        return None
    arrays = [a for a in _mapped(call) if len(a.shape) == found.rank]
    what = shapes_of(arrays) if len(arrays) == 1 else f"an argument has {found.rank} axes"
    return Mismatch(
        "vmap-rank",
        f"{what}, so `vmap` finds no axis {found.axis} to map over",
        [(argument, None) for argument in arrays],
        changes=[Change(f"If every call shares that argument, give None {_IN_AXES}")],
        primitive="vmap",
    )


def scan_lengths(call: FailedCall) -> Mismatch | None:
    if not (found := call.read(shapes.SCAN_LENGTHS)):
        return None
    arrays = [a for a in _mapped(call) if a.shape]
    if not call.refused.mapped and (first_carry := call.given("init", 1)):
        arrays = [a for a in arrays if a.node not in list(ast.walk(first_carry))]
    for other in arrays[1:]:
        if other.shape[0] != arrays[0].shape[0]:
            suspects: list[Suspect] = [(arrays[0], 0), (other, 0)]
            message = f"{axes_differ(*suspects)}, but `scan` steps along both together"
            return Mismatch("scan-lengths", message, suspects, lambda a, b: a[0] == b[0])
    if arrays and found.number:
        problem = f"axis 0 of {arrays[0]} has {arrays[0].shape[0]}, but `length` is {found.number}"
        return Mismatch("scan-lengths", problem, [(arrays[0], 0)])
    return None


def gradient(call: FailedCall) -> Mismatch | None:
    array, other = call.read(derivatives.NOT_A_SCALAR), call.read(derivatives.NOT_AN_ARRAY)
    if not (array or other):
        return None
    written = call.user_call
    given = [
        *map(Callee.of_function, call.refused.functions),
        *([written.callee] if written else []),
    ]
    function = next((each for each in given if each.result), Callee(""))
    name, returned = _name_of(function), function.result
    subject = f"`{name}`" if name else "the function"
    if array is None:
        advice = Change("To return `(loss, extras)`, pass `has_aux=True`.")
        return Mismatch(
            "grad-of-container",
            f"{subject} returns something other than one array, but `grad` needs a scalar",
            [],
            changes=[advice] if other and other.is_tuple else [],
            primitive="grad",
            pointers=_line_of(returned, (), "returns the result"),
        )
    result = call.refused.result
    output = call.input("", result) if is_array(result) else Input("", array.shape)
    output.written_at = _line_of(returned, (), f"returns shape {output.shape}")
    output.name, output.description = returned.text if returned else "", f"the result of {subject}"
    advice = Change(
        "Reduce the result with `.sum()` or `.mean()`, which give shape (). "
        "For a gradient of each element, use `jax.vmap` or `jax.jacobian`."
    )
    return Mismatch(
        "grad-of-array",
        f"{subject} returns shape {output.shape}, but `grad` needs a scalar",
        [(output, None)],
        changes=[advice],
        primitive="grad",
        pointers=output.written_at,
    )


def callback_result(call: FailedCall) -> Mismatch | None:
    """A solver or the like called the user's function, and could not use what it returned."""
    quoted = shapes.shapes_in(call.text)
    if not call.says(shape_words.BROADCAST) or len(quoted) != 2:
        return None
    for given in map(call.code, call.call.args if call.call else ()):
        result = callee_of(given).result
        values = (call.recorded(each.node, True) for each in (result.history() if result else ()))
        value = next((each for each in values if each is not None), None)
        if value is not None and value.shape in quoted:
            pointers = _line_of(result, (), "returns the result that does not fit")
            returned = Input(f"{given.text}(...)", value.shape, value.aval.dtype)
            returned.value, returned.written_at = value, pointers
            other = quoted[1 - quoted.index(value.shape)]
            return Mismatch(
                "callback-result",
                f"`{given.text}` returns shape {value.shape}, but `{written_name(call.node)}` "
                f"combines that with shape {other}",
                [(returned, None)],
                pointers=pointers,
            )
    return None


RULES = (structure, carry, branches, vmap_sizes, vmap_rank, scan_lengths, gradient, callback_result)
