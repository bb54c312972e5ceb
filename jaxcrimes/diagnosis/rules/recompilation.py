"""Crime 13: one line loses time by compiling again and again."""

from __future__ import annotations

import ast
import math

from jaxcrimes.diagnosis.call_wording import listing
from jaxcrimes.diagnosis.observers.compilations import CompilingLine
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.functions import is_users_object
from jaxcrimes.evidence.code.scope import Scope, contains
from jaxcrimes.evidence.code.syntax import loop_around, statement_path
from jaxcrimes.evidence.programs.cache_keys import Aspect, Change, Holder
from jaxcrimes.source import Origin, Span, bindings_of, defined_as, enclosing_scopes

_TOO_MANY = 6
# A short sweep, or a helper with a scan in it that is called a handful of times, loses little.
_TOO_MANY_IF_REUSED = 10
# Buckets of padded lengths are the cure, not the crime.
_MOST_BUCKETS, _BUCKET_STEP = 16, 8
# The loss matters if it is this share of the time that the line is in use, or this long.
_COSTLY_SHARE, _COSTLY_SHARE_IF_REUSED, _COSTLY_SECONDS = 0.01, 0.05, 10.0
_AS_ARRAY = {
    Holder.JIT: "Take `{name}` out of `static_argnums` or `static_argnames`, so that it is traced.",
    Holder.FILTER: "Make `{name}` an array, with `jnp.asarray`, so that it is traced.",
    Holder.FIELD: "Keep `{name}` as an array, in a field that is not static.",
    Holder.NNX_FIELD: "Keep `{name}` in an `nnx.Variable`, and change that in place.",
}


@rule("changing-shapes", on=CompilingLine)
def changing_shapes(line: CompilingLine) -> Mistake | None:
    if not (change := _cause(line)) or not _is_of_size(change):
        return None
    # With a new function too, these are different models, as in a sweep over widths.
    if (line.is_reused and line.new_functions) or _are_few_enough(change, line):
        return None
    if change.part.aspect is Aspect.STRUCTURE:
        fix = f"Give `{change.part.name}` the same items on every call. Keep a list that grows in "
        return _mistake(line, change.sentence, f"{fix}one array of full length, with a mask.")
    cause = change.sentence
    if line.is_bare_loop:
        cause = "an input changes shape, from {} to {}".format(*change.values)
    return _mistake(line, cause, "Pad the input to one length, or to a few, and mask the padding.")


@rule("new-loop-body", on=CompilingLine)
def new_loop_body(line: CompilingLine) -> Mistake | None:
    if not line.is_bare_loop or _is_of_size(_cause(line)):
        return None
    fix = "Put `jax.jit` on the function around it, or define the body once."
    return _mistake(line, "its body is a new function each time", fix)


@rule("new-jitted-function", on=CompilingLine)
def new_jitted_function(line: CompilingLine) -> Mistake | None:
    made = _made_before_every_call(line.span)
    is_new = _has_new_functions(line) or (line.reuses is None and made)
    if line.is_bare_loop or not is_new or _is_of_size(_cause(line)):
        return None
    function = getattr(enclosing_scopes(line.span)[0], "name", None)
    if made and function and not loop_around(line.span):
        cause = f"each call of `{function}` makes a new jitted function, with an empty cache"
        fix = f"Define and jit it once, outside `{function}`, with all that it reads as arguments."
    else:
        cause = "it jits a new function each time"
        fix = "Define and jit it once, keep the result, and pass what changes as an argument."
    origins = [Origin(line.span.file, at, "the new function is made here") for at in made]
    return _mistake(line, cause, fix, *origins)


@rule("changing-static-value", on=CompilingLine)
def changing_static_value(line: CompilingLine) -> Mistake | None:
    change = _cause(line)
    if line.reuses is None or line.is_bare_loop or _has_new_functions(line) or _is_of_size(change):
        return None
    if change is None:  # Each of several flags takes few values, or none has changed at all.
        fix = "Leave JAX's settings and caches as they are between the calls."
        return None if line.history.changes else _mistake(line, "no argument has changed", fix)
    if change.part.holder is None:
        return _mistake(line, change.sentence, "Keep that the same on every call.")
    if _are_few_enough(change, line, may_be_buckets=len(line.outlines) > 1):
        return None
    more = [each.part.name for each in line.history.changes[1:4] if _is_a_cause(each, line)]
    fix = _static_fix(line, change) + f" The same goes for {listing(more)}." * bool(more)
    return _mistake(line, change.sentence, fix, *line.origins.get(change.part, ()))


def _static_fix(line: CompilingLine, change: Change) -> str:
    part, value = change.part, change.values[-1]
    if part.aspect is Aspect.IDENTITY:
        fix = "Make it once, and use that same object every time. Pass what varies as an array."
        return fix + " Or make its class a frozen dataclass." * is_users_object(value)
    if not isinstance(value, int | float | complex):
        return f"Keep `{part.name}` out of the jitted function, or give it only a few values."
    if len(line.outlines) > line.compilations / 2 or len(line.outlines) > _TOO_MANY:
        return (
            "It sets a shape or a number of steps, so it cannot simply be traced. Fix that at the "
            "largest, and mask the rest with a traced count."
        )
    if part.holder is Holder.JIT and len(part.path) > 1:
        return f"Take `{part.name}` out of `{part.path[0]}`, and pass it as an argument of its own."
    return _AS_ARRAY[part.holder or Holder.JIT].format(name=part.name)


def _cause(line: CompilingLine) -> Change | None:
    return next((each for each in line.history.changes if _is_a_cause(each, line)), None)


def _is_a_cause(change: Change, line: CompilingLine) -> bool:
    """Whether it took enough values to account for the compilations."""
    enough = min(line.compilations / 2, _MOST_BUCKETS) if line.new_functions else 0
    return len(change.values) >= max(enough, _TOO_MANY)


def _is_of_size(change: Change | None) -> bool:
    return change is not None and change.part.aspect in (Aspect.SHAPE, Aspect.STRUCTURE)


def _has_new_functions(line: CompilingLine) -> bool:
    return line.new_functions > line.compilations / 2


def _are_few_enough(change: Change, line: CompilingLine, may_be_buckets: bool = True) -> bool:
    """Whether the values are a small set that the line goes round, or are rounded sizes."""
    if len(change.values) > _MOST_BUCKETS:
        return False
    if line.is_reused and line.reuses_at_last_compilation < (line.reuses or 0) / 2:
        return True
    shapes = [each if isinstance(each, tuple) else (each,) for each in change.values]
    if not (may_be_buckets and all(type(size) is int for each in shapes for size in each)):
        return False
    sizes = [size for axis in zip(*shapes, strict=False) if len(set(axis)) > 1 for size in axis]
    are_multiples = line.is_reused and math.gcd(*sizes) >= _BUCKET_STEP
    return are_multiples or all(size.bit_count() == 1 for size in sizes)


def _mistake(line: CompilingLine, cause: str, fix: str, *origins: Origin) -> Mistake | None:
    limit = _TOO_MANY_IF_REUSED if line.is_bare_loop or line.is_reused else _TOO_MANY
    if line.is_profiled and len(line.outlines) == 1:  # It is the same program every time.
        limit = 0
    share = _COSTLY_SHARE_IF_REUSED if line.is_reused else _COSTLY_SHARE
    costly = min(share * line.seconds_in_use, _COSTLY_SECONDS)
    if line.compilations < limit or line.seconds_lost < costly:
        return None
    lost = f"{line.seconds_lost:.{1 if line.seconds_lost >= 1 else 2}f}"
    message = f"This line compiled {line.compilations} times, and lost {lost} s by it: {cause}."
    elsewhere = tuple(each for each in origins if each.line != line.span.line)
    return Mistake(line.span, message, fix, elsewhere, may_be_meant=True)


def _made_before_every_call(span: Span) -> list[int]:
    """The line that jits the called function, if it runs as often as the call does."""
    call = next(iter(statement_path(span)), None)
    makers: list[ast.AST] = [call.func] if isinstance(call, ast.Call) else []
    if isinstance(callee := getattr(call, "func", None), ast.Name):
        repeated = loop_around(span) or enclosing_scopes(span)[0]
        found = [] if isinstance(repeated, ast.Module) else bindings_of(callee.id, span)
        makers = [binding.statement for binding in found if contains(repeated, binding.target)]
    scope = Scope.at(span)
    parts = (part for maker in makers for part in getattr(maker, "decorator_list", [maker]))
    nodes = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.expr))
    return [n.lineno for n in nodes if defined_as(scope.value_of(n)) == ("jax", "jit")][:1]
