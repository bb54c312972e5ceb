"""Traces, exports and calls the learner's function, and records what goes wrong."""

from __future__ import annotations

import ast
import base64
import contextlib
import dataclasses
import io
from collections.abc import Iterator, Sequence
from typing import Any

import jax.numpy as jnp
from jax import ShapeDtypeStruct, device_put, disable_jit, effects_barrier, jit, make_jaxpr
from jax.export import export

from jaxcrimes._jax_compat.exporting import debug_prints_muted, hearing_callbacks
from jaxcrimes.assertion import run_with_fixes, with_runtime_assertions
from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.diagnosis import CallWatch, Investigation, failing_span
from jaxcrimes.grading._evidence import Evidence, Problem, Program
from jaxcrimes.grading._trees import flatten, pack, unflatten, unpack_leaves
from jaxcrimes.grading.worker._growth import unrolled_loop
from jaxcrimes.grading.worker._habits import reused_key, wasted_compilation
from jaxcrimes.grading.worker._loading import Answer, NothingToExamine, describe_error
from jaxcrimes.grading.worker._transforms import Flat, transformed
from jaxcrimes.grading.worker._whereabouts import keep_reporting
from jaxcrimes.processes import Report
from jaxcrimes.records import Excerpt, Finding, Origin, to_json
from jaxcrimes.source import Span, calling_user_frame, frame_span


def examine(
    report: Report,
    file: str,
    source: str,
    function: str,
    cache: str | None,
    crime: str,
    rules: dict[str, Any],
    samples: dict[str, Any],
) -> dict[str, Any]:
    """`samples` is what the judge's job of that name returned."""
    answer = Answer(file, source, report, cache)
    report(check="load", doing="its top-level statements ran")
    keep_reporting(report, file)
    try:
        examination = _Examination(answer, function, crime, rules, samples, report)
    except NothingToExamine as failure:
        return to_json(Evidence((failure.problem,), tuple(answer.notes)))
    return to_json(examination.run())


class _Examination:
    def __init__(
        self,
        answer: Answer,
        name: str,
        crime: str,
        rules: dict[str, Any],
        samples: dict[str, Any],
        report: Report,
    ) -> None:
        self._answer, self._name, self._crime = answer, name, crime
        self._rules, self._samples, self._report = rules, samples, report
        self._function = answer.load(name)
        self._watch = CallWatch(answer.variables, answer.file)
        self._problems: dict[str, Problem] = {}
        self._programs: list[Program] = []
        self._eager_results: list[Any] = []
        self._repaired_results: list[Any] = []
        self._result_skeleton: Any = None
        self._result_origins: list[tuple[Origin, ...]] | None = None
        self._callback: Finding | None = None
        self._investigation = Investigation(may_be_static=False)

    def run(self) -> Evidence:
        smallest, *larger = self._rules["sizes"]
        transforms = ["assertions"] * self._rules["assertions"] + self._rules["transforms"][1:]
        with debug_prints_muted(), hearing_callbacks(self._note_callback):
            self._export("jit", smallest)
            returned_at = self._watch.returned_at
            # What the function prints while it is traced is shown once, not for every program.
            with _muted():
                if self._rules["fixed_graph"] and self._is_clean():
                    self._check_growth()
                for name, size in [("jit", s) for s in larger] + [
                    (t, smallest) for t in transforms
                ]:
                    if self._is_clean():
                        self._export(name, size)
        if not self._watch.side_effect:
            self._call_eagerly()
        with _muted():
            self._check_habits()
        self._convict("pure", self._watch.side_effect)
        return Evidence(
            tuple(self._problems.values()),
            tuple(self._answer.notes),
            tuple(self._programs),
            tuple(self._eager_results),
            tuple(self._repaired_results),
            Excerpt.of_span(returned_at) if returned_at else None,
            tuple(self._result_origins or ()),
        )

    def _is_clean(self) -> bool:
        return not self._problems and not self._watch.side_effect

    def _export(self, transform: str, size: int) -> None:
        with self._stage(transform, f"JAX traced `{self._name}` for {transform}"):
            flat, inputs, carried = self._abstract(size, only_alarm=transform == "assertions")
            count = len(self._samples["cases"])
            program, types = transformed(transform, flat, inputs, count, carried)
            serialized = base64.b64encode(export(jit(program))(*types).serialize()).decode()
            self._programs.append(Program(transform, size, self._result_skeleton, serialized))
            self._report(exported=serialized)
        self._convict(transform, self._watch.swallowed or self._callback)

    def _check_growth(self) -> None:
        def trace(size: int) -> Any:
            flat, inputs, _ = self._abstract(size)
            return make_jaxpr(flat)(*inputs)

        with self._stage("jit", f"JAX traced `{self._name}` on a longer input"):
            sizes, line = self._samples["growth_sizes"], self._definition_span().line
            self._convict("graph", unrolled_loop(trace, sizes, self._answer.file, line))

    def _abstract(
        self, size: int, only_alarm: bool = False
    ) -> tuple[Flat, list[ShapeDtypeStruct], int]:
        """The function on flat leaves, their types, and how many the first argument has."""
        signature = self._samples["signatures"][str(size)]
        inputs = [ShapeDtypeStruct(tuple(shape), dtype) for shape, dtype in signature["leaves"]]

        def flat(*leaves: Any) -> list[Any]:
            result, assertions = self._call(unflatten(signature["skeleton"], leaves), traced=True)
            if only_alarm:
                return [jnp.array([True, *(jnp.all(each.predicate) for each in assertions)]).all()]
            self._result_skeleton, results = flatten(result)
            if self._result_origins is None:
                self._result_origins = [self._origins(leaf) for leaf in results]
            return [jnp.asarray(leaf) for leaf in results]

        return flat, inputs, signature["carried"]

    def _origins(self, value: Any) -> tuple[Origin, ...]:
        return tuple(
            Origin(o.file, o.line, o.note) for o in self._investigation.tracker.origins(value)
        )

    def _call_eagerly(self) -> None:
        traced_problem = self._problems.get("jit")
        # After a failed trace, one call is enough to tell whether tracing alone is to blame.
        for case in self._samples["cases"][: 1 if traced_problem else None]:
            with self._stage("eager", f"`{self._name}` ran eagerly on {case['name']}"):
                arguments = _arguments(case)
                result = pack(self._call(arguments, traced=False)[0])
                if case["unfused"]:
                    # Some right answers cannot run this way, such as a scan of length 0.
                    with contextlib.suppress(Exception), disable_jit(), _muted():
                        result = pack(self._call(arguments, traced=False)[0])
                self._eager_results.append(result)
                effects_barrier()
            if (problem := self._problems.get("eager")) is None:
                continue
            # The trace knows more about the same line: what was traced, and so which crime it is.
            if traced_problem and traced_problem.finding and _same_line(problem, traced_problem):
                self._problems["eager"] = Problem.of_finding("eager", traced_problem.finding)
            return

    def _check_habits(self) -> None:
        cases, function = self._samples["cases"], self._function
        if {"eager", "jit"} & self._problems.keys() or self._watch.side_effect:
            return
        if self._rules["random"]:
            with self._stage("keys", "its keys were followed"):
                self._convict("keys", reused_key(function, _arguments(cases[0])))
        if self._rules["compiles_once"]:
            with self._stage("compile", "its compilations were counted"):
                inputs, span = list(map(_arguments, cases)), self._definition_span()
                self._convict("compile", wasted_compilation(function, inputs, span))
        for case in cases if self._rules["fixes"] else ():
            with self._stage("fixes", f"its fixes ran on {case['name']}"):
                self._repaired_results.append(pack(run_with_fixes(function, *_arguments(case))))

    def _convict(self, check: str, finding: Finding | None) -> None:
        if finding:
            self._problems[check] = Problem.of_finding(check, finding)

    def _call(self, arguments: tuple[Any, ...], traced: bool) -> tuple[Any, Sequence[Any]]:
        """The result, and the answer's assertions if the kata is about them."""
        named = dict(zip(self._samples["parameters"], arguments, strict=True))

        def call() -> Any:
            return self._watch.call(self._function, named, traced)

        try:
            return with_runtime_assertions(call)() if self._rules["assertions"] else (call(), ())
        finally:
            if traced:
                self._answer.undo_settings()

    @contextlib.contextmanager
    def _stage(self, check: str, doing: str) -> Iterator[None]:
        self._report(check=check, doing=doing, at=None)
        self._investigation = Investigation(may_be_static=False)
        try:
            with self._investigation:
                yield
        except BaseException as error:
            self._problems[check] = self._explain(check, error)
        self._answer.undo_settings()

    def _explain(self, check: str, error: BaseException) -> Problem:
        span = failing_span(error)
        if span is None and "Non-hashable static arguments" in str(error):
            return Problem.of_finding(check, self._static_argument(error))
        for finding in self._investigation.findings[:1]:
            # In a kata about shapes, the tracker's suggestion would be the model answer.
            is_the_answer = finding.crime == self._crime == "shape-mismatch"
            shown = dataclasses.replace(finding, fix=FOLLOW_THE_SHAPE) if is_the_answer else finding
            return Problem.of_finding(check, shown)
        message = f"`{self._name}` {describe_error(error)}."
        if check == "fixes":
            message = " ".join(
                [f"Under `run_with_fixes`, {message}", *getattr(error, "__notes__", ())]
            )
        if span is None and isinstance(error, TypeError) and "argument" in str(error):
            message += f" It is called as `{self._name}({', '.join(self._samples['parameters'])})`."
        return Problem(check, message, Excerpt.of_span(span or self._definition_span()))

    def _static_argument(self, error: BaseException) -> Finding:
        return Finding.at(
            self._definition_span(),
            self._crime,
            "This marks an argument as static, which compiles a new program for every value and "
            "cannot be vmapped. In this kata every argument is a traced array.",
            "Take out `static_argnums` or `static_argnames`, and write one graph for all values.",
            exception=type(error).__name__,
        )

    def _definition_span(self) -> Span:
        """The first decorator if there is one, since that is where a function is made static."""
        node: ast.stmt | ast.expr | None = self._answer.definition(self._name)
        node = next(iter(getattr(node, "decorator_list", ())), node)
        return Span.of_node(self._answer.file, node) if node else Span(self._answer.file, 1, 1)

    def _note_callback(self, name: str) -> None:
        frame = calling_user_frame()
        span = frame_span(frame) if frame else self._definition_span()
        if name == "jax.pure_callback":
            crime, fix = "numpy", "Write the computation itself with `jax.numpy` and `jax.lax`."
        else:
            crime, fix = "side-effects", "Return the value. To look at it, use `jax.debug.print`."
        message = (
            f"`{name}` leaves the compiled program to run Python. That smuggles the work past the "
            "tracer, and the program can no longer be exported."
        )
        self._callback = self._callback or Finding.at(span, crime, message, fix)


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


def _arguments(case: dict[str, Any]) -> tuple[Any, ...]:
    packed = case["arguments"]
    return tuple(unflatten(packed["skeleton"], device_put(unpack_leaves(packed))))


def _muted() -> contextlib.AbstractContextManager[Any]:
    return contextlib.redirect_stdout(_Discard())


def _same_line(one: Problem, other: Problem) -> bool:
    return bool(one.excerpt and other.excerpt and one.excerpt.line == other.excerpt.line)
