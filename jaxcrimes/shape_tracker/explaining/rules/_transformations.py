"""Shape errors of loops, conditionals, `vmap` and `grad`.

JAX's message says which leaf is wrong. Its frames, where they survive, say which value that was.
"""

from __future__ import annotations

import ast
import contextlib
import re

import jax
from jax.extend.core import ClosedJaxpr

from jaxcrimes._jax_compat import tracers
from jaxcrimes._jax_compat.messages import shape_details
from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.shape_tracker.explaining._failed_call import Argument, FailedCall, Keys
from jaxcrimes.shape_tracker.explaining._mismatch import (
    Mismatch,
    Suspect,
    axes_differ,
    shapes_in,
    shapes_of,
)
from jaxcrimes.shape_tracker.explaining._source_places import element_at
from jaxcrimes.shape_tracker.recording import is_array, written_name
from jaxcrimes.shape_tracker.report import Change
from jaxcrimes.source import (
    Origin,
    Span,
    evaluate,
    function_syntax,
    is_user_file,
    returned_expression,
    sole_value,
    text_of,
)

# Where each loop takes its first carry: the keyword and the position.
_INITIAL = {"scan": ("init", 1), "while_loop": ("init_val", 2), "fori_loop": ("init_val", 3)}
_IN_AXES = "as its entry in `in_axes`."


def _typed(name: str, dtype: str, sizes: str) -> Argument:
    argument = Argument(name, tuple(int(size) for size in sizes.split(",") if size), dtype)
    with contextlib.suppress(TypeError):  # a key's dtype cannot be made from its name
        argument.dtype = jax.numpy.dtype(dtype)
    return argument


def _difference(first: Argument, second: Argument) -> tuple[str, str, list[Suspect]]:
    """Words for each side, and both as suspects with the axis that differs."""
    if first.shape == second.shape:
        return f"dtype {first.dtype}", f"dtype {second.dtype}", [(first, None), (second, None)]
    axis = None
    if len(first.shape) == len(second.shape):
        axis = next(i for i, size in enumerate(first.shape) if size != second.shape[i])
    return f"shape {first.shape}", f"shape {second.shape}", [(first, axis), (second, axis)]


def _keys(path: str) -> Keys:
    """The keys in a path as `jax.tree_util.keystr` writes it."""
    parts = re.findall(r"\[(\d+)\]|\['([^']*)'\]|\.(\w+)", path)
    return tuple(int(index) if index else key or attribute for index, key, attribute in parts)


def _returned(function: object, keys: Keys, note: str) -> tuple[ast.expr | None, list[Origin]]:
    """The expression that a function returns at these keys, and its line as an origin."""
    found = function_syntax(function)
    if found is None or not is_user_file(found[0]):
        return None, []
    whole = returned_expression(found[1])
    part = element_at(whole, keys)
    return part, [Origin(found[0], node.lineno, note) for node in (part, whole) if node][:1]


def _users_function(function: object) -> str | None:
    found = function_syntax(function)
    return getattr(found[1], "name", None) if found and is_user_file(found[0]) else None


def _result_value(call: FailedCall, jaxpr: ClosedJaxpr, index: int, argument: Argument) -> None:
    variables = tracers.output_variables(jaxpr)
    if (
        call.recorder
        and index < len(variables)
        and getattr(variables[index].aval, "shape", None) == argument.shape
    ):
        argument.value = call.recorder.values.of_variable(variables[index])


def _structure(text: str) -> str:
    """JAX's description of the first place where two pytrees differ."""
    found = shape_details.STRUCTURE_DIFFERENCE.search(text)
    sentence = shape_details.CLASS_NAME.sub(r"\1", found[1] + found[2] if found else text)
    sentence = shape_details.DICT_KEYS.sub("dict with keys", sentence)
    return sentence[:1].lower() + sentence[1:].rstrip(".;")


def _initial_line(call: FailedCall, keys: Keys, note: str) -> list[Origin]:
    if (node := call.given(*_INITIAL.get(call.function or "", ("", None)))) is None:
        return []
    if isinstance(node, ast.Name):
        node = sole_value(node.id, call.span) or node
    return [Origin(call.span.file, (element_at(node, keys) or node).lineno, note)]


def carry(call: FailedCall) -> Mismatch | None:
    if not (kind := shape_details.CARRY.search(call.text)):
        return None
    is_fori, is_scan, loop = call.function == "fori_loop", kind[1] == "scan", call.refused
    given = call.option("f", 0) if call.function == "scan" else call.option("body_fun", 1 + is_fori)
    body = next(iter(loop.functions), given)
    in_pair = (0,) if is_scan and not is_fori else ()
    syntax = function_syntax(body)
    # A library's own loop has its own names, which would mean nothing to the user.
    is_users = all(is_jax_file(frame.f_code.co_filename) for frame in call.below)
    if not (leaf := shape_details.CARRY_LEAF.search(call.text)):
        pointers = _returned(body, in_pair, "returns the new carry")[1]
        pointers += _initial_line(call, (), "gives the first carry")
        problem = shape_details.CARRY_PART.sub(
            r"\1 `\2` is" if is_users else r"\1 is", _structure(call.text)
        )
        message = f"a loop's carry must keep its structure, but {problem}"
        return Mismatch("carry-structure", message, [], pointers=pointers)

    root, path = leaf[1], leaf[2]
    own_path = path.removeprefix("[1]" if is_scan else "[2]") if is_fori else path
    if is_fori:
        root = "".join(a.arg for a in syntax[1].args.args[1:2]) if syntax else ""
    name, keys = (root or "carry") + own_path, _keys(own_path)
    before, after = _typed(name, leaf[3], leaf[4]), _typed(name, leaf[5], leaf[6])
    for index, (where, first) in enumerate(jax.tree.leaves_with_path(loop.initial)):
        if jax.tree_util.keystr(where) == path and loop.jaxprs:
            before.value = call.argument(name, first).value if is_array(first) else None
            _result_value(call, loop.jaxprs[0], index, after)
    if not is_users:
        before.name = after.name = _users_name(call, before)
    label = f"`{before.name}`" if before.name else "value"
    before.description, after.description = f"the first {label}", f"the returned {label}"
    was, becomes, suspects = _difference(before, after)
    part, after.written_at = _returned(body, in_pair + keys, f"returns {label} with {becomes}")
    before.written_at = _initial_line(call, keys, f"starts {label} with {was}")
    alias = f" (`{part.id}`)" if isinstance(part, ast.Name) and part.id != name else ""
    message = f"the carry {label}{alias} starts with {was}, but the body returns it with {becomes}"
    about_dtype = before.shape == after.shape
    rule = "carry-dtype" if about_dtype else "carry-shape"
    return Mismatch(
        rule, f"{message}; a carry must stay the same", suspects, about_dtype=about_dtype
    )


def _alike(described: Argument, candidates: list[Argument]) -> list[Argument]:
    return [
        a for a in candidates if (a.shape, str(a.dtype)) == (described.shape, str(described.dtype))
    ]


def _users_name(call: FailedCall, described: Argument) -> str:
    """The name of the one array on the user's line that has this type, or ""."""
    alike = _alike(described, call.leaves)
    return alike[0].name if len(alike) == 1 else ""


def branches(call: FailedCall) -> Mismatch | None:
    if not shape_details.BRANCHES.search(text := call.text):
        return None
    given = [call.option("true_fun", 1), call.option("false_fun", 2)]
    if call.function == "switch" and isinstance(given[0], tuple):
        given = list(given[0])
    functions = call.refused.functions or given
    if not (leaf := shape_details.BRANCH_LEAF.search(text)):
        pointers = [o for f in functions for o in _returned(f, (), "returns from a branch")[1]]
        problem = f"all branches must return the same structure, but {_structure(text)}"
        return Mismatch("branch-structure", problem, [], pointers=pointers)

    path = leaf[2] or ""
    sides, numbers = [], []
    for label, dtype, sizes in (leaf.group(1, 3, 4), leaf.group(5, 6, 7)):
        number = int(re.sub(r"\D", "", label) or label == "false_fun")
        defined = _users_function(functions[number]) if number < len(functions) else None
        role = f"branch {number}" if "branch" in label else f"the {label.partition('_')[0]} branch"
        side = _typed(f"{defined or label}(...){path}", dtype, sizes)
        side.description = f"`{defined}`" if defined else role
        sides.append(side)
        numbers.append(number)
    first, second, suspects = _difference(*sides)
    place = f" at `{path}`" if path else ""
    message = f"{sides[0]} returns {first}{place} and {sides[1]} returns {second}"
    for side, number, words in zip(sides, numbers, (first, second), strict=True):
        side.description = f"the result of {side}"
        if number < len(functions):
            note = f"returns {words}{place}"
            side.written_at = _returned(functions[number], _keys(path), note)[1]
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


def _mapped(call: FailedCall) -> list[Argument]:
    """The arrays being mapped over, under the user's names where the line has them."""
    named = {id(argument.array): argument for argument in call.leaves}
    leaves = [leaf for leaf in call.refused.mapped if is_array(leaf)]
    found = [named.get(id(leaf)) or call.argument("", leaf, "an argument") for leaf in leaves]
    return found or call.leaves


def vmap_sizes(call: FailedCall) -> Mismatch | None:
    suspects: list[Suspect] = []
    for found in shape_details.MAPPED_AXIS.findall(call.text)[:2]:
        described = _typed("", found[2], found[3])
        described.description = "an argument"
        argument = next(iter(_alike(described, _mapped(call))), described)
        if not argument.name:
            argument.name = _users_name(call, argument)
            argument.description = (
                None if argument.name else f"the argument of shape {argument.shape}"
            )
        suspects.append((argument, int(found[1]) % len(argument.shape)))
    if len(suspects) < 2:
        return None
    changes = []
    # With a third size, or two arguments of one size, no single entry would be enough.
    groups = shape_details.MAPPED_SIZE.findall(call.text)
    alone = {int(found[2]) for found in groups if found[1]} if len(groups) == 2 else set()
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
    if not (found := shape_details.MAPPED_RANK.search(call.text)):
        return None
    arrays = [a for a in _mapped(call) if len(a.shape) == int(found[2])]
    what = shapes_of(arrays) if len(arrays) == 1 else f"an argument has {found[2]} axes"
    return Mismatch(
        "vmap-rank",
        f"{what}, so `vmap` finds no axis {found[1]} to map over",
        [(argument, None) for argument in arrays],
        changes=[Change(f"If every call shares that argument, give None {_IN_AXES}")],
        primitive="vmap",
    )


def scan_lengths(call: FailedCall) -> Mismatch | None:
    if not (found := shape_details.SCAN_LENGTHS.search(call.text)):
        return None
    arrays = [a for a in _mapped(call) if a.shape]
    if not call.refused.mapped and (first_carry := call.given("init", 1)):
        arrays = [a for a in arrays if a.node not in list(ast.walk(first_carry))]
    for other in arrays[1:]:
        if other.shape[0] != arrays[0].shape[0]:
            suspects: list[Suspect] = [(arrays[0], 0), (other, 0)]
            message = f"{axes_differ(*suspects)}, but `scan` steps along both together"
            return Mismatch("scan-lengths", message, suspects, lambda a, b: a[0] == b[0])
    if arrays and found[1]:
        problem = f"axis 0 of {arrays[0]} has {arrays[0].shape[0]}, but `length` is {found[1]}"
        return Mismatch("scan-lengths", problem, [(arrays[0], 0)])
    return None


def gradient(call: FailedCall) -> Mismatch | None:
    if not (found := shape_details.NOT_A_SCALAR_OUTPUT.search(call.text)):
        return None
    maker = getattr(call.node, "func", None)
    given = evaluate(
        maker.args[0] if isinstance(maker, ast.Call) and maker.args else maker, call.variables
    )
    function = next((f for f in [*call.refused.functions, given] if _returned(f, (), "")[1]), None)
    name = _users_function(function)
    subject = f"`{name}`" if name else "the function"
    if found["shape"] is None:
        advice = Change("To return `(loss, extras)`, pass `has_aux=True`.")
        return Mismatch(
            "grad-of-container",
            f"{subject} returns something other than one array, but `grad` needs a scalar",
            [],
            changes=[advice] if found["tuple"] else [],
            primitive="grad",
            pointers=_returned(function, (), "returns the result")[1],
        )
    result = call.refused.result
    output = (
        call.argument("", result)
        if is_array(result)
        else Argument("", shapes_in(found["shape"])[0])
    )
    part, output.written_at = _returned(function, (), f"returns shape {output.shape}")
    output.name, output.description = text_of(part) if part else "", f"the result of {subject}"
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
    shapes = shapes_in(call.text)
    if not shape_details.BROADCASTING.search(call.text) or len(shapes) != 2:
        return None
    for node in getattr(call.node, "args", ()):
        function = evaluate(node, call.variables)
        result, pointers = _returned(function, (), "returns the result that does not fit")
        if isinstance(result, ast.Name):
            result = sole_value(result.id, Span.of_node(pointers[0].file, result))
        value = call.recorded(result, in_any_function=True) if result else None
        if value is not None and value.shape in shapes:
            returned = Argument(f"{text_of(node)}(...)", value.shape, value.aval.dtype)
            returned.value, returned.written_at = value, pointers
            other = shapes[1 - shapes.index(value.shape)]
            return Mismatch(
                "callback-result",
                f"`{text_of(node)}` returns shape {value.shape}, but `{written_name(call.node)}` "
                f"combines that with shape {other}",
                [(returned, None)],
                pointers=pointers,
            )
    return None


RULES = (carry, branches, vmap_sizes, vmap_rank, scan_lengths, gradient, callback_result)
