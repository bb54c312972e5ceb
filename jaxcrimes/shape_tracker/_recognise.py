"""Tell a shape error from every other exception. JAX gives them no class of their own."""

from __future__ import annotations

import ast
import re
from types import FrameType

import jax

from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.shape_tracker._site import Site
from jaxcrimes.source import source_line

_TRACING_ERRORS = tuple(
    getattr(jax.errors, name)
    for name in ("JAXTypeError", "JAXIndexError", "UnexpectedTracerError", "KeyReuseError")
    if hasattr(jax.errors, name)
)
# These quote the user's own names and values, which may contain any word.
_CERTAINLY_SHAPES = re.compile(
    r"carry input and carry output must have|(cond|switch) branch(es| outputs) must have"
    r"|got inconsistent sizes for array axes|only defined for scalar-output|Pred must be a scalar"
)
_ABOUT_SHAPES = re.compile(
    r"\b(shapes?|reshape|dimensions?|dimensional|dims?|ndims?|ranks?|broadcast\w*|axis|axes|sizes?"
    r"|(\d|one|two)-?D|square|matrix|matrices|unsized|same length|equal division|subscripts?"
    r"|\w+_(shape|sizes?|dims|dimensions?|indices|axes|width)|permutation"
    r"|Incompatible types for|too many indices"
    r"|must be (a )?scalars?|boolean scalar|single key|scalar arrays)\b"
    r"|`length` argument|scalar index|number of \w+ heads|output must be a pair",
    re.IGNORECASE,
)
# These mention shapes or axes in passing: tracing crimes, and calls with the wrong kind of thing.
_ABOUT_SOMETHING_ELSE = re.compile(
    r"concrete|statically|must (be|have) static|static (start|arg)|hashable|immutable"
    r"|Error interpreting argument|not a valid JAX (array )?type|requires ndarray or scalar"
    r"|(unexpected keyword|positional|keyword-only|multiple values for) argument"
    r"|(in|out)_axes (must|specification)|at least one non-None|must have integer or boolean type"
    r"|unsupported operand|not supported between|cannot be interpreted as an integer"
    r"|object is not (iterable|callable|subscriptable)|non-tuple sequence|truth value"
    r"|unbound axis|Cannot interpret|same dtypes|does not accept dtype|with no leading axis",
    re.IGNORECASE,
)
_SHOWS_TRACER = re.compile(r"Traced<|Tracer[<(]")
# A bare assertion, or Python's own complaint: only the library's line tells what it was about.
_SAYS_NOTHING = re.compile(r"^$|index out of range$|values to unpack")
_CHEX_ASSERTION = re.compile(r"\[Chex\] Assertion (\w+) failed")
_NAMES_A_SHAPE = re.compile(r"shape|rank|size|ndim|dimension|broadcastable")
_JAX_LIBRARIES = {"jax", "jaxlib", "flax", "equinox", "optax", "chex"}
_ERROR_CLASSES = (TypeError, ValueError, IndexError, AssertionError)
_NEEDS_ONE_NUMBER = re.compile(r"scalar arrays can be converted|array of size 1")


def may_be_shape_error(error: BaseException) -> bool:
    """A first test, by class alone."""
    if isinstance(error, _TRACING_ERRORS):
        return False
    name = type(error).__name__
    return isinstance(error, _ERROR_CLASSES) or "Shape" in name or name == "EinopsError"


def is_shape_error(
    error: BaseException, text: str, site: Site, raiser: Site, below: list[FrameType]
) -> bool:
    """Whether a library refused the shapes it was given at `site`.

    `below` holds the frames under the user's, and `raiser` is the last one that is not JAX's.
    """
    if _package_of(raiser.frame) == "jaxcrimes" and raiser is not site:
        return False
    is_the_statement = site.node is site.statement or site.span.column is None
    if not below and is_the_statement and isinstance(site.statement, ast.Raise | ast.Assert):
        return False
    if not _involves_jax(error, site, below):
        return False
    if _CERTAINLY_SHAPES.search(text):
        return True
    if chex := _CHEX_ASSERTION.search(text):
        return bool(_NAMES_A_SHAPE.search(chex[1]))
    if below and _SAYS_NOTHING.search(text):
        line = source_line(below[-1].f_code.co_filename, below[-1].f_lineno)
        return bool(re.search(r"shape|ndim", line))
    if _ABOUT_SOMETHING_ELSE.search(text):
        return False
    if _NEEDS_ONE_NUMBER.search(text):
        # No shape would let a tracer become a Python number.
        arrays = [argument.array for argument in site.arguments]
        return bool(arrays) and not any(a is None or isinstance(a, jax.core.Tracer) for a in arrays)
    if _SHOWS_TRACER.search(text) and not re.search(r"must be (a )?scalar", text):
        return False
    return bool(_ABOUT_SHAPES.search(text)) or (bool(below) and _is_guarded_by_shapes(below[-1]))


def _is_guarded_by_shapes(frame: FrameType) -> bool:
    """Whether a library raised right under an `if` that tests shapes, whatever words it chose."""
    guard = source_line(frame.f_code.co_filename, frame.f_lineno - 1).strip()
    return bool(re.match(r"(el)?if .*\b(shape|ndim)\b", guard)) and "isinstance" not in guard


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _involves_jax(error: BaseException, site: Site, below: list[FrameType]) -> bool:
    if any(is_jax_file(f.f_code.co_filename) or _package_of(f) in _JAX_LIBRARIES for f in below):
        return True
    if any(isinstance(a.array, jax.Array) or (a.value and a.value.step) for a in site.arguments):
        return True
    # All that shows of frames which JAX filtered out.
    return any("JAX has removed its internal frames" in n for n in getattr(error, "__notes__", ()))
