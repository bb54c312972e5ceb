"""Crime 14: a static argument cannot be hashed or compared, or names no parameter."""

from __future__ import annotations

import ast
import dataclasses
import difflib
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import arguments, structures
from jaxcrimes.diagnosis.call_wording import (
    as_code,
    blame,
    counted,
    kind_of,
    listing,
    pointer,
)
from jaxcrimes.diagnosis.demands import needs_a_value
from jaxcrimes.diagnosis.observers.first_calls import FirstCall
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, rule
from jaxcrimes.evidence.code.arguments import Argument, Leaf, UserCall
from jaxcrimes.evidence.code.classes import (
    attributes_of,
    class_span,
    field_span,
    is_static_field,
    static_arrays,
)
from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.evidence.code.wrappers import Callee, Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, Span, function_syntax, own_nodes, syntax_tree

_WHY = "JAX looks up the compiled program by its static arguments, so it must hash them."
_DEEPEST = 6
_ARRAYS = jax.Array | np.ndarray
_OPTIONS = ("static_argnames", "static_argnums", "static_broadcasted_argnums")
_HASHABLE: dict[type, str] = {
    list: "a tuple",
    set: "a frozenset",
    dict: "a `NamedTuple` or a frozen dataclass",
}


@message_rule("unhashable-static", arguments.UNHASHABLE, arguments.UNHASHABLE_TYPE)
def unhashable_static(failure: Failure) -> Mistake | None:
    call, is_said = failure.user_call, failure.says(arguments.UNHASHABLE)
    if failure.demand or not (is_said or (call and call.callee.wrappers)):
        return None
    said = failure.read(arguments.UNHASHABLE_TYPE)
    if call:
        for leaf in _static_values(call):
            for name, holder, part in _unhashable_parts(leaf.name, None, leaf.value):
                return _unhashable(failure, call, leaf, name, holder, part)
        unread = [each for each in call.static_arguments() if each.value is UNKNOWN]
        if is_said and said and len(unread) == 1:
            return _unhashable_unread(failure, call, unread[0], said.kind)
    what = f"a `{said.kind}`" if said else "a value that cannot be hashed"
    message = f"A static argument of this call holds {what}. {_WHY}"
    fix = "Pass a tuple or another hashable value, or do not mark that argument static."
    return blame(failure, None, message, fix) if is_said else None


def _unhashable_unread(failure: Failure, call: UserCall, argument: Argument, kind: str) -> Mistake:
    """It is computed inside the call, so only JAX's message and the syntax tell what it is."""
    is_array = kind in ("ArrayImpl", "ndarray")
    name, what = f"`{argument.name}`", "an array" if is_array else f"a `{kind}`"
    message = f"{name} of `{call.name}` is static, but gets {what}, which has no hash. {_WHY}"
    node = argument.expression.node if argument.expression else None
    maker = call.expression.scope.value_of(getattr(node, "func", None))
    if isinstance(maker, type) and is_users(maker) and maker.__name__ == kind:
        return blame(failure, class_span(maker), message, _class_advice(maker, {}))
    if is_array and not (isinstance(maker, type) and is_users(maker)):
        if mistake := _array_for_a_size(failure, call, argument, message):
            return mistake
        fix = f"Take {name} out of the static arguments, or pass Python numbers in a tuple."
        return blame(failure, _marking(call.wrapper("jit", "pmap")), message, fix)
    return blame(failure, None, message, "Put a tuple, or another hashable value, in its place.")


def _array_for_a_size(
    failure: Failure, call: UserCall, argument: Argument, message: str
) -> Mistake | None:
    """The parameter is rightly static, so the fault is with what makes an array of it."""
    if not (call.syntax and (size := needs_a_value(*call.syntax, argument.parameter))):
        return None
    name = f"`{argument.parameter}`"
    message += f" {name} must stay static, since it decides a shape or a count."
    fix = f"Compute {name} with plain Python, as an `int` or a tuple of them, and not with arrays."
    return blame(failure, argument.whole.made, message, fix, [pointer(size, f"this needs {name}")])


def _static_values(call: UserCall) -> list[Leaf]:
    jit = call.wrapper("jit", "pmap")
    if jit and jit.library == "equinox":
        return [leaf for leaf in call.leaves if not isinstance(leaf.value, _ARRAYS)]
    if marked := call.static_arguments():
        return [each.whole for each in marked]
    # It is a library's function, or its options could not be read.
    return [each.whole for each in call.arguments if not _holds_arrays(each.value)]


def _holds_arrays(value: object) -> bool:
    return any(isinstance(leaf, _ARRAYS) for leaf in jax.tree.leaves(value))


def _unhashable_parts(name: str, holder: object, value: Any) -> Iterator[tuple[str, object, Any]]:
    """Each part that has no hash, with the object that holds it. No `__hash__` is run."""
    if value is UNKNOWN:
        return
    if type(value).__hash__ is None or isinstance(value, _ARRAYS):
        yield name, holder, value
    elif isinstance(value, tuple):
        fields = getattr(value, "_fields", ())
        for at, item in enumerate(value):
            path = f".{fields[at]}" if fields else f"[{at}]"
            yield from _unhashable_parts(name + path, value, item)
    elif type(value).__hash__ is not object.__hash__ and name.count(".") < _DEEPEST:
        is_record = is_users(value) or dataclasses.is_dataclass(value)
        if is_record:
            for field, item in attributes_of(value).items():
                if not field.startswith("_") and field not in ("parent", "scope"):
                    yield from _unhashable_parts(f"{name}.{field}", value, item)


def _unhashable(
    failure: Failure, call: UserCall, leaf: Leaf, name: str, holder: object, part: Any
) -> Mistake:
    jit, argument = call.wrapper("jit", "pmap"), leaf.argument
    parameter = f"`{argument.parameter}`" if argument.parameter else "this argument"
    is_filtered = jit is not None and jit.library == "equinox"
    why = "it" if name == argument.parameter else f"{parameter} of `{call.name}`"
    why = "under `filter_jit` all but arrays" if is_filtered else why
    message = f"`{name}` is {kind_of(part)}, which cannot be hashed, but {why} is static. {_WHY}"
    marked = _marking(jit)
    origins = [*leaf.origins(), pointer(marked, f"{parameter} is marked static here")]
    if not is_filtered and holder is None and _holds_arrays(part) and call.is_users:
        if mistake := _array_for_a_size(failure, call, argument, message):
            return mistake
        fix = f"Arrays are data, for JAX to trace: take {parameter} out of the static arguments."
        if isinstance(part, _ARRAYS) and part.dtype.kind in "iu" and part.ndim <= 1:
            convert = f"tuple({name}.tolist())" if part.ndim else f"int({name})"
            fix += f" If it decides a shape or a branch, pass `{convert}` instead."
        return blame(failure, marked, message, fix, origins)
    if isinstance(part, _ARRAYS):
        convert = "a tuple of Python numbers" if part.ndim else "a Python number"
        fix = f"Make `{name}` {convert}, or pass it as an argument of its own that is not static."
        return blame(failure, None, message, fix, origins)
    if defined := class_span(type(part)):
        fix = _class_advice(type(part), attributes_of(part))
        return blame(failure, defined, message, fix, origins)
    better = _HASHABLE.get(type(part), "a hashable value")
    if holder is None and type(part) in (list, set) and argument.expression:
        given = f"{'tuple' if type(part) is list else 'frozenset'}({name})"
        is_lookup = isinstance(argument.expression.node, ast.Name | ast.Attribute | ast.Subscript)
        fix = f"Pass `{given}`." if is_lookup and not leaf.path else f"Pass {better} instead."
        return blame(failure, None, message, fix, origins)
    path = (*leaf.path, *name.removeprefix(leaf.name).split(".")[1:])
    made = argument.expression.made(path) if argument.expression else None
    is_display = made is not None and isinstance(made.node, ast.List | ast.Set) and holder
    span = made.span if made and is_display else None
    return blame(failure, span, message, f"Make `{name}` {better}.", origins)


def _class_advice(kind: type, attributes: dict[str, Any]) -> str:
    name = kind.__name__
    if not dataclasses.is_dataclass(kind):
        return f"`{name}` has no `__hash__`. Define one, from what `__eq__` compares."
    parts = [key for key, item in attributes.items() if any(_unhashable_parts(key, None, item))]
    rest = f" Then {listing(parts)} must be hashable too, such as a tuple." if parts else ""
    return f"Declare `{name}` with `@dataclass(frozen=True)`, which gives it a hash.{rest}"


def _marking(jit: Wrapper | None) -> Span | None:
    options = [jit.options[name] for name in _OPTIONS if name in jit.options] if jit else []
    return options[0].span if options else None


@message_rule("incomparable-static", arguments.INCOMPARABLE)
def incomparable_static(failure: Failure) -> Mistake:
    call = failure.user_call
    why = "JAX compares it with the static arguments of earlier calls"
    fix = "Keep arrays out of it: pass them as arguments of their own, which JAX traces."
    for argument in call.static_arguments() if call else ():
        held = attributes_of(argument.value).items()
        arrays = [f"{argument.name}.{name}" for name, item in held if isinstance(item, _ARRAYS)]
        if arrays:
            method = function_syntax(vars(type(argument.value)).get("__eq__"))
            result = Callee("__eq__", syntax=method).result
            message = (
                f"`{argument.name}` is static, so {why}. It holds {listing(arrays)}, and `==` "
                "between arrays gives an array, not True or False."
            )
            fix += " Or compare them with `np.array_equal` in `__eq__`."
            return blame(failure, result, message, fix, argument.whole.origins())
    return blame(failure, None, f"A static argument's `==` failed when {why}.", fix)


@message_rule(
    "array-in-static-field", structures.STATIC_DATA, arguments.UNHASHABLE, evidence=Evidence.VALUES
)
def array_in_static_field(failure: Failure) -> Mistake | None:
    """What a flatten function of the user's calls static is a fault of that function."""
    call = None if failure.demand else failure.user_call
    for argument in call.arguments if call else ():
        for name, owner, field in static_arrays(argument.name, argument.value):
            if is_static_field(type(owner), field):
                message = (
                    f"`{name}` is an array, but `{type(owner).__name__}` declares `{field}` "
                    "static. JAX compares static fields with `==` to find the compiled program, "
                    "and between arrays that gives an array, not True or False."
                )
                fix = f"Make `{field}` an ordinary field, or store a tuple of Python numbers in it."
                return blame(failure, field_span(type(owner), field), message, fix)
    return None


@rule("no-such-static", on=Failure)
def no_such_static(failure: Failure) -> Mistake | None:
    is_said = failure.says(arguments.UNKNOWN_NAME, arguments.UNKNOWN_POSITION)
    found = failure.refused_wrapper
    if is_said and not found and (call := failure.user_call):
        marked = call.wrapper("pmap", "checkpoint", "remat", "jit")
        found = (marked, call.callee) if marked else None
    if found and (words := _misnamed(*found, is_said)):
        return blame(failure, _marking(found[0]), *words)
    message = "A static argument is named that the function does not take."
    fix = "Name one of its own parameters in `static_argnames`."
    return blame(failure, None, message, fix) if is_said else None


def _misnamed(wrapper: Wrapper, callee: Callee, is_said: bool) -> tuple[str, str] | None:
    names, positions = wrapper.listed("static_argnames"), wrapper.listed("static_argnums")
    positions += wrapper.listed("static_broadcasted_argnums")
    if wrong := [each for each in positions if isinstance(each, str)]:
        message = f"`static_argnums` takes positions, but {as_code(wrong[0])} is a name."
        return message, "Write `static_argnames` in its place."
    if numbers := [each for each in names if isinstance(each, int)]:
        message = f"`static_argnames` takes names, but {numbers[0]} is a position."
        return message, "Write `static_argnums` in its place."
    known, positional = _parameter_names(callee), callee.parameters[callee.bound :]
    if not is_said:
        return None
    if wrong := [each for each in names if isinstance(each, str) and each not in known]:
        return _unknown_name(wrong[0], callee, known)
    for at in positions:
        if isinstance(at, int) and not -len(positional) <= at < len(positional):
            places = ", ".join(f"`{name}` is {n}" for n, name in enumerate(positional))
            message = (
                f"Position {at} is marked static, but `{callee.name}` takes "
                f"{counted(len(positional), 'positional argument')}, counted from 0: {places}."
            )
            by_name = ", or its name in `static_argnames`" * (wrapper.name == "jit")
            return message, f"Give the position of the parameter that you mean{by_name}."
    if positions:
        message = f"`{wrapper.name}` finds static arguments by position, and this call has too few."
        return message, "Pass the static arguments by position, not by keyword or by default."
    return None


def _parameter_names(callee: Callee) -> list[str]:
    extra = [each.arg for each in callee.syntax[1].args.kwonlyargs] if callee.syntax else []
    return [name for name in callee.parameters[callee.bound :] if name[0] != "*"] + extra


def _unknown_name(name: str, callee: Callee, known: list[str]) -> tuple[str, str]:
    message = (
        f"`static_argnames` has {as_code(name)}, but `{callee.name}` has no parameter of that "
        f"name. It has {listing(known)}."
    )
    parts = tuple(name.replace(",", " ").split())
    if len(parts) > 1 and set(parts) <= set(known):
        return message, f"Give each name a string of its own: `static_argnames={as_code(parts)}`."
    if close := difflib.get_close_matches(name, known, 1):
        return message, f"Write {as_code(close[0])} in its place."
    return message, f"Name one of those, or take {as_code(name)} out."


@rule("unused-static-name", on=FirstCall)
def unused_static_name(first: FirstCall) -> Mistake | None:
    """JAX checks the names unless the function takes `**kwargs`."""
    call = first.call
    jit = call.wrapper("jit")
    if not (jit and call.syntax and (rest := call.syntax[1].args.kwarg)):
        return None
    passed = [each.parameter for each in call.arguments if each.position is None]
    known = list(dict.fromkeys(_parameter_names(call.callee) + passed))
    is_read = any(getattr(node, "id", "") == rest.arg for node in own_nodes(call.syntax[1]))
    files = {call.syntax[0], call.span.file, jit.span.file}
    marked = jit.listed("static_argnames")
    for name in marked:
        if not isinstance(name, str) or name in known or _mentions(files, name) > 1:
            continue
        if not is_read or difflib.get_close_matches(name, set(known) - set(marked), 1):
            message, fix = _unknown_name(name, call.callee, known)
            message += f" JAX lets that pass because of `**{rest.arg}`, and marks nothing static."
            return Mistake(_marking(jit) or jit.span, message, fix)
    return None


def _mentions(files: set[str], name: str) -> int:
    """As a keyword, a parameter or a string, any of which may be how it reaches `**kwargs`."""
    nodes = (node for file in files for node in ast.walk(syntax_tree(file) or ast.Pass()))
    return sum(name in (getattr(node, "arg", None), getattr(node, "value", None)) for node in nodes)
