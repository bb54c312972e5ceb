"""The errors that a leaked tracer raises."""

from __future__ import annotations

from jax import errors

from jaxcrimes._jax_compat.messages import derivatives, tracing
from jaxcrimes._jax_compat.tracer_history import captured_tracers, creation_stack, has_escaped
from jaxcrimes.diagnosis.call_wording import (
    blame,
    pointer,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.state.stores import Store, storing_statement
from jaxcrimes.source import Origin, Span, defined_as, enclosing_scopes, is_user_file

RETURN_IT = (
    "Take what the function needs as arguments and return what it produces. "
    "Let the caller keep any history."
)
PLACEHOLDER = "A tracer is a placeholder that means nothing once tracing ends."


@rule("flax-object-changed", on=Failure)
def flax_object_changed(failure: Failure) -> Mistake | None:
    package, name = defined_as(failure.error)
    if package != "flax" or name not in ("TraceContextError", "JaxTransformError"):
        return None
    return on_failing_line(
        failure,
        "This changes a Flax object that was made outside the transformation around it.",
        "Pass the object in as an argument, and use Flax's own `jit`, `vmap` or `scan`.",
    )


@rule("leaked-tracer", on=Failure, evidence=Evidence.CAUSE)
def leaked_tracer(failure: Failure) -> Mistake | None:
    """It can raise what any other crime does, and the line that raises is not the one to change."""
    if failure.says(derivatives.TRACED_NONDIFF):  # JAX raises it as a leak, which it is not.
        return None
    tracer = _escaped_tracer(failure)
    if tracer is None and not isinstance(failure.error, errors.UnexpectedTracerError):
        return None
    made = [place for place in creation_stack(tracer) if is_user_file(place[0])]
    store = storing_statement(tracer, made, [*failure.outer_frames, failure.frame])
    seen = [Store(change.span, change.name) for change in failure.stores]
    # That statement is inferred, so one that was seen to store a tracer is better.
    if seen and (not store or store.span.line not in [each.span.line for each in seen]):
        store = seen[0]
    if store:
        span, message = store.span, f"This stores a tracer in {store.holder}."
    elif made:
        span = Span(made[0][0], made[0][1], made[0][1])
        message = "The tracer made here was kept outside the traced function."
    else:
        span, message = failure.span, "This uses a tracer that escaped from its trace."
    origins = [pointer(failure.span, "the dead tracer is used here")]
    origins += [Origin(file, line, "it was made here") for file, line in made[:1]]
    return blame(failure, span, f"{message} {PLACEHOLDER}", fix_for_store(span), origins)


def _escaped_tracer(failure: Failure) -> object | None:
    is_unexpected = isinstance(failure.error, errors.UnexpectedTracerError)
    # Without JAX's frames there is no telling which traces were running.
    is_about_tracer = failure.demand or failure.says(tracing.NAMES_TRACER)
    if not is_unexpected and (failure.is_filtered or not is_about_tracer):
        return None
    suspects = [] if failure.tracer is None else [failure.tracer]
    if is_unexpected or not failure.demand:
        suspects += [*captured_tracers(failure.inner_frames), *failure.refused]
    frames = [*failure.outer_frames, failure.frame]
    return next((t for t in suspects if has_escaped(t, frames, failure.inner_frames)), None)


def fix_for_store(span: Span) -> str:
    decorators = getattr(enclosing_scopes(span)[0], "decorator_list", ())
    names = (defined_as(Scope.at(span).value_of(getattr(d, "func", d))) for d in decorators)
    if any(package == "functools" and "cache" in name for package, name in names):
        return "Compute it with NumPy, whose arrays may be cached, or take the cache off."
    return RETURN_IT
