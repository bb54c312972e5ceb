"""Shape errors of loops, conditionals, `vmap` and `grad`.

JAX's message says which leaf is wrong. Its frames, where they survive, say which value that was.
"""

from __future__ import annotations

import ast
import contextlib
import re
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat import tracebacks, tracers
from jaxcrimes.shape_tracker._clash import Clash, Suspect, axes_differ, shapes_in, shapes_of
from jaxcrimes.shape_tracker._records import Origin
from jaxcrimes.shape_tracker._site import Argument, Site
from jaxcrimes.shape_tracker._values import is_array
from jaxcrimes.source import (
    UNKNOWN,
    Span,
    evaluate,
    function_syntax,
    is_user_file,
    returned_expression,
    sole_value,
    text_of,
)

_TYPE = r"~?([\w<>]+)\[([\d,]*)\]"
_CARRY_LEAF = re.compile(
    rf"input carry(?: component)?(?: at path)? ?(\S*) has type {_TYPE}\S* "
    rf"but the corresponding output carry component has type {_TYPE}"
)
_BRANCH_LEAF = re.compile(
    rf"output of (\w+ ?\d*?)(?: at path (.+?))? has type {_TYPE}\S* "
    rf"but the corresponding output of (\w+ ?\d*) has type {_TYPE}"
)
_MAPPED = re.compile(rf"axis (-?\d+) of (?:argument )?(.+?) of type {_TYPE}")
# Where each loop takes its first carry: the keyword and the position.
_INITIAL = {"scan": ("init", 1), "while_loop": ("init_val", 2), "fori_loop": ("init_val", 3)}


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


def _keys(path: str) -> list[Any]:
    parts = re.findall(r"\[(\d+)\]|\['([^']*)'\]|\.(\w+)", path)
    return [int(index) if index else key or attribute for index, key, attribute in parts]


def element_at(node: ast.expr | None, keys: list[Any]) -> ast.expr | None:
    """The part of a tuple, list or dict display that these keys lead to."""
    for key in keys:
        if isinstance(node, ast.Tuple | ast.List) and type(key) is int and key < len(node.elts):
            node = node.elts[key]
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            node = next((v for k, v in pairs if getattr(k, "value", UNKNOWN) == key), None)
        else:
            return None
    return node


def _returned(function: Any, keys: list[Any], note: str) -> tuple[ast.expr | None, list[Origin]]:
    """The expression that a function returns at these keys, and its line as an origin."""
    found = function_syntax(function)
    if found is None or not is_user_file(found[0]):
        return None, []
    whole = returned_expression(found[1])
    part = element_at(whole, keys)
    return part, [Origin(found[0], node.lineno, note) for node in (part, whole) if node][:1]


def _result_value(site: Site, jaxpr: Any, index: int, argument: Argument) -> None:
    variables = tracers.output_variables(jaxpr)
    if site.recorder and index < len(variables) and variables[index].aval.shape == argument.shape:
        argument.value = site.recorder.values.of_variable(variables[index])


def _structure(text: str) -> str:
    """JAX's description of the first place where two pytrees differ."""
    sentence = next((line for line in text.splitlines() if ", so " in line), text)
    sentence = re.sub(r"<class '(?:[\w.<>]+\.)?(\w+)'>", r"\1", sentence.strip(" *"))
    sentence = sentence.replace("dict with pytree metadata", "dict with keys")
    return sentence[:1].lower() + re.sub(r", so [^,]*", "", sentence[1:]).rstrip(".;")


def _initial_line(site: Site, keys: list[Any], note: str) -> list[Origin]:
    keyword, position = _INITIAL.get(site.function or "", ("", None))
    if not isinstance(site.node, ast.Call) or position is None:
        return []
    given = [item.value for item in site.node.keywords if item.arg == keyword]
    for node in given + site.node.args[position : position + 1]:
        if isinstance(node, ast.Name):
            node = sole_value(node.id, site.span) or node
        return [Origin(site.span.file, (element_at(node, keys) or node).lineno, note)]
    return []


def carry(site: Site, text: str, frames: list[FrameType]) -> Clash | None:
    if "carry input and carry output must have" not in text:
        return None
    loop = tracebacks.failed_control_flow(frames)
    is_fori = site.function == "fori_loop"
    given = site.option("f", 0) if site.function == "scan" else site.option("body_fun", 1 + is_fori)
    body = loop.functions[0] if loop else given
    returns_pair = [0] if text.startswith("scan") and not is_fori else []
    if not (leaf := _CARRY_LEAF.search(text)):
        pointers = _returned(body, returns_pair, "returns the new carry")[1]
        pointers += _initial_line(site, [], "gives the first carry")
        problem = re.sub(r"(input carry(?: component)?) (\S+) is", r"\1 `\2` is", _structure(text))
        return Clash(
            f"a loop's carry must keep its structure, but {problem}", [], pointers=pointers
        )

    root, path = re.findall(r"^(\w*)(.*)", leaf[1])[0]
    own_path = path.removeprefix("[1]" if text.startswith("scan") else "[2]") if is_fori else path
    if is_fori:
        syntax = function_syntax(body)
        root = "".join(a.arg for a in syntax[1].args.args[1:2]) if syntax else ""
    name = (root or "carry") + own_path
    before, after = _typed(name, leaf[2], leaf[3]), _typed(name, leaf[4], leaf[5])
    was, becomes, suspects = _difference(before, after)
    keys = _keys(own_path)
    part, after.written_at = _returned(
        body, returns_pair + keys, f"returns `{name}` with {becomes}"
    )
    before.written_at = _initial_line(site, keys, f"starts `{name}` with {was}")
    before.description = f"the first `{name}`"
    after.description = f"the returned `{name}`"
    if loop is not None:
        for index, (where, first) in enumerate(jax.tree.leaves_with_path(loop.initial)):
            if jax.tree_util.keystr(where) == path:
                before.value = site.argument(name, first).value if is_array(first) else None
                _result_value(site, loop.jaxprs[0], index, after)
    alias = f" (`{part.id}`)" if isinstance(part, ast.Name) and part.id != name else ""
    message = f"the carry `{name}`{alias} starts with {was}, but the body returns it with {becomes}"
    return Clash(
        f"{message}; a carry must stay the same", suspects, about_dtype=before.shape == after.shape
    )


def branches(site: Site, text: str, frames: list[FrameType]) -> Clash | None:
    if not re.match(r"(cond|switch) branch(es| outputs) must have", text):
        return None
    conditional = tracebacks.failed_control_flow(frames)
    given = [site.option("true_fun", 1), site.option("false_fun", 2)]
    functions = conditional.functions if conditional else given
    if not (leaf := _BRANCH_LEAF.search(text)):
        pointers = [o for f in functions for o in _returned(f, [], "returns from a branch")[1]]
        problem = f"all branches must return the same structure, but {_structure(text)}"
        return Clash(problem, [], pointers=pointers)

    path = leaf[2] or ""
    sides, numbers = [], []
    for label, dtype, sizes in (leaf.group(1, 3, 4), leaf.group(5, 6, 7)):
        number = int(re.sub(r"\D", "", label) or label == "false_fun")
        defined = re.search(rf"^{label} is (\w+) at", text, re.MULTILINE)
        role = f"branch {number}" if "branch" in label else f"the {label.partition('_')[0]} branch"
        side = _typed(f"{defined[1] if defined else label}(...){path}", dtype, sizes)
        side.description = f"`{defined[1]}`" if defined else role
        sides.append(side)
        numbers.append(number)
    first, second, suspects = _difference(*sides)
    place = f" at `{path}`" if path else ""
    message = f"{sides[0]} returns {first}{place} and {sides[1]} returns {second}"
    for side, number, words in zip(sides, numbers, (first, second), strict=True):
        side.description = f"the result of {side}"
        if number < len(functions):
            side.written_at = _returned(functions[number], _keys(path), f"returns {words}{place}")[
                1
            ]
    if conditional is not None and max(numbers) < len(conditional.jaxprs):
        jaxprs = [conditional.jaxprs[number] for number in numbers]
        pairs = enumerate(zip(*map(tracers.output_variables, jaxprs), strict=False))
        types = ((i, [(v.aval.shape, v.aval.dtype) for v in pair]) for i, pair in pairs)
        index = next((i for i, (one, other) in types if one != other), 0)
        for side, jaxpr in zip(sides, jaxprs, strict=True):
            _result_value(site, jaxpr, index, side)
    return Clash(
        f"{message}, but all branches must return the same",
        suspects,
        about_dtype=sides[0].shape == sides[1].shape,
    )


def _mapped(site: Site, frames: list[FrameType]) -> list[Argument]:
    """The arrays being mapped over, under the user's names where the line has them."""
    named = {id(argument.array): argument for argument in site.arguments}
    leaves = [leaf for leaf in tracebacks.mapped_arguments(frames) if is_array(leaf)]
    found = [named.get(id(leaf)) or site.argument("", leaf, "an argument") for leaf in leaves]
    return found or site.arguments


def vmap_sizes(site: Site, text: str, frames: list[FrameType]) -> Clash | None:
    if "got inconsistent sizes for array axes to be mapped" not in text:
        return None
    candidates = _mapped(site, frames)
    suspects: list[Suspect] = []
    for axis, parameter, dtype, sizes in _MAPPED.findall(text)[:2]:
        described = _typed(parameter, dtype, sizes)
        alike = [a for a in candidates if (a.shape, str(a.dtype)) == (described.shape, dtype)]
        argument = alike[0] if alike else described
        if not argument.name:
            argument.name, argument.description = parameter, None
        suspects.append((argument, int(axis) % len(argument.shape)))
    if len(suspects) < 2:
        return None
    message = f"{axes_differ(*suspects)}, but `vmap` maps over both together"
    only_two = text.count("\n  * one axis had") == text.count("\n  * ") == 2
    return Clash(
        message, suspects, suggestion=_other_axes(suspects) if only_two else None, primitive="vmap"
    )


def _other_axes(suspects: list[Suspect]) -> str | None:
    for (argument, _), (other, other_axis) in (suspects, suspects[::-1]):
        if (size := other.shape[other_axis or 0]) in argument.shape:
            axis = argument.shape.index(size)
            return (
                f"Axis {axis} of {argument} has {size}. If that is its batch axis, give {axis} as "
                "its entry in `in_axes`; for an argument that every call shares, give None."
            )
    return "If every call shares one of the two, give None as its entry in `in_axes`."


def vmap_rank(site: Site, text: str, frames: list[FrameType]) -> Clash | None:
    found = re.search(r"map its argument along axis (-?\d+), .* but is only (\d+)", text)
    if not found:
        return None
    arrays = [a for a in _mapped(site, frames) if len(a.shape) == int(found[2])]
    what = shapes_of(arrays) if len(arrays) == 1 else f"an argument has {found[2]} axes"
    return Clash(
        f"{what}, so `vmap` finds no axis {found[1]} to map over",
        [(argument, None) for argument in arrays],
        suggestion="If every call shares that argument, give None as its entry in `in_axes`.",
        primitive="vmap",
    )


def scan_lengths(site: Site, text: str, frames: list[FrameType]) -> Clash | None:
    if not re.match("scan got (values with different leading|`length` argument)", text):
        return None
    arrays = [a for a in _mapped(site, frames) if a.shape]
    if not frames:
        first_carry = jax.tree.leaves(site.option("init", 1))
        arrays = [a for a in arrays if not any(a.array is leaf for leaf in first_carry)]
    for other in arrays[1:]:
        if other.shape[0] != arrays[0].shape[0]:
            suspects: list[Suspect] = [(arrays[0], 0), (other, 0)]
            why = "but `scan` steps along both together"
            return Clash(f"{axes_differ(*suspects)}, {why}", suspects, lambda a, b: a[0] == b[0])
    if arrays and (length := re.search(r"argument of (\d+)", text)):
        problem = f"axis 0 of {arrays[0]} has {arrays[0].shape[0]}, but `length` is {length[1]}"
        return Clash(problem, [(arrays[0], 0)])
    return None


def gradient(site: Site, text: str, frames: list[FrameType]) -> Clash | None:
    found = re.search(r"scalar-output functions. Output had shape: \(([\d, ]*)\)", text)
    function, result = tracebacks.differentiated(frames)
    if "scalar-output functions. Output was" in text:
        return Clash(
            "the function returns something other than one array, but `grad` needs a scalar",
            [],
            suggestion="To return `(loss, extras)`, pass `has_aux=True`."
            if "was (" in text
            else None,
            primitive="grad",
            pointers=_returned(function, [], "returns the result")[1],
        )
    if not found:
        return None
    output = _typed("output", "float32", found[1].replace(" ", ""))
    output = (
        site.argument("output", result) if is_array(result) else Argument("output", output.shape)
    )
    part, pointers = _returned(function, [], f"returns shape {output.shape}")
    name = getattr(function, "__name__", "")
    subject = f"`{name}`" if pointers and name.isidentifier() else "the function"
    output.written_at = pointers
    output.name = text_of(part) if part else "output"
    output.description = f"the result of {subject}"
    return Clash(
        f"{subject} returns shape {output.shape}, but `grad` needs a scalar",
        [(output, None)],
        suggestion="Reduce the result with `.sum()` or `.mean()`, which give shape (). "
        "For a gradient of each element, use `jax.vmap` or `jax.jacobian`.",
        primitive="grad",
        pointers=pointers,
    )


def callback_result(site: Site, text: str, frames: list[FrameType]) -> Clash | None:
    """A solver or the like called the user's function, and could not use what it returned."""
    shapes = shapes_in(text)
    if "broadcast" not in text or len(shapes) != 2 or not isinstance(site.node, ast.Call):
        return None
    for node in site.node.args:
        function = evaluate(node, site.variables)
        result, pointers = _returned(function, [], "returns the result that does not fit")
        if isinstance(result, ast.Name):
            result = sole_value(result.id, Span.of_node(pointers[0].file, result))
        value = site.recorded(result, in_any_function=True) if result else None
        if value is not None and value.shape in shapes:
            returned = Argument(f"{text_of(node)}(...)", value.shape, value.aval.dtype)
            returned.value, returned.written_at = value, pointers
            other = shapes[1 - shapes.index(value.shape)]
            return Clash(
                f"`{text_of(node)}` returns shape {value.shape}, but `{site.function}` "
                f"combines that with shape {other}",
                [(returned, None)],
                pointers=pointers,
            )
    return None


RULES = (carry, branches, vmap_sizes, vmap_rank, scan_lengths, gradient, callback_result)
