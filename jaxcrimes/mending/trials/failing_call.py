"""The call that failed, held with its inputs so that it can be made again."""

from __future__ import annotations

import ast
import contextlib
import copy
import linecache
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import jax

from jaxcrimes._jax_compat.observing import bypassing_caches
from jaxcrimes.diagnosis import Investigation
from jaxcrimes.evidence.code.arguments import UserCall, is_known
from jaxcrimes.evidence.code.frames import function_around, loops_around
from jaxcrimes.evidence.code.scope import known_files, remember_globals
from jaxcrimes.evidence.code.syntax import names_in, statement_path
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Draft, Proposal
from jaxcrimes.mending.text import SourceText
from jaxcrimes.mending.trials import installing, values
from jaxcrimes.mending.trials.guard import Abandoned, Guard, PrintedInTrace
from jaxcrimes.mending.trials.installing import Names
from jaxcrimes.mending.trials.state import SavedState, holds_tracer
from jaxcrimes.mending.trials.unmapped import eagerly
from jaxcrimes.source import Span, bound_names, package_of, peek_locals, syntax_tree

_TRACING_PACKAGES = ("jax", "flax", "equinox", "optax", "chex")


@dataclass
class Outcome:
    """One call. If it raised, it has no `result`, and `rule` is that of the finding, or ""."""

    result: list[tuple[str, Any]] | None = None
    failure: Failure | None = None
    rule: str = ""
    # Where in its file's text it failed.
    place: int = 0
    seconds: float = 0
    printed: str = ""
    # The user's lines that it ran.
    lines: set[tuple[str, int]] = field(default_factory=set)
    # What it left in the user's variables and objects, before they were put back.
    stored: list[Any] = field(default_factory=list)

    @property
    def leaks(self) -> bool:
        return holds_tracer(self.stored)


class FailingCall:
    """What the last of the user's frames outside all of JAX was evaluating.

    Nothing else in its statement is run, so `save(step(x))` saves nothing. If a proposal changes
    one of the calls that led there, it is that call.
    """

    def __init__(self, failure: Failure, proposals: list[Proposal], deadline: float) -> None:
        self.deadline = deadline
        frames = [*failure.outer_frames, failure.frame, *failure.inner_frames]
        first = frames.index(failure.frames[0][0])
        below = next((f for f in frames[first:] if package_of(f) in _TRACING_PACKAGES), None)
        outside = [f for f in failure.frames if not below or f[0] in frames[: frames.index(below)]]
        for frame, _ in failure.frames:
            remember_globals(frame)
        changed = (at for at, (_, span) in enumerate(outside) if _is_changed(span, proposals))
        outside = outside[: next(changed, len(outside)) + 1]
        frame, span = outside[-1]
        self._file, self._globals = span.file, frame.f_globals
        self._locals = {} if frame.f_locals is frame.f_globals else peek_locals(frame)
        self._modules = {
            file: names for file, names in known_files().items() if linecache.getlines(file)
        }
        # A callback that an edit brings only prints or checks.
        has_callbacks = any("callback" in SourceText(file).text for file in self._modules)
        self._allowed = frozenset() if has_callbacks else frozenset({"callback"})
        node, text = _subject(span), SourceText(span.file)
        self._extent = text.start(node), text.end(node)
        at = frames.index(frame) + 1
        call = UserCall.in_frames(tuple(outside), frames[at] if at < len(frames) else None)
        self._input_names: dict[str, str] = {}
        self.inputs: Names = {}
        if isinstance(node, ast.Call):
            self._hold_inputs(node, call)

    def _hold_inputs(self, node: ast.Call, call: UserCall | None) -> None:
        """What the callee got, so that `step(next(batches))` takes no second batch."""
        given = [each for each in (call.arguments if call else ()) if is_known(each.value)]
        received = {each.expression.node: each.value for each in given if each.expression}
        if call and node.args and isinstance(last := node.args[-1], ast.Starred):
            spread = [each for each in call.arguments if each.expression is None]
            is_only = not any(isinstance(each, ast.Starred) for each in node.args[:-1])
            if is_only and spread and all(is_known(each.value) for each in spread):
                received[last.value] = tuple(each.value for each in spread)
        names = self._globals | self._locals
        for part in (*node.args, *(each.value for each in node.keywords)):
            part = part.value if isinstance(part, ast.Starred) else part
            if any(isinstance(each, ast.Lambda | ast.GeneratorExp) for each in ast.walk(part)):
                continue
            # From Python 3.12, a comprehension's variables do not outlast an error.
            is_computed = any(isinstance(each, ast.Call) for each in ast.walk(part))
            is_lost = is_computed or loops_around(Span.of_node(self._file, part))
            if is_lost and part in received:
                value = received[part]
            else:
                state = self._state([names, *self._modules.values()])
                with _or_abandoned(), state.restored(), self._guard().watching():
                    value = _evaluate(part, self._file, names)
            if not callable(value) or not jax.tree_util.all_leaves([value]):
                name = self._input_names.setdefault(ast.dump(part), f"input {len(self.inputs)}")
                self.inputs[name] = value

    @contextlib.contextmanager
    def edited(self, draft: Draft, is_eager: bool = False) -> Iterator[EditedCall]:
        """Inside, the program is as the draft has it. JAX keeps none of its traces."""
        local, renewed = dict(self._locals), set()
        inputs = dict(self.inputs)
        modules = list({id(n): n for n in (self._globals, *self._modules.values())}.values())
        with contextlib.ExitStack() as stack:
            stack.enter_context(installing.installed(draft))
            stack.enter_context(self._state([*modules, self._locals]).restored())
            if draft.proposals:
                stack.enter_context(bypassing_caches())
            if is_eager:
                stack.enter_context(eagerly([*modules, local]))
            ends = (draft.moved(self._file, at, bool(n)) for n, at in enumerate(self._extent))
            span = SourceText(self._file).span(*ends)
            node = _subject(span)
            scopes: list[tuple[str, ast.AST | None, Names]]
            scopes = [(file, syntax_tree(file), names) for file, names in self._modules.items()]
            scopes += [(self._file, function_around(span), local)]
            for file, scope, names in scopes:
                if scope is None or not (is_eager or file in draft.texts):
                    continue
                if names is local:
                    local |= self._globals | local
                changed = installing.changed_statements(draft, file, scope)
                for each in installing.statements_to_repeat(scope, changed, names, is_eager):
                    is_running = file == self._file and scope is (scopes[-1][1] or scope)
                    if is_running and (each.end_lineno or 0) >= span.line:
                        continue
                    with _or_abandoned(), self._guard().watching():
                        renewed |= installing.repeat(each, file, names, [*modules, local, inputs])
            names, traced = self._globals | local, None if is_eager else draft
            yield EditedCall(self, *self._with_inputs(node, renewed), names, inputs, traced)

    def _with_inputs(self, node: ast.AST, renewed: set[str]) -> tuple[ast.AST, bool]:
        """The node with a name for each held input, and whether it still uses them all."""
        used = set()

        def swap(part: ast.AST) -> ast.AST:
            name = self._input_names.get(ast.dump(part))
            is_stale = isinstance(part, ast.Name | ast.Tuple) and names_in(part) & renewed
            if name and not is_stale:
                used.add(name)
                return ast.copy_location(ast.Name(name, ast.Load()), part)
            return part if isinstance(part, ast.Lambda) else visitor.generic_visit(part)

        visitor = ast.NodeTransformer()
        visitor.visit = swap  # type: ignore[method-assign, assignment]
        return visitor.generic_visit(copy.deepcopy(node)), used == self.inputs.keys()

    def _state(self, namespaces: list[Names]) -> SavedState:
        builtins = self._globals.get("__builtins__")
        return SavedState([*namespaces, self.inputs], skipped=[builtins])

    def _guard(self, seconds: float = math.inf) -> Guard:
        return Guard(min(self.deadline, time.monotonic() + seconds), self._allowed)


@dataclass
class EditedCall:
    """The call as a draft has it. Unless it `takes_inputs`, the edit has changed one of them."""

    original: FailingCall
    node: ast.AST
    takes_inputs: bool
    names: Names
    inputs: Names
    # The draft, unless the call is made without `jit`.
    traced: Draft | None

    def run(self, inputs: Names | None = None, seconds: float = math.inf) -> Outcome:
        """On its own inputs a failure is diagnosed. `Abandoned` if it must not go on."""
        call, outcome, start = self.original, Outcome(), time.monotonic()
        guard, investigation = call._guard(seconds), Investigation(honour_ignores=False)
        state = call._state([*call._modules.values(), self.names, inputs or {}])
        # An object whose class was defined again has been made anew.
        renewed = {name: new for name, new in self.inputs.items() if new is not call.inputs[name]}
        with _or_abandoned():  # An input may be deleted, or no pytree.
            chosen = (inputs or self.inputs) | renewed
            given = {name: values.copied(each) for name, each in chosen.items()}
        watching = contextlib.nullcontext() if inputs else investigation
        try:
            with state.restored() as outcome.stored, watching, guard.watching(self.traced):
                result = _evaluate(self.node, call._file, self.names | given)
                outcome.result = values.snapshot(result)
        except SystemExit:
            raise Abandoned from None
        except Exception as error:
            outcome.result, outcome.failure = None, investigation.failure
            outcome.rule = next((each.rule for each in investigation.findings), "")
            if isinstance(error, PrintedInTrace):
                outcome.rule = "print-in-trace"
            if span := outcome.failure and outcome.failure.span:
                outcome.place = SourceText(span.file).offset(span.line, span.column or 0)
        outcome.seconds, outcome.printed = time.monotonic() - start, guard.printed
        outcome.lines = guard.lines
        return outcome


@contextlib.contextmanager
def _or_abandoned() -> Iterator[None]:
    """For the user's code around the call, which may not bear being run a second time."""
    try:
        yield
    except Exception:
        raise Abandoned from None


def _is_changed(span: Span, proposals: list[Proposal]) -> bool:
    changes = [change for each in proposals if each.file == span.file for change in each.changes]
    if not changes:
        return False
    text = SourceText(span.file)
    start = text.offset(span.line, span.column or 0)
    end = text.offset(span.end_line, span.end_column or 0)
    return any(start <= change.start < change.end <= end for change in changes)


def _subject(span: Span) -> ast.expr | ast.stmt:
    """The call or operation at the span; or its assignment, if storing is what failed."""
    path = statement_path(span)
    if not path or span.column is None:
        raise Abandoned
    if isinstance(getattr(path[0], "ctx", None), ast.Store):
        return path[-1]
    while len(path) > 1 and getattr(path[1], "func", None) is path[0]:
        path.pop(0)
    if not isinstance(path[0], ast.expr | ast.Assign | ast.AugAssign | ast.AnnAssign):
        raise Abandoned
    return path[0]


def _evaluate(node: ast.AST, file: str, names: Names) -> Any:
    if isinstance(node, ast.expr):
        return eval(compile(ast.Expression(node), file, "eval", dont_inherit=True), names)
    module = ast.Module([node], [])  # type: ignore[list-item]
    exec(compile(module, file, "exec", dont_inherit=True), names)
    return {name: names[name] for name in bound_names(module)}
