"""Tell a shape error from every other exception. JAX gives them no class of their own."""

from __future__ import annotations

import ast

import jax

from jaxcrimes._jax_compat.messages import shape_words, shapes, tracing
from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall
from jaxcrimes.source import enclosing_nodes, frame_span, package_of

_TRACING_ERRORS = tuple(
    getattr(jax.errors, name)
    for name in ("JAXTypeError", "JAXIndexError", "UnexpectedTracerError", "KeyReuseError")
    if hasattr(jax.errors, name)
)
_JAX_LIBRARIES = {"jax", "jaxlib", "flax", "equinox", "optax", "chex"}
_ERROR_CLASSES = (TypeError, ValueError, IndexError, AssertionError)


def has_suitable_class(error: BaseException) -> bool:
    if isinstance(error, _TRACING_ERRORS):
        return False
    name = type(error).__name__
    return isinstance(error, _ERROR_CLASSES) or "Shape" in name or name == "EinopsError"


def is_refusal_by_library(call: FailedCall, raiser: FailedCall) -> bool:
    """Whether JAX had a part in the error. `raiser` is the last frame that is not JAX's."""
    if raiser is not call and package_of(raiser.frame) == "jaxcrimes":
        return False
    is_the_statement = call.node is call.statement or call.span.column is None
    if (
        not call.inner_frames
        and is_the_statement
        and isinstance(call.statement, ast.Raise | ast.Assert)
    ):
        return False
    return (
        any(package_of(frame) in _JAX_LIBRARIES for frame in call.inner_frames)
        or any(isinstance(a.array, jax.Array) or (a.value and a.value.step) for a in call.arguments)
        or any(map(tracing.FILTERED_FRAMES.is_in, getattr(call.error, "__notes__", ())))
    )


def is_about_something_else(call: FailedCall) -> bool:
    """True for an error that mentions shapes or axes only in passing."""
    if call.says(shape_words.CHEX_ASSERTION):
        return not call.says(shape_words.CHEX_SHAPE_ASSERTION)
    if call.says(*shape_words.NOT_ABOUT_SHAPES):
        return True
    if call.says(shape_words.NEEDS_ONE_NUMBER):
        # No shape would let a tracer become a Python number.
        arrays = [argument.array for argument in call.arguments]
        return not arrays or any(a is None or isinstance(a, jax.core.Tracer) for a in arrays)
    return call.says(shape_words.SHOWS_TRACER) and not call.says(shape_words.NEEDS_SCALAR)


def speaks_of_shapes(call: FailedCall) -> bool:
    """For an error that no rule knows: its words, or the check that raised it, are on shapes."""
    return call.says(*shape_words.ABOUT_SHAPES) or _was_checking_shapes(call)


def _was_checking_shapes(call: FailedCall) -> bool:
    """Whether a library failed while reading a shape, or right under an `if` that tests one."""
    around = enclosing_nodes(frame_span(call.inner_frames[-1])) if call.inner_frames else []
    statements = [node for node in around if isinstance(node, ast.stmt)]
    match statements:
        case [ast.Raise() as first, ast.If(test=check, body=body), *_] if body[0] is first:
            nodes = list(ast.walk(check))
        case [ast.Assert(test=check), *_]:
            nodes = list(ast.walk(check))
        case [_, *_] if call.says(shapes.INDEX_OUT_OF_RANGE, shapes.UNPACKING):
            nodes = list(ast.walk(statements[0]))
        case _:
            return False
    names = {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
    return bool(names & {"shape", "ndim"}) and "isinstance" not in names
