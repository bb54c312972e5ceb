"""What many rules say of an exception: what JAX knew on the line, and why a value is traced."""

from __future__ import annotations

import ast

import jax
import numpy as np

from jaxcrimes._jax_compat.tracer_history import Tracing, creation_stack, why_traced
from jaxcrimes.diagnosis.call_wording import value_for_function
from jaxcrimes.diagnosis.habits import advice_for
from jaxcrimes.diagnosis.old_names import renaming
from jaxcrimes.diagnosis.rule import Mistake
from jaxcrimes.evidence.code.arguments import Argument
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import operands
from jaxcrimes.records import Unexplained
from jaxcrimes.source import (
    Excerpt,
    Origin,
    Span,
    is_user_file,
    peek_locals,
)

_MOST_VALUES = 8
_TRACERS = {
    "scan": "`lax.scan`",
    "fori_loop": "`lax.fori_loop`",
    "while_body": "`lax.while_loop`",
    "while_cond": "`lax.while_loop`",
    "while_loop": "`lax.while_loop`",
    "cond": "`lax.cond`",
    "switch": "`lax.switch`",
}
Reason = tuple[str, str, tuple[Origin, ...]]


def on_failing_line(
    failure: Failure, message: str, fix: str, at: ast.AST | None = None, offer_static: bool = True
) -> Mistake:
    """A mistake that underlines `at`, by default what failed, and says what JAX knew there."""
    node, span = at or failure.expression, failure.span
    # Python's own span is the better one for a method in a chain that began on an earlier line.
    if isinstance(node, ast.expr | ast.stmt) and (at or node.lineno == span.line):
        span = Span.of_node(span.file, node)
    named = failure.scope.tracers_in(node) if node else {}
    known = [f"`{name}` {_described(value)}" for name, value in list(named.items())[:3]]
    if not known and failure.tracer is not None:
        known = [f"The value {_described(failure.tracer)}"]
    reason, advice, origins = _why_traced(failure)
    if advice and offer_static:
        fix = f"{advice} Otherwise, {fix[0].lower()}{fix[1:]}"
    return Mistake(span, f"{message} {reason}".strip(), fix, origins, tuple(known))


def _described(array: jax.Array | np.ndarray | np.generic) -> str:
    """What follows an array's name, as in "`x` has shape (3,) and dtype int32"."""
    facts = f"has shape {tuple(array.shape)} and dtype {array.dtype}"
    if isinstance(array, jax.core.Tracer):
        return f"{facts}, but no value"
    return facts if isinstance(array, jax.Array) else f"{facts}, and is a NumPy array"


def unexplained(failure: Failure) -> Unexplained | None:
    """The line and its values, for an error out of JAX or a library on it that no rule knows."""
    advice = advice_for(failure) or " ".join(value_for_function(failure) or ())
    if names := renaming(failure):
        advice = "JAX has removed `{}`. It is now `{}`.".format(*names)
    if not (advice or failure.shows_jax):
        return None
    values = {
        leaf.name: _facts(leaf.value) for each in operands(failure) for leaf in each.leaves[:3]
    }
    known = tuple(f"`{name}` {facts}" for name, facts in values.items() if facts)[:_MOST_VALUES]
    span = failure.span
    exception = type(failure.error).__name__
    return Unexplained(span.file, span.line, exception, known, Excerpt.of_span(span), advice)


def _facts(value: object) -> str:
    if isinstance(value, jax.core.Tracer):
        return f"has shape {tuple(value.shape)} and dtype {value.dtype}, and is traced"
    if isinstance(value, jax.Array | np.ndarray | np.generic):
        return _described(value)
    return f"is the Python value {value!r:.40}" if isinstance(value, int | float | str) else ""


def _why_traced(failure: Failure) -> Reason:
    """Why the value is traced: a sentence for the message, one for the fix, and their lines."""
    # In a kata every argument is traced, and the brief says so.
    is_wanted = failure.demand and failure.may_be_static
    tracing = why_traced(failure.tracer) if is_wanted and failure.tracer is not None else None
    if tracing is None:
        return "", "", ()
    if tracing.transformation == "vmap":
        return "It is traced because `jax.vmap` runs the whole batch at once.", "", ()
    if tracing.transformation == "grad":
        return "It is traced because JAX is taking its derivative.", "", ()
    return _from_arguments(failure, tracing) if tracing.arguments else _from_constants(failure)


def _from_arguments(failure: Failure, tracing: Tracing) -> Reason:
    """A library that wraps the user's function gives JAX argument names of its own."""
    for frame in [*failure.outer_frames, failure.frame]:
        code = frame.f_code
        if not is_user_file(code.co_filename):
            continue
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        roots = {name.replace("[", ".").partition(".")[0] for name in tracing.arguments}
        is_direct = code.co_name == tracing.function and roots <= set(parameters)
        variables = peek_locals(frame)
        given = (Argument(name, None, None, variables.get(name)) for name in parameters)
        held = [
            leaf.name for each in given for leaf in each.leaves if tracing.is_argument(leaf.value)
        ]
        if not (found := tracing.arguments if is_direct else held):
            continue
        names = " and ".join(f"`{name}`" for name in found[:3])
        by = _TRACERS.get(tracing.transformation, f"`jax.{tracing.transformation}`")
        reason = (
            f"It comes from the argument{'s' * (len(found) > 1)} {names} of `{code.co_name}`, "
            f"which {by} traces."
        )
        origin = Origin(code.co_filename, code.co_firstlineno, f"{names} enters the trace here")
        return reason, _static_advice(tracing) if is_direct else "", (origin,)
    return "", "", ()


def _static_advice(tracing: Tracing) -> str:
    names = tracing.arguments
    is_possible = tracing.transformation == "jit" and all(map(str.isidentifier, names))
    if not is_possible or not tracing.arguments_are_settings:
        return ""
    setting = repr(names[0] if len(names) == 1 else names).replace("'", '"')
    return (
        f"If `{names[0]}` is a setting that takes only a few values, the better fix is to mark it "
        f"static, with `static_argnames={setting}` in `jax.jit`: each value then compiles once."
    )


def _from_constants(failure: Failure) -> Reason:
    made = [place for place in creation_stack(failure.tracer) if is_user_file(place[0])]
    return (
        "It depends on no argument, but inside a trace even `jax.numpy` on constants is traced.",
        "Compute it with plain Python or NumPy, such as `max` or `np.prod`, and it stays a real "
        "number.",
        tuple(Origin(file, line, "`jax.numpy` made it a tracer here") for file, line in made[:1]),
    )
