"""A registered class that JAX cannot take apart, or that comes back as another object."""

from __future__ import annotations

import ast

from jaxcrimes._jax_compat.messages import structures
from jaxcrimes.diagnosis.call_wording import as_code, blame, display_of, kind_of, pointer
from jaxcrimes.diagnosis.observers.rebuilds import ChangedField
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.classes import (
    BUILDERS,
    attributes_of,
    class_span,
    computing_span,
    instances_in,
    is_registered,
    registration_of,
    static_arrays,
)
from jaxcrimes.evidence.code.expressions import frames_of, function_around
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Span, peek_locals

_BYPASS = (
    "Let the constructor only store what it gets, and do the rest in a function that calls it. "
    "Or unflatten without it: `object.__new__(cls)`, and then set the attributes."
)


def _result_span(function: Callee) -> Span | None:
    return function.result.span if function.result else function.definition


def _passed_classes(failure: Failure) -> list[tuple[str, object]]:
    calls = UserCall.all_of(failure)
    return [pair for c in calls for a in c.arguments for pair in instances_in(a.name, a.value)]


@rule("flatten-result", on=Failure, rank=5)
def flatten_result(failure: Failure) -> Mistake | None:
    if not failure.says(structures.FLATTEN_RESULT):
        return None
    need = "must return the pair `(children, static)`, with the children in a tuple"
    fix = "Return the arrays in one tuple, even if there is one, and then the static data or None."
    for _, owner in _passed_classes(failure):
        if found := registration_of(type(owner), frames_of(failure.error)):
            parts = display_of(found.flatten.result)
            if not (parts and len(parts) == 2 and display_of(parts[0]) is not None):
                message = f"`{found.flatten.name}` flattens `{type(owner).__name__}`, and {need}."
                return blame(failure, _result_span(found.flatten), message, fix)
    return blame(failure, None, f"The flatten function of a registered class {need}.", fix)


@rule("array-in-static-data", on=Failure, rank=6)
def array_in_static_data(failure: Failure) -> Mistake | None:
    if failure.demand or not failure.says(structures.STATIC_DATA):
        return None
    why = "JAX compares static data with `==`, and between arrays that gives no True or False."
    call = UserCall.of(failure)
    for argument in call.arguments if call else ():
        for name, owner, field in static_arrays(argument.name, argument.value):
            found = registration_of(type(owner), frames_of(failure.error))
            span = _result_span(found.flatten) if found else class_span(type(owner))
            message = f"`{name}` is an array, but is flattened as static data. {why}"
            return blame(failure, span, message, f"Put `{field}` among the children.")
    message = f"A registered class has an array among its static data. {why}"
    return blame(failure, None, message, "Put it among the children.")


@rule("rebuilding-fails", on=Failure, rank=4)
def rebuilding_fails(failure: Failure) -> Mistake | None:
    """The error is in the user's code, but JAX called that, to put an object together again."""
    frames = frames_of(failure.error)
    if failure.demand or len(frames) < 2:
        return None
    code, variables = failure.frame.f_code, failure.scope
    is_builder = code.co_name in BUILDERS and code.co_argcount
    owner = variables.value_of(ast.Name(code.co_varnames[0])) if is_builder else None
    known = (*failure.frame.f_globals.values(), *peek_locals(failure.frame).values())
    kinds = [type(owner)] if is_builder else [each for each in known if isinstance(each, type)]
    for kind in filter(is_registered, dict.fromkeys(kinds)):
        found = registration_of(kind, frames)
        unflatten = found.unflatten.syntax[1] if found and found.unflatten.syntax else None
        name = kind.__name__
        if found and not is_builder and unflatten is function_around(failure.span):
            message = (
                f"JAX rebuilds `{name}` with `{found.unflatten.name}`, which fails on what "
                f"`{found.flatten.name}` returned."
            )
            fix = (
                "It gets the static data first and then the children. Use both as they were saved."
            )
            saved = pointer(_result_span(found.flatten), f"`{name}` is flattened here")
            return blame(failure, None, message, fix, [saved])
        if not is_builder:
            continue
        caller = UserCall.in_frames(frames[:-1])
        is_jax = not found and caller and (caller.callee.wrappers or _is_jaxs(caller))
        if is_jax or (unflatten and unflatten is function_around(frames[-2][1])):
            message = (
                f"JAX rebuilds `{name}` through `{code.co_name}`, and puts whatever it needs in "
                "place of the arrays: tracers, batches, axis numbers or placeholders."
            )
            called = pointer(frames[-2][1], "the object is rebuilt from here")
            return blame(failure, None, message, _BYPASS, [called])
    return None


def _is_jaxs(call: UserCall) -> bool:
    return call.expression.scope.library_of(call.expression.node) in ("jax", "optax")


@rule("unflatten-signature", on=Failure, rank=5)
def unflatten_signature(failure: Failure) -> Mistake | None:
    said = structures.SIGNATURE.search(failure.text)
    for _, owner in _passed_classes(failure) if said else ():
        kind = type(owner)
        found = registration_of(kind, frames_of(failure.error))
        if said and found and found.unflatten.name == said["function"].strip("<>"):
            message = f"JAX calls `{found.unflatten.name}` with the static data and the children."
            fix = "Give it those two parameters. As a method it must be a `@classmethod`."
            return blame(failure, found.unflatten.definition, message, fix)
    return None


@rule("field-not-rebuilt", on=Failure, rank=5)
def field_not_rebuilt(failure: Failure) -> Mistake | None:
    error = failure.error
    if not (isinstance(error, AttributeError) and is_registered(type(error.obj))):
        return None
    for name, owner in _passed_classes(failure):
        if type(owner) is type(error.obj) and error.name in attributes_of(owner):
            found = registration_of(type(owner), frames_of(error))
            message = (
                f"`{name}` has `{error.name}`, but the `{type(owner).__name__}` that JAX rebuilt "
                "from its parts has not."
            )
            fix = f"Flatten `{error.name}` too, and set it again when the object is rebuilt."
            return blame(failure, _result_span(found.flatten) if found else None, message, fix)
    return None


@rule("unlisted-fields", on=Failure, rank=5)
def unlisted_fields(failure: Failure) -> Mistake | None:
    if not failure.says(structures.FIELDS):
        return None
    message = "`register_dataclass` needs a dataclass, with each field listed once as data or meta."
    fix = "Put it above `@dataclass`, and either list every field or give no lists."
    return blame(failure, None, message, fix)


@rule("rebuilt-differently", on=ChangedField)
def rebuilt_differently(change: ChangedField) -> Mistake | None:
    kind, field = change.kind, change.field
    found = registration_of(kind, change.frames)
    message = (
        f"`{change.name}.{field}` is {_brief(change.before)} outside, but {_brief(change.after)} "
        f"inside `{change.function}`, where JAX has rebuilt the `{kind.__name__}` from its parts."
    )
    flattens = _result_span(found.flatten) if found else None
    unflattens = _result_span(found.unflatten) if found else None
    stored = computing_span(kind, field)
    is_flattened = found and found.flatten.syntax and _reads(found.flatten.syntax[1], field)
    span: Span | None
    if change.taken_from and unflattens and is_flattened and not stored:
        span, message = unflattens, f"{message} It has the value of `{change.taken_from}`."
        fix = "Use the parts in the order in which they were flattened."
    elif stored and (is_flattened or not found):
        span, fix = stored, f"Each rebuilding runs this line again, on its own result. {_BYPASS}"
    elif is_flattened:
        span, fix = unflattens, f"Set `{field}` to just what was flattened."
    else:
        span = flattens or stored or class_span(kind)
        fix = f"Flatten `{field}` too, as a child or as static data, and restore it."
    if span is None:
        return None
    places = (
        pointer(flattens, "it is flattened here"),
        pointer(unflattens, "it is rebuilt here"),
        pointer(change.frames[-1][1], "it is passed to JAX here"),
    )
    return Mistake(span, message, fix, tuple(o for o in places if o and o.line != span.line))


def _reads(function: ast.AST, field: str) -> bool:
    return any(getattr(node, "attr", None) == field for node in ast.walk(function))


def _brief(value: object) -> str:
    if hasattr(value, "ravel"):
        items = ", ".join(f"{item:.4g}" for item in value.ravel()[:3].tolist())
        return f"[{items}{', ...' * (value.size > 3)}]" if value.ndim else items  # type: ignore[attr-defined]
    return as_code(value)[:40] if isinstance(value, int | float | str | tuple) else kind_of(value)
