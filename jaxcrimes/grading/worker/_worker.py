"""What the worker half of a check works with: it calls, traces and exports the answer."""

from __future__ import annotations

import base64
import collections
import contextlib
import dataclasses
import io
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax.numpy as jnp
from jax import ShapeDtypeStruct, device_put, jit, make_jaxpr

from jaxcrimes._jax_compat.exporting import restore_settings, serialize, settings
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes.assertion import RuntimeAssertion, runtime_assert, with_runtime_assertions
from jaxcrimes.diagnosis import CallWatch, Investigation
from jaxcrimes.grading._doubts import Doubted, is_in, is_refusal, our_fault, raised_at
from jaxcrimes.grading._messages import (
    Evidence,
    ExamineRequest,
    HelperCall,
    PackedTree,
    Problem,
    Program,
    Sample,
    Skeleton,
)
from jaxcrimes.grading._trees import Leaf, Tree, as_called, flatten, unflatten, unpack_leaves
from jaxcrimes.grading.worker._explaining import explain, reaches_outside
from jaxcrimes.grading.worker._loading import Answer
from jaxcrimes.processes import Report
from jaxcrimes.records import Costs, Excerpt, Finding, Origin

# Takes the leaves of all the arguments, and returns the leaves of the result.
Flat = Callable[..., list[Leaf]]
Inputs = Sequence[ShapeDtypeStruct]
# Makes another program, with its inputs, from the answer and its inputs.
Transform = Callable[[Flat, Inputs], tuple[Flat, Inputs]]
_Result = TypeVar("_Result")
_Errors = tuple[type[Exception], ...]


class Worker:
    """An exception that leaves a check's `observe` is a fault of jaxcrimes.

    Attributes:
        crime: The slug of the kata's crime, if it has one.
        variables: The answer's module-level names.
        problems: The failed checks, by key.
        results: Values to send to the judge, by key: one for each sample.
        helper_calls: Also for the judge.
        costs, notes: For the verdict.
        assertions: Those of the latest call, in a kata about assertions.
    """

    def __init__(self, answer: Answer, request: ExamineRequest, report: Report) -> None:
        self._answer, self._request, self._report = answer, request, report
        self.name, self.rules, self.samples = answer.name, request.rules, request.samples
        self.function, self.variables = answer.load(), answer.variables
        self.definition, self.crime = answer.definition_span(), request.crime
        self.problems: dict[str, Problem] = {}
        self.results: dict[str, list[PackedTree]] = collections.defaultdict(list)
        self.helper_calls: list[HelperCall] = []
        self.costs: Costs | None = None
        self.notes: list[str] = []
        self.assertions: Sequence[RuntimeAssertion] = ()
        self._watch = CallWatch(answer.variables, self.definition)
        self._investigation: Investigation | None = None
        self._programs: list[Program] = []
        self._traces: dict[int, tuple[AnyJaxpr, Skeleton]] = {}
        self._skeleton = Skeleton("none")
        self._origins: tuple[tuple[Origin, ...], ...] | None = None
        self._returned_at: Excerpt | None = None

    def evidence(self) -> Evidence:
        return Evidence(
            tuple(self.problems.values()),
            (*self._answer.notes, *self.notes),
            tuple(self._programs),
            {key: tuple(results) for key, results in self.results.items()},
            self._returned_at,
            self._origins or (),
            self._answer.doubt,
            helper_calls=tuple(self.helper_calls),
            costs=self.costs,
        )

    def fail(self, key: str, finding: Finding | None) -> None:
        if finding:
            self.problems[key] = Problem.of_finding(key, finding)

    def failed_on(self, sample: Sample, *keys: str) -> None:
        """Give the problems of these checks the sample as their example."""
        for key in self.problems.keys() & keys:
            self.problems[key] = dataclasses.replace(self.problems[key], example=sample.arguments)

    def report(self, key: str, doing: str) -> None:
        """`doing` completes "It hit the time limit while ..."."""
        self._report(check=key, doing=doing, at=None)

    def arguments(self, sample: Sample) -> tuple[Tree, ...]:
        """New arrays each time, since an answer may donate them."""
        packed = sample.arguments
        return tuple(unflatten(packed.skeleton, device_put(unpack_leaves(packed))))

    def load_starter(self) -> dict[str, Any]:
        """The variables of the kata's starter, as far as it runs here."""
        # A dataclass looks its module up by name, so the starter borrows the answer's.
        variables, before = {"__name__": self.variables.get("__name__")}, settings()
        with contextlib.suppress(Exception, SystemExit):
            exec(compile(self._request.starter, "<starter>", "exec", dont_inherit=True), variables)
        restore_settings(before)
        return variables

    def stacked(self, inputs: Inputs) -> Inputs:
        """With a new first axis, as long as one of the judge's batches."""
        return [ShapeDtypeStruct((len(self.samples.cases), *x.shape), x.dtype) for x in inputs]

    def attempt(
        self, key: str, doing: str, action: Callable[[], _Result], answers: _Errors = ()
    ) -> _Result | None:
        """Run something that calls the answer. If the answer raises, the check `key` fails.

        The action may be run again, to tell whose fault an exception is. `answers` are exceptions
        that the answer can cause inside one of our libraries.
        """
        self.report(key, doing)
        result, investigation = None, Investigation(may_be_static=False, honour_ignores=False)
        self._investigation = investigation
        try:
            with investigation:
                result = action()
        except BaseException as error:
            problem = explain(key, error, investigation.diagnosis, self._answer, self._request)
            if self._is_ours(error, action, answers):
                raise
            self.problems[key] = problem
        self._investigation = None
        self._answer.undo_settings()
        self.fail("pure", self._watch.side_effect)
        if self.problems:
            self._report(has_failed=True)
        return result

    def call(self, arguments: Sequence[Tree], traced: bool = False) -> tuple[Skeleton, list[Leaf]]:
        """Call the answer once, inside an `attempt`. Gives its result's skeleton and leaves."""
        arguments = as_called(arguments)
        named = dict(zip(self.samples.parameters, arguments, strict=True))

        # Only arrays leave it, so that the assertion library is not asked to carry anything else.
        def call() -> list[Leaf]:
            if self._investigation is None:
                result = self.function(*arguments)
            else:
                result = self._watch.call(self.function, named, traced)
            self._skeleton, leaves = flatten(result)
            return leaves

        try:
            if not self.rules.assertions:
                leaves = call()
            else:
                leaves, self.assertions = with_runtime_assertions(call)()
            return self._skeleton, leaves
        finally:
            if traced:
                self._answer.undo_settings()

    def trace(self, key: str, size: int, transform: Transform | None = None) -> AnyJaxpr | None:
        """The answer's jaxpr for inputs of a size; or None, and then the check `key` has failed."""

        def trace() -> AnyJaxpr:
            program, inputs = self._program(size, transform)
            return make_jaxpr(program)(*inputs)

        if transform is None and size in self._traces:
            known, self._skeleton = self._traces[size]
            return known
        jaxpr = self.attempt(key, f"JAX traced `{self.name}` for {key}", trace)
        self.fail(key, self._watch.swallowed or (jaxpr and reaches_outside(jaxpr, self.definition)))
        if jaxpr is None and key in self.problems:
            self.problems[key] = dataclasses.replace(self.problems[key], size=size)
        if self._returned_at is None and self._watch.returned_at:
            self._returned_at = Excerpt.of_span(self._watch.returned_at)
        if self.problems.keys() & {key, "pure"}:
            return None
        if transform is None:
            self._traces[size] = jaxpr, self._skeleton
        return jaxpr

    def quick_trace(self, size: int, transform: Transform | None = None) -> AnyJaxpr | None:
        """With nothing watching, so it is sooner done, and fails no check. None if it raises."""
        if transform is None and size in self._traces:
            return self._traces[size][0]
        program, inputs = self._program(size, transform)
        try:
            return make_jaxpr(program)(*inputs)
        except (Exception, SystemExit):
            return None

    def export(self, key: str, size: int, transform: Transform | None = None) -> None:
        """Trace it, and keep the program for `judge.program(key, size)`."""
        if (jaxpr := self.trace(key, size, transform)) is None:
            return
        try:
            serialized = base64.b64encode(serialize(jaxpr)).decode()
        except Exception as error:
            doubt = our_fault(error)
            # JAX raises some exception objects more than once, and their tracebacks add up.
            error.__traceback__ = None

            def lower() -> None:
                program, inputs = self._program(size, transform)
                jit(program).lower(*inputs)

            # What plain `jax.jit` accepts, we must be able to export.
            self.attempt(key, f"JAX compiled `{self.name}` for {key}", lower)
            if key in self.problems:
                return
            raise Doubted(doubt) from None
        self._programs.append(Program(key, size, self._skeleton, serialized))
        if self._request.sends_programs_early:
            self._report(exported=serialized)

    def _program(self, size: int, transform: Transform | None) -> tuple[Flat, Inputs]:
        signature = self.samples.signatures[str(size)]
        inputs = [ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in signature.leaves]

        def flat(*leaves: Leaf) -> list[Leaf]:
            _, results = self.call(unflatten(signature.skeleton, leaves), traced=True)
            if self._origins is None and self._investigation:
                self._origins = tuple(map(self._investigation.tracker.origins, results))
            return [jnp.asarray(leaf) for leaf in results]

        return transform(flat, inputs) if transform else (flat, inputs)

    def _is_ours(
        self, error: BaseException, action: Callable[[], object], answers: _Errors
    ) -> bool:
        """Our hooks pass on JAX's errors, and JAX rejects some answers after they have returned.

        So where the traceback does not end in the answer, two experiments decide.
        """
        file = self._answer.file
        where = raised_at(error, file.__eq__)
        if (where and where.file == file) or self._watch.side_effect:
            return False
        # Does it happen with nothing of ours watching?
        again = self._unwatched_error(action, self.function)
        if again is None or type(again) is not type(error):
            return True
        where = raised_at(again, file.__eq__)
        if where is None or where.file == file:
            return False
        in_library = not is_in("grading", where.file)
        if in_library and not (is_refusal(again) or isinstance(again, answers)):
            return True

        # Does it happen to a function that is surely right?
        def harmless(*arguments: Tree) -> Tree:
            if in_library:
                runtime_assert(jnp.array(True), "holds")
            return arguments[0]

        return self._unwatched_error(action, harmless) is not None

    def _unwatched_error(
        self, action: Callable[[], object], function: Callable[..., Tree]
    ) -> BaseException | None:
        answer, self.function, self._investigation = self.function, function, None
        try:
            with muted():
                action()
        except BaseException as error:
            return error
        finally:
            self.function = answer
        return None


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


def muted() -> contextlib.AbstractContextManager[object]:
    return contextlib.redirect_stdout(_Discard())
