"""From an exception to the failed operation: find the line, apply the rules, rank the origins."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from typing import Any, TypeVar

from jaxcrimes._jax_compat import hooks, refused_calls, tracebacks, tracers
from jaxcrimes._jax_compat.capabilities import Capability
from jaxcrimes.evidence.errors.failed_frame import last_user_entry
from jaxcrimes.shape_tracker.explaining import _recognise, rules
from jaxcrimes.shape_tracker.explaining._failed_call import FailedCall, Input
from jaxcrimes.shape_tracker.explaining._mismatch import Mismatch
from jaxcrimes.shape_tracker.explaining._provenance import (
    Lineage,
    describe,
    is_worked_out,
    one_per_line,
    trace_back,
)
from jaxcrimes.shape_tracker.explaining._source_trail import Trail, follow_in_source
from jaxcrimes.shape_tracker.explaining._suggestions import as_text, find_changes
from jaxcrimes.shape_tracker.recording import (
    PRIMITIVE_OF,
    Recorder,
    Step,
    is_array,
    is_key,
    written_name,
)
from jaxcrimes.shape_tracker.report import FailedOperation, Operand
from jaxcrimes.source import package_of, peek_locals, source_line

_MOST_ORIGINS = 10
_Result = TypeVar("_Result")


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


def explain(
    error: BaseException, recorder: Recorder | None, faults: list[str] | None = None
) -> FailedOperation | None:
    """Explain `error` with the help of whatever `recorder` saw before it.

    The parts of the explanation that could not run are added to `faults`.
    """
    if not _recognise.has_suitable_class(error):
        return None
    entries = tracebacks.unfiltered_entries(error)
    files = [entry.tb_frame.f_code.co_filename for entry in entries]
    if (mine := last_user_entry(entries)) is None:
        if "<string>" not in files:  # `python -c`, or `exec`
            return None
        mine = max(at for at, file in enumerate(files) if file == "<string>")
    unfinished = recorder.abandon([entry.tb_frame for entry in entries]) if recorder else set()
    last = max(at for at in range(mine, len(files)) if not tracebacks.is_jax_file(files[at]))
    call = raiser = FailedCall(error, entries, mine, recorder)
    if last != mine:
        raiser = FailedCall(error, entries, last, recorder)
        raiser.for_user = partial(_users_operand, inner=raiser, call=call, unfinished=unfinished)
        # Of a large pytree, the leaves that the library had reached are the ones that matter.
        held = {id(value) for value in peek_locals(raiser.frame).values()}
        if len(call.leaves) > 4 and (reached := [a for a in call.leaves if id(a.array) in held]):
            call.arguments = reached + [
                a for a in call.arguments if not a.keys and a not in reached
            ]
        raiser.arguments = [raiser.for_user(argument) for argument in raiser.arguments]
    explanation = _Explanation(call, raiser, unfinished)
    mismatch = explanation.find_mismatch()
    failure = explanation.assemble(mismatch) if mismatch else None
    if faults is not None:
        faults += explanation.faults
    return failure


class _Explanation:
    """`call` is the user's failed call, and `raiser` the last one that is not JAX's own."""

    def __init__(self, call: FailedCall, raiser: FailedCall, unfinished: set[Step]) -> None:
        self.call, self.raiser, self.unfinished = call, raiser, unfinished
        self.faults: list[str] = []

    def attempt(self, job: Callable[..., _Result], *arguments: object) -> _Result | None:
        """A failed call may hold anything, so one part's fault must not cost the whole report."""
        try:
            return job(*arguments)
        except Exception as fault:
            self.faults.append(f"`{job.__name__}` could not run: {fault!r}")
            return None

    def find_mismatch(self) -> Mismatch | None:
        call, raiser = self.call, self.raiser

        def first(
            group: Iterable[Callable[..., Mismatch | None]], *calls: FailedCall
        ) -> Mismatch | None:
            return next(filter(None, (self.attempt(r, c) for c in calls for r in group)), None)

        if found := first(rules.PYTHON_RULES, raiser):
            return found
        if not _recognise.is_refusal_by_library(call, raiser):
            return None
        # These errors quote the user's own names and values, which may contain any word.
        if found := first(rules.TRANSFORMATION_RULES, call):
            return found
        if _recognise.is_about_something_else(call):
            return None
        # What `vmap` or `scan` says of an axis may be about a result, and not an argument.
        is_mapping = refused_calls.refused_call(raiser.inner_frames[:2]).mapped
        if not is_mapping and (
            found := first(rules.ARRAY_RULES, raiser, *[call][: raiser is not call])
        ):
            return found
        return rules.quoted(call, raiser) if _recognise.speaks_of_shapes(call) else None

    def assemble(self, mismatch: Mismatch) -> FailedOperation:
        call, suspects = self.call, dict(mismatch.suspects)
        # Loops, conditionals and gradients are refused for what a function returned.
        is_about_results = mismatch.pointers or any(argument.written_at for argument in suspects)
        operands = call.arguments if mismatch.about_operands and not is_about_results else []
        shown = list(dict.fromkeys([*operands, *suspects]))
        lineages = {
            a: trace_back(a.value, suspects.get(a), str(a), self.unfinished, mismatch.about_dtype)
            for a in shown
        }
        trails = {
            a: self.attempt(follow_in_source, a, suspects.get(a), lineages[a], call) or Trail()
            for a in shown
        }
        chains = {
            a: one_per_line(
                [*trails[a].origins[:1], *lineages[a].origins(), *trails[a].origins, *a.written_at]
            )
            for a in shown
        }
        in_library = self.raiser is not call
        found = self.attempt(find_changes, mismatch, lineages, call, in_library)
        changes, culprit = found or ([], None)

        ranked = list(mismatch.pointers)
        if culprit is not None:
            blamed, link = culprit
            ranked.append(describe(link, f"gives {blamed} its shape"))
            chains[blamed] = one_per_line([*ranked, *chains[blamed]])
        suspicion = {a: _suspicion(lineages[a], trails[a]) for a in suspects}
        order = sorted(suspects, key=suspicion.__getitem__, reverse=True)
        setters = {a: trails[a].origins[:1] + lineages[a].setter_origins() for a in order}
        ranked += [o for a in order if suspicion[a][0] for o in setters[a]]
        ranked += [o for a in order for o in lineages[a].describe_all(lineages[a].movers)]
        ranked += [o for a in suspects if not lineages[a].path for o in a.written_at]
        ranked += [o for a in order for o in setters[a]]
        ranked += [o for a in order for o in lineages[a].describe_all(lineages[a].reshapers)]
        rest = [
            chains[a] for a in dict.fromkeys([*suspects, *shown]) if not is_key(a.shape, a.dtype)
        ]
        ranked += filter(None, chain.from_iterable(zip_longest(*rest)))

        name = mismatch.primitive or call.refused.primitive or call.function
        name = name or written_name(call.node) or _first_working_function(call) or "unknown"
        return FailedOperation(
            primitive=PRIMITIVE_OF.get(name, name),
            file=call.span.file,
            line=call.span.line,
            source=source_line(call.span.file, call.span.line).strip(),
            inputs=tuple(Operand(a.shape, a.dtype, a.name or None, chains[a]) for a in shown),
            outputs=(),
            span=call.span,
            message=f"{mismatch.message}.",
            suggestion=as_text(changes),
            origins=one_per_line(ranked)[:_MOST_ORIGINS],
            rule=mismatch.rule,
            changes=tuple(changes),
            notes=(
                *(f"{fault}. {hooks.OUR_FAULT}" for fault in self.faults),
                *_what_is_lacking(call.recorder),
            ),
        )


def _suspicion(lineage: Lineage, trail: Trail) -> tuple[bool, int, int]:
    """A size that an operation worked out surprises more often than one that was typed in."""
    if trail.origins:
        return trail.is_worked_out, 0, trail.origins[0].line
    if lineage.setter is None:
        return False, 0, 0
    return is_worked_out(lineage.setter), lineage.setter[0].number, 0


def _first_working_function(call: FailedCall) -> str | None:
    codes = (frame.f_code for frame in call.inner_frames)
    working = (
        c for c in codes if hooks.role_of(c.co_filename) in (hooks.Role.JAX, hooks.Role.LIBRARY)
    )
    return next((code.co_name.strip("_") for code in working), None)


def _what_is_lacking(recorder: Recorder | None) -> list[str]:
    if recorder is None:
        return []
    needed: list[Capability[Any]] = [hooks.OPERATION_HOOKS, tracebacks.HIDDEN_FRAMES]
    if recorder.is_hearing:
        needed += [tracers.WRAPPED_VALUES, tracers.TRACE_ARGUMENTS, refused_calls.REFUSED_CALLS]
    notes = [
        f"`{c.name}` is unavailable ({c.reason}). {c.without}" for c in needed if not c.available
    ]
    if recorder.fault:
        notes.append(f"the history may be incomplete: recording failed with {recorder.fault}.")
    return notes


def _users_operand(
    argument: Input, inner: FailedCall, call: FailedCall, unfinished: Collection[Step]
) -> Input:
    """The user's array that a library's operand is or was made from; else it, in plain words."""
    parts = ast.walk(argument.node) if argument.node else ()
    used = [argument.array, *(inner.scope.value_of(part) for part in parts)]
    alike = [a for a in call.leaves if a.shape == argument.shape]
    for candidate in alike:
        if any(is_array(array) and candidate.array is array for array in used):
            return candidate
    maker = argument.value.step if argument.value else None
    # What the library already held, such as a layer's weights, is not the user's argument.
    is_held = isinstance(argument.node, ast.Attribute) or (maker and maker not in unfinished)
    rivals = sum(other.shape == argument.shape for other in inner.leaves)
    if len(alike) == 1 and rivals <= 1 and not is_held:
        return alike[0]
    owner = peek_locals(inner.frame).get("self")
    place = inner.frame.f_code.co_name if owner is None else type(owner).__name__
    place = package_of(inner.frame) + (f"'s `{place}`" if _is_public(place) else "")
    name = argument.name.removeprefix("self.")
    label = f"`{name}`" if _is_public(name) else "an array"
    return replace(argument, name="", description=f"{label} in {place}", node=None)


def _is_public(name: str) -> bool:
    """Whether a library's name for something could mean anything to its user."""
    return name.isidentifier() and not name.startswith("_") and len(name) > 2
