"""The errors that a leaked tracer raises."""

from __future__ import annotations

from jax import errors

from jaxcrimes._jax_compat.messages import tracing
from jaxcrimes._jax_compat.tracer_history import captured_tracers, creation_stack, has_escaped
from jaxcrimes.diagnosis.rule import Mistake, rule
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
    if defined_as(failure.error) not in (
        ("flax", "TraceContextError"),
        ("flax", "JaxTransformError"),
    ):
        return None
    return on_failing_line(
        failure,
        "This changes a Flax object that was made outside the transformation around it.",
        "Pass the object in as an argument, and use Flax's own `jit`, `vmap` or `scan`.",
    )


@rule("leaked-tracer", on=Failure, rank=0)
def leaked_tracer(failure: Failure) -> Mistake | None:
    """It can raise what any other crime does, and the line that raises is not the one to change."""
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
    origins = [Origin(failure.span.file, failure.span.line, "the dead tracer is used here")]
    origins += [Origin(file, line, "it was made here") for file, line in made[:1]]
    elsewhere = tuple(o for o in origins if (o.file, o.line) != (span.file, span.line))
    return Mistake(span, f"{message} {PLACEHOLDER}", fix_for_store(span), elsewhere)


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
