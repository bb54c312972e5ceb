"""Replays a program, and notes on each NaN and infinity the operation that began it."""

from __future__ import annotations

import collections
import dataclasses
import enum
import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import JaxprEqn

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, evaluate, input_types, opened, zeros_of_type
from jaxcrimes.diagnosis.observers.indexing import furthest_outside
from jaxcrimes.diagnosis.observers.nans.operands import Makers, Operand, numbers_at
from jaxcrimes.diagnosis.observers.precision.parting import Parting
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.contents import contents
from jaxcrimes.evidence.programs.copies import is_deleted, with_numbers
from jaxcrimes.evidence.programs.interpreter import Flags, Operation, Site
from jaxcrimes.evidence.programs.replay import Plan, ProgramRun, Replay, Value

_SLOW_PASSES = 8
_WITH_POLES = ("log", "log1p", "rsqrt", "atanh", "lgamma")
_KEEP_ZEROS = ("reduce_sum", "broadcast_in_dim", "reshape", "convert_element_type", "mul")


class Health(enum.IntEnum):
    FINITE = 0
    INFINITE = 1
    NAN = 2


@functools.cache
def is_float(dtype: Any) -> bool:
    return dtype is not None and jax.dtypes.issubdtype(dtype, np.inexact)


def health(value: object) -> Health:
    """That of its worst element. Whatever is no array of floats counts as finite."""
    if not (isinstance(value, float) or is_float(getattr(value, "dtype", None))):
        return Health.FINITE
    if is_deleted(value := with_numbers(value)):
        return Health.FINITE
    # On an accelerator it is tested where it lies, which spares a copy.
    is_on_host = not isinstance(value, jax.Array) or jax.default_backend() == "cpu"
    numbers, library = (np.asarray(value), np) if is_on_host else (value, jnp)
    if library.isfinite(numbers).all():
        return Health.FINITE
    return Health.NAN if library.isnan(numbers).any() else Health.INFINITE


@dataclass(frozen=True)
class BadCall:
    """The call that first went wrong: call `number` from `stack`, counted from 1."""

    stack: Stack
    number: int
    saved_in: str = ""


@dataclass(frozen=True)
class Step:
    """One primitive, with its operands and result at the first element that went wrong.

    `operands` is empty unless it works element by element. A gather's are its index and the size.
    """

    stack: Stack
    operation: str
    operands: tuple[float, ...] = field(default=(), compare=False)
    result: float = field(default=np.nan, compare=False)
    dtype: str = field(default="", compare=False)
    share: str = field(default="", compare=False)
    variables: tuple[Operand, ...] = field(default=(), compare=False)

    @property
    def is_out_of_range(self) -> bool:
        """Whether its true result is too large or small, as against a pole such as `log(0)`."""
        is_pole = self.operation in _WITH_POLES or 0 in self.operands or "solve" in self.operation
        return not np.isnan(self.result) and not is_pole


@dataclass(frozen=True)
class NanCause:
    """`source` made an infinity, or a zero by underflow, and `nan` made the NaN.

    It `is_hidden` if the compiled program left it out, and only the replay has it. With a
    `parting`, 64 bits would have kept it finite.
    """

    source: Step | None = None
    nan: Step | None = None
    is_hidden: bool = False
    call: BadCall | None = field(default=None, compare=False)
    parting: Parting | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Note:
    cause: NanCause
    through_gradient: bool = False


class NanSearch(Replay):
    """Afterwards it tells which causes' NaNs were `masked` by a select, or `tested` for.

    `note_of` knows the arrays that earlier programs made.
    """

    def __init__(
        self, run: ProgramRun, note_of: Callable[[object], Note | None], deadline: float
    ) -> None:
        super().__init__(Plan(), self._note, deadline)
        self._program, self._note_of = run, note_of
        self.masked: set[NanCause] = set()
        self.tested: set[NanCause] = set()
        # Not merely met: `jnp.std` and others hold a NaN in reserve for an empty input.
        self.chose_given_nan = False
        self._makers = Makers()
        self._passes: collections.Counter[int] = collections.Counter()
        self._compiled: dict[int, Callable[..., list[Any]]] = {}
        self._known: dict[Hashable, list[Note | None]] = {}

    def compute(self, equation: JaxprEqn, arrays: list[Any]) -> list[Any]:
        """JAX refuses to run an eager operation again while its first call is being announced."""
        body = opened(self._program.jaxpr)
        if len(body.eqns) == 1 and equation.outvars == list(body.outvars):
            return list(map(with_numbers, self._program.outputs))
        return super().compute(equation, arrays)

    def run_pass(self, body: AnyJaxpr, inputs: list[Any], site: Site, wanted: Flags) -> list[Any]:
        """A long loop runs compiled, and is followed only through a pass that changes something."""
        self._passes[id(body)] += 1
        has_effects = opened(body).effects or any("callback" in name for name in contents(body))
        if self._passes[id(body)] <= _SLOW_PASSES or has_effects:
            return self.run(body, inputs, site, wanted)
        if id(body) not in self._compiled:
            self._compiled[id(body)] = jax.jit(functools.partial(evaluate, body))
        types = zip(inputs, input_types(body), strict=True)
        arrays = self._compiled[id(body)](*(v.array if v else zeros_of_type(t) for v, t in types))
        key = id(body), *(value and value.note for value in inputs), *map(health, arrays)
        if key not in self._known:
            self._known[key] = [v and v.note for v in self.run(body, inputs, site, wanted)]
        noted = zip(arrays, self._known[key], wanted, strict=True)
        return [Value(array, note) if flag else None for array, note, flag in noted]

    def _note(self, operation: Operation[Value], outputs: Any) -> Note | None:
        self._makers.add(operation, outputs)
        equation, site, inputs = operation.equation, operation.site, operation.inputs
        name, worst = equation.primitive.name, max(map(health, outputs), default=Health.FINITE)
        inputs = [Value(each.array, each.note or self._note_of(each.array)) for each in inputs]
        if name == "select_n":
            inputs = self._chosen(inputs)
        elif name == "is_finite" or (name == "ne" and equation.invars[0] is equation.invars[1]):
            self.tested |= {v.note.cause for v in inputs if v.note and v.note.cause.nan}
        if worst is Health.FINITE:
            return _underflow(name, site, inputs, outputs[0]) if outputs else None
        states = [health(each.array) for each in inputs]
        # A mask of minus infinity comes out of `exp` as zero, so it explains no overflow there.
        is_overflow = name == "exp" and worst is Health.INFINITE and _is_below_infinity(inputs[0])
        if max(states, default=Health.FINITE) >= worst and not is_overflow:
            note = self._inherited(name, site, inputs, states, outputs[0])
        elif site.backward or not site.stack:
            note = None
        else:
            note = _begun(
                dataclasses.replace(operation, inputs=inputs), states, outputs, self._makers
            )
        return dataclasses.replace(note, through_gradient=True) if note and site.backward else note

    def _chosen(self, inputs: list[Value]) -> list[Value]:
        """Of each case of a select, the elements that it lets through."""
        which, kept = np.asarray(inputs[0].array).astype(int), []
        for number, case in enumerate(inputs[1:]):
            if health(case.array) is not Health.FINITE:
                part = Value(np.where(which == number, np.asarray(case.array), 0), case.note)
                if case.note and case.note.cause.nan and health(part.array) is not Health.NAN:
                    self.masked.add(case.note.cause)
                self.chose_given_nan |= not case.note and health(part.array) is Health.NAN
                kept.append(part)
        return kept

    def _inherited(
        self, name: str, site: Site, inputs: list[Value], states: list[Health], output: Any
    ) -> Note | None:
        is_nan = max(states) is Health.NAN
        for value, state in zip(inputs, states, strict=True):
            if state is max(states) and value.note and bool(value.note.cause.nan) == is_nan:
                return value.note
        if is_nan and name == "mul" and site.stack and not site.backward:
            for data, mask in (inputs, inputs[::-1]):
                if _is_meant_to_hide(np.asarray(mask.array), np.asarray(data.array)):
                    return Note(NanCause(nan=_step(name, site, inputs, output)))
        return None


def _is_below_infinity(value: Value) -> bool:
    return bool((np.asarray(value.array).real < np.inf).all())


def _is_meant_to_hide(mask: np.ndarray, data: np.ndarray) -> bool:
    """Whether it holds zeros and ones, and is zero wherever the data is NaN."""
    is_mask = mask.size > 1 and set(np.unique(mask)) <= {0, 1}
    return is_mask and not (np.isnan(data) & (mask != 0)).any()


def _underflow(name: str, site: Site, inputs: list[Value], output: Any) -> Note | None:
    """A zero that should be tiny, which explains a later `0 / 0` or `log(0)`."""
    earlier = next(filter(_is_underflow, inputs), None)
    is_possible = name == "exp" or (earlier and name in _KEEP_ZEROS)
    if not is_possible or not site.stack or not (np.asarray(output) == 0).any():
        return None
    if name != "exp":
        return earlier.note if earlier else None
    is_real = health(inputs[0].array) is Health.FINITE
    return Note(NanCause(_step(name, site, inputs, output))) if is_real else None


def _is_underflow(value: Value) -> bool:
    cause = value.note.cause if value.note else NanCause()
    return cause.source is not None and cause.nan is None and cause.source.result == 0


def _begun(
    operation: Operation[Value], states: list[Health], outputs: Sequence[Any], makers: Makers
) -> Note | None:
    name, site, inputs = operation.name, operation.site, operation.inputs
    output = max(outputs, key=health)
    if name == "gather":
        outside = furthest_outside(operation)
        return Note(NanCause(nan=Step(site.stack, name, outside))) if outside else None
    variables = makers.operands(operation, np.shape(output), first_wrong(output)[0])
    step = dataclasses.replace(_step(name, site, inputs, output), variables=tuple(variables))
    if health(output) is Health.INFINITE:
        return Note(NanCause(step))
    infinite = [each for each, state in zip(inputs, states, strict=True) if state]
    suspects = [each for each in infinite if not _is_underflow(each)]
    if name == "div" and not infinite:
        suspects = list(filter(_is_underflow, inputs))
    earlier = next((each.note for each in suspects if each.note), Note(NanCause()))
    return dataclasses.replace(earlier, cause=NanCause(earlier.cause.source, step))


def first_wrong(output: Any) -> tuple[tuple[int, ...], np.ndarray]:
    """The first of its NaNs, or else of its infinities or its zeros; and where they all are."""
    numbers = np.asarray(output)
    tests = (np.isnan(numbers), np.isinf(numbers), numbers == 0)
    wrong = next(test for test in tests if test.any())
    return tuple(np.argwhere(wrong)[0]), wrong


def _step(name: str, site: Site, inputs: list[Value], output: Any) -> Step:
    numbers, (at, wrong) = np.asarray(output), first_wrong(output)
    operands = numbers_at(name, [each.array for each in inputs], numbers.shape, at)
    share = f"{wrong.sum():,} of {wrong.size:,} elements" if wrong.size > 1 else ""
    return Step(site.stack, name, operands, float(np.real(numbers[at])), str(numbers.dtype), share)
