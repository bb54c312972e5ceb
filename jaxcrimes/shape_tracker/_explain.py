"""From an exception to the failed operation: find the line, apply the rules, rank the origins."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import Any

from jaxcrimes._jax_compat import tracebacks
from jaxcrimes.shape_tracker import _array_rules, _python_rules, _transform_rules
from jaxcrimes.shape_tracker._clash import Clash
from jaxcrimes.shape_tracker._names import PRIMITIVE_OF
from jaxcrimes.shape_tracker._provenance import (
    Lineage,
    describe,
    is_worked_out,
    one_per_line,
    trace_back,
)
from jaxcrimes.shape_tracker._recognise import is_shape_error, may_be_shape_error
from jaxcrimes.shape_tracker._recorder import Recorder
from jaxcrimes.shape_tracker._records import FailedOperation, Operand, Origin
from jaxcrimes.shape_tracker._site import Argument, Site
from jaxcrimes.shape_tracker._steps import Step, is_key
from jaxcrimes.shape_tracker._suggestions import suggest
from jaxcrimes.source import is_user_file, sole_value, source_line, span_at

_MOST_ORIGINS = 10
# A call that failed may hold anything, symbolic sizes for one. A rule or a suggestion that cannot
# cope gives way to the library's own words, which assume nothing.
_UNSUITABLE = (TypeError, ValueError, LookupError, AttributeError)


def explain_shape_error(exception: BaseException) -> FailedOperation | None:
    """Explain a shape error from its traceback alone, with no tracker active.

    Nothing was recorded, so the origins are only those that the source itself shows.

    Args:
        exception: An exception that was raised, and so has a traceback.

    Returns:
        The failed operation, or None if the exception is not a shape error.
    """
    if not isinstance(exception, BaseException):
        raise TypeError(
            f"explain_shape_error needs an exception, not {type(exception).__name__}. "
            "Catch it with `except Exception as error` and pass `error`."
        )
    return explain(exception, None)


def explain(error: BaseException, recorder: Recorder | None) -> FailedOperation | None:
    """Explain `error` with the help of whatever `recorder` saw before it."""
    if not may_be_shape_error(error):
        return None
    entries = tracebacks.unfiltered_entries(error)
    frames = [entry.tb_frame for entry in entries]
    files = [frame.f_code.co_filename for frame in frames]
    users = [i for i, file in enumerate(files) if is_user_file(file)]
    users = users or [i for i, file in enumerate(files) if file == "<string>"]
    if not users:
        return None
    unfinished = recorder.abandon(frames) if recorder else set()

    def site_at(index: int) -> Site:
        entry = entries[index]
        span = span_at(entry.tb_frame.f_code, entry.tb_lasti, entry.tb_lineno)
        return Site(entry.tb_frame, span, next(iter(frames[index + 1 :]), None), recorder)

    user = users[-1]
    last = max(i for i in range(user, len(files)) if not tracebacks.is_jax_file(files[i]))
    site = site_at(user)
    raiser = site if last == user else site_at(last)
    if raiser is not site:
        _name_for_user(raiser, site, unfinished)
    is_split = len(error.args) > 1 and all(isinstance(part, str) for part in error.args)
    text = "".join(error.args) if is_split else str(error)
    clash = _first_clash(_python_rules.RULES, raiser, text)
    if clash is None:
        if not is_shape_error(error, text, site, raiser, frames[user + 1 :]):
            return None
        inside = frames[last + 1 :]
        clash = _first_clash(_transform_rules.RULES, site, text, inside)
        # What `vmap` or `scan` says of an axis may be about a result, and not an argument.
        if clash is None and not tracebacks.mapped_arguments(inside[:2]):
            clash = _first_clash(_array_rules.RULES, raiser, text)
            clash = clash or _first_clash(_array_rules.RULES, site, text)
        clash = clash or _python_rules.quoted(site, text, raiser is not site)
    name = clash.primitive or tracebacks.failed_primitive(frames[last + 1 :])
    name = name or site.function or tracebacks.called_function(frames[user + 1 :]) or "unknown"
    return _assemble(clash, site, PRIMITIVE_OF.get(name, name), raiser is not site, unfinished)


def _first_clash(rules: Collection[Callable[..., Clash | None]], *clues: Any) -> Clash | None:
    for rule in rules:
        try:
            if (clash := rule(*clues)) is not None:
                return clash
        except _UNSUITABLE:
            continue
    return None


def _name_for_user(inner: Site, site: Site, unfinished: Collection[Step]) -> None:
    """Give a library's operands the user's names where they are the user's arrays."""
    package = str(inner.frame.f_globals.get("__name__")).partition(".")[0]
    owner = inner.variables.maps[0].get("self")
    place = inner.frame.f_code.co_name if owner is None else type(owner).__name__
    place = f"{package}'s `{place}`" if place.isidentifier() else package
    for position, argument in enumerate(inner.arguments):
        same = [a for a in site.arguments if a.array is not None and a.array is argument.array]
        is_only = sum(other.shape == argument.shape for other in inner.arguments) == 1
        if not same and is_only and _is_made_inside(argument, unfinished):
            same = [a for a in site.arguments if a.shape == argument.shape]
        if len(same) == 1:
            inner.arguments[position] = same[0]
        else:
            argument.description = f"`{argument.name.removeprefix('self.')}` in {place}"


def _is_made_inside(argument: Argument, unfinished: Collection[Step]) -> bool:
    """False for what the library already held, such as a layer's weights."""
    maker = argument.value.step if argument.value else None
    return not argument.name.startswith("self.") and (maker is None or maker in unfinished)


def _assemble(
    clash: Clash, site: Site, primitive: str, in_library: bool, unfinished: Collection[Step]
) -> FailedOperation:
    lineages = [
        trace_back(a.value, axis, str(a), unfinished, clash.about_dtype)
        for a, axis in clash.suspects
    ]
    try:
        suggestion, culprit = suggest(clash, lineages, site, in_library)
    except _UNSUITABLE:
        suggestion, culprit = None, None
    traced = dict(zip((argument for argument, _ in clash.suspects), lineages, strict=True))
    # Loops, conditionals and gradients are refused for what a function returned.
    is_about_results = clash.pointers or any(argument.written_at for argument in traced)
    shown = [] if is_about_results else site.arguments
    shown = shown + [a for a in traced if a not in shown]
    for argument in shown:
        if argument not in traced:
            traced[argument] = trace_back(argument.value, None, str(argument), unfinished)
    chains = {
        a: one_per_line([*(traced[a].origins() or _assigned(a, site)), *a.written_at])
        for a in shown
    }

    ranked = list(clash.pointers)
    if culprit is not None:
        ranked.append(describe(culprit[1], f"gives {culprit[0].subject} its shape"))
        blamed = next(argument for argument in shown if traced[argument] is culprit[0])
        chains[blamed] = one_per_line([*ranked, *chains[blamed]])
    by_suspicion = sorted(lineages, key=_suspicion, reverse=True)
    ranked += [o for past in by_suspicion if _suspicion(past)[0] for o in past.setter_origins()]
    ranked += [o for past in by_suspicion for o in past.describe_all(past.movers)]
    ranked += [o for a, _ in clash.suspects if not traced[a].path for o in chains[a]]
    ranked += [o for past in by_suspicion for o in past.setter_origins()]
    ranked += [o for lineage in by_suspicion for o in lineage.describe_all(lineage.reshapers)]
    ranked += _interleaved([chains[a] for a in traced if not is_key(a.shape, a.dtype)])
    return FailedOperation(
        primitive=primitive,
        file=site.span.file,
        line=site.span.line,
        source=source_line(site.span.file, site.span.line).strip(),
        inputs=tuple(Operand(a.shape, a.dtype, a.name or None, chains[a]) for a in shown),
        outputs=(),
        span=site.span,
        message=f"{clash.message}.",
        suggestion=suggestion,
        origins=one_per_line(ranked)[:_MOST_ORIGINS],
    )


def _suspicion(lineage: Lineage) -> tuple[bool, int]:
    """A size that an operation worked out surprises more often than one that was typed in."""
    if lineage.setter is None:
        return False, 0
    return is_worked_out(lineage.setter), lineage.setter[0].number


def _assigned(argument: Argument, site: Site) -> Iterator[Origin]:
    """For a value that no recorded step made, the one line that assigns its variable."""
    if argument in site.arguments and (found := sole_value(argument.name, site.span)):
        note = f"assigns {argument}, which has shape {argument.shape}"
        yield Origin(site.span.file, found.lineno, note)


def _interleaved(chains: list[tuple[Origin, ...]]) -> list[Origin]:
    longest = max(map(len, chains), default=0)
    return [chain[depth] for depth in range(longest) for chain in chains if depth < len(chain)]
