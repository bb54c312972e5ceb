"""A registered class that JAX cannot take apart, or that comes back as another object."""

from __future__ import annotations

import ast
from types import FrameType

from jaxcrimes._jax_compat.messages import structures
from jaxcrimes.diagnosis.call_wording import (
    as_code,
    blame,
    display_of,
    kind_of,
    pointer,
    returned_at,
)
from jaxcrimes.diagnosis.observers.rebuilds import ChangedField
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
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
from jaxcrimes.evidence.code.frames import Frames, frames_of, function_around
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Span, peek_locals

_BYPASS = (
    "Let the constructor only store what it gets, and do the rest in a function that calls it. "
    "Or unflatten without it: `object.__new__(cls)`, and then set the attributes."
)


def _passed_classes(failure: Failure) -> list[tuple[str, object]]:
    calls = failure.user_calls
    return [pair for c in calls for a in c.arguments for pair in instances_in(a.name, a.value)]


@message_rule("flatten-result", structures.FLATTEN_RESULT)
def flatten_result(failure: Failure) -> Mistake:
    need = "must return the pair `(children, static)`, with the children in a tuple"
    fix = "Return the arrays in one tuple, even if there is one, and then the static data or None."
    for _, owner in _passed_classes(failure):
        if found := registration_of(type(owner), failure.frames):
            parts = display_of(found.flatten.result)
            if not (parts and len(parts) == 2 and display_of(parts[0]) is not None):
                message = f"`{found.flatten.name}` flattens `{type(owner).__name__}`, and {need}."
                return blame(failure, returned_at(found.flatten), message, fix)
    return blame(failure, None, f"The flatten function of a registered class {need}.", fix)


@message_rule("array-in-static-data", structures.STATIC_DATA)
def array_in_static_data(failure: Failure) -> Mistake:
    why = "JAX compares static data with `==`, and between arrays that gives no True or False."
    call = failure.user_call
    for argument in call.arguments if call else ():
        for name, owner, field in static_arrays(argument.name, argument.value):
            found = registration_of(type(owner), failure.frames)
            span = returned_at(found.flatten) if found else class_span(type(owner))
            message = f"`{name}` is an array, but is flattened as static data. {why}"
            return blame(failure, span, message, f"Put `{field}` among the children.")
    message = f"A registered class has an array among its static data. {why}"
    return blame(failure, None, message, "Put it among the children.")


@rule("rebuilding-fails", on=Failure, evidence=Evidence.CAUSE)
def rebuilding_fails(failure: Failure) -> Mistake | None:
    """The error is in the user's code, but JAX called that, to put an object together again."""
    frames = () if failure.demand else failure.frames
    for at in reversed(range(1, len(frames))):
        if mistake := _in_constructor(failure, frames[: at + 1]) or _in_unflatten(
            failure, *frames[at]
        ):
            return mistake
    return None


def _in_constructor(failure: Failure, frames: Frames) -> Mistake | None:
    """If the last of the frames is a registered class's constructor, which JAX called."""
    frame, caller = frames[-1][0], UserCall.in_frames(frames[:-1])
    code = frame.f_code
    is_builder = code.co_name in BUILDERS and code.co_argcount
    if not (
        is_builder and is_registered(kind := type(peek_locals(frame).get(code.co_varnames[0])))
    ):
        return None
    if found := registration_of(kind, frames):
        is_jax = any(_is_running(found.unflatten, span) for _, span in frames)
    else:
        is_jax = bool(caller and (caller.callee.wrappers or _is_jaxs(caller)))
    message = (
        f"JAX rebuilds `{kind.__name__}` through `{code.co_name}`, and puts whatever it needs in "
        "place of the arrays: tracers, batches, axis numbers or placeholders."
    )
    called = pointer(frames[-2][1], "the object is rebuilt from here")
    return blame(failure, None, message, _BYPASS, [called]) if is_jax else None


def _in_unflatten(failure: Failure, frame: FrameType, span: Span) -> Mistake | None:
    known = (*frame.f_globals.values(), *peek_locals(frame).values())
    for kind in filter(is_registered, {each: None for each in known if isinstance(each, type)}):
        found = registration_of(kind, failure.frames)
        if found and _is_running(found.unflatten, span):
            message = (
                f"JAX rebuilds `{kind.__name__}` with `{found.unflatten.name}`, which fails on "
                f"what `{found.flatten.name}` returned."
            )
            fix = "It gets the static data first, then the children. Use both as they were saved."
            saved = pointer(returned_at(found.flatten), f"`{kind.__name__}` is flattened here")
            return blame(failure, None, message, fix, [saved])
    return None


def _is_running(function: Callee, span: Span) -> bool:
    return function.syntax == (span.file, function_around(span))


def _is_jaxs(call: UserCall) -> bool:
    return call.expression.scope.library_of(call.expression.node) in ("jax", "optax")


@record_rule("unflatten-signature", structures.SIGNATURE)
def unflatten_signature(failure: Failure, said: structures.BadCall) -> Mistake | None:
    for _, owner in _passed_classes(failure):
        found = registration_of(type(owner), failure.frames)
        if found and found.unflatten.name == said.function:
            message = f"JAX calls `{found.unflatten.name}` with the static data and the children."
            fix = "Give it those two parameters. As a method it must be a `@classmethod`."
            return blame(failure, found.unflatten.definition, message, fix)
    return None


@rule("field-not-rebuilt", on=Failure, evidence=Evidence.VALUES)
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
            return blame(failure, returned_at(found.flatten) if found else None, message, fix)
    return None


@message_rule("unlisted-fields", structures.FIELDS)
def unlisted_fields(failure: Failure) -> Mistake:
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
    flattens = returned_at(found.flatten) if found else None
    unflattens = returned_at(found.unflatten) if found else None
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
