"""What each of the user's lines adds to a program: operations, arithmetic and large arrays."""

from __future__ import annotations

import collections
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import in_backward_pass
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.interpreter import Interpreter, Operation, Site, equations_in

_LEAST_BYTES = 100_000
# A result is an expansion if it has this many times the elements of its largest operand.
_GROWTH = 4
_GUESSED_PASSES_OF_A_WHILE = 32
_FACTORISATIONS = frozenset(
    {"cholesky", "lu", "qr", "geqrf", "svd", "eig", "eigh", "schur", "triangular_solve"}
)
_UPDATES = ("dynamic_update_slice", "scatter")
_REARRANGEMENTS = frozenset({"broadcast_in_dim", "iota", "reshape", "transpose", "squeeze"})
# XLA cannot merge these with their neighbours, so `jit` makes them no faster.
_UNFUSED = _FACTORISATIONS | {
    *("dot_general", "conv_general_dilated", "fft", "sort", "top_k", "scan", "while"),
    *("random_bits", "cumsum", "pure_callback", "io_callback"),
}


@dataclass(frozen=True)
class Array:
    """A large array in a program.

    Attributes:
        stack: Where it is made or, for a constant, first used.
        source: The expansion of smaller arrays that it goes back to, if that is not itself.
        is_expansion: Whether it is far larger than all that it was made from.
        is_pairs: Whether it expands two arrays by broadcasting them against each other.
    """

    stack: Stack
    shape: tuple[int, ...]
    dtype: str
    bytes: int
    operation: str = ""
    source: Array | None = None
    is_expansion: bool = False
    is_pairs: bool = False
    is_in_loop: bool = False


class SavedSteps(NamedTuple):
    """What the way back through a `scan` reads, and what it would if the body were recomputed."""

    stack: Stack
    steps: int
    bytes: int
    carried_bytes: int


@dataclass
class Graph:
    """A summary that keeps none of the program alive.

    Attributes:
        repeats: How often each place made each kind of operation while it was traced.
        work: Roughly the arithmetic, in which a loop's body counts once for each step.
        updates: The results that are an argument with a small part changed, by its name.
        factorised: The shapes of the matrices that linear algebra needs whole.
    """

    operations: collections.Counter[Stack] = field(default_factory=collections.Counter)
    repeats: collections.Counter[tuple[Stack, str]] = field(default_factory=collections.Counter)
    work: collections.Counter[Stack] = field(default_factory=collections.Counter)
    arrays: list[Array] = field(default_factory=list)
    constants: list[Array] = field(default_factory=list)
    saved: list[SavedSteps] = field(default_factory=list)
    updates: dict[str, Array] = field(default_factory=dict)
    factorised: set[tuple[int, ...]] = field(default_factory=set)
    can_fuse: bool = True
    has_gradient: bool = False

    def largest_within(self, size: int) -> Array | None:
        """XLA never makes some of the arrays, but none that is larger than what it allocates."""
        fitting = (array for array in self.arrays if array.bytes <= size)
        return max(fitting, key=lambda array: array.bytes, default=None)


@dataclass(frozen=True, eq=False)
class _Value:
    """`elements` leaves out the copies that a broadcast only pretends to make."""

    elements: int
    source: Array | None = None
    constant: Var | None = None
    argument: str | None = None
    update: Array | None = None


def graph_of(jaxpr: AnyJaxpr) -> Graph:
    walk, body = _Costs(), opened(jaxpr)
    names = body.debug_info.safe_arg_names(len(body.invars))
    inputs = [_Value(_size(v), argument=n) for v, n in zip(body.invars, names, strict=True)]
    for result in walk.run(jaxpr, inputs, Site(backward=in_backward_pass())):
        if result and result.update:
            walk.graph.updates[result.argument] = result.update
    walk.graph.arrays, walk.graph.constants = [*walk.arrays.values()], [*walk.constants.values()]
    return walk.graph


def shape_of(atom: Var | Literal) -> tuple[int, ...]:
    return tuple(getattr(atom.aval, "shape", ()))


def _size(atom: Var | Literal) -> int:
    return math.prod(shape_of(atom))


def bytes_of(atom: Var | Literal) -> int:
    return _size(atom) * getattr(getattr(atom.aval, "dtype", None), "itemsize", 0)


def _array(atom: Var | Literal, stack: Stack, **details: Any) -> Array:
    return Array(stack, shape_of(atom), str(atom.aval.dtype), bytes_of(atom), **details)  # type: ignore[attr-defined]


class _Costs(Interpreter[_Value]):
    def __init__(self) -> None:
        self.graph = Graph()
        self.arrays: dict[tuple[Stack, tuple[int, ...]], Array] = {}
        self.constants: dict[Var, Array] = {}
        self._steps = 1

    def constant(self, atom: Var | Literal, value: object) -> _Value:
        is_large = isinstance(atom, Var) and bytes_of(atom) >= _LEAST_BYTES
        return _Value(_size(atom), constant=atom if is_large else None)  # type: ignore[arg-type]

    def apply(self, operation: Operation[_Value]) -> Sequence[_Value]:
        site = operation.site
        if site.equation is operation.equation and not site.backward:
            self.graph.repeats[site.stack, operation.name] += 1
        return super().apply(operation)

    def primitive(self, operation: Operation[_Value]) -> Sequence[_Value]:
        graph, stack, equation = self.graph, operation.site.stack, operation.equation
        graph.operations[stack] += 1
        graph.can_fuse &= operation.name not in _UNFUSED
        graph.has_gradient |= operation.site.backward
        if operation.name in _FACTORISATIONS:
            graph.factorised.add(shape_of(equation.invars[0])[-2:])
        if bodies := list(jaxprs_in(operation.params)):
            self._enter(operation, bodies)
        if operation.name not in ("scan", "while", "cond"):
            graph.work[stack] += self._steps * work_of(equation)
        for constant in filter(None, (value.constant for value in operation.inputs)):
            self.constants.setdefault(constant, _array(constant, stack))
        return [self._result(operation, variable) for variable in equation.outvars]

    def _enter(self, operation: Operation[_Value], bodies: list[AnyJaxpr]) -> None:
        outer = self._steps
        if operation.name == "scan":
            self._steps *= operation.params["length"]
            self._note_saved_steps(operation)
        elif operation.name == "while":
            self._steps *= _GUESSED_PASSES_OF_A_WHILE
        for body in bodies:
            inputs = [_Value(_size(variable)) for variable in opened(body).invars]
            constants = [_Value(_size(variable)) for variable in opened(body).constvars]
            self.run(body, inputs, operation.site, constants=constants)
        self._steps = outer

    def _note_saved_steps(self, scan: Operation[_Value]) -> None:
        body, _, carried, scanned = replace(scan, inputs=scan.equation.invars).loop_parts()  # type: ignore[arg-type]
        recomputes = (each.params.get("differentiated") for each in equations_in(body))
        if scan.site.backward and not any(recomputes):
            steps = scan.params["length"]
            sizes = sum(map(bytes_of, scanned)), steps * sum(map(bytes_of, carried))  # type: ignore[arg-type]
            self.graph.saved.append(SavedSteps(scan.site.stack, steps, *sizes))

    def _result(self, operation: Operation[_Value], variable: Var) -> _Value:
        name, inputs, size = operation.name, operation.inputs, _size(variable)
        largest = max(inputs, key=lambda value: value.elements, default=_Value(1))
        operands = sum(value.elements > 1 for value in inputs)
        is_elementwise = _is_elementwise(operation, variable)
        is_lazy = name in _REARRANGEMENTS or (is_elementwise and operands < 2)
        elements = size
        if is_lazy:
            elements = shape_of(variable)[operation.params["dimension"]] if name == "iota" else 0
            elements = min(size, elements or largest.elements)
        if bytes_of(variable) < _LEAST_BYTES:
            return _Value(elements)
        grows = not is_lazy and size >= _GROWTH * largest.elements
        array = _array(
            variable,
            operation.site.stack,
            operation=name,
            source=None if grows else largest.source,
            is_expansion=grows and not operation.site.backward,
            is_pairs=grows and is_elementwise,
            is_in_loop=self._steps > 1,
        )
        key = array.stack, array.shape
        if key not in self.arrays or (grows and not self.arrays[key].is_expansion):
            self.arrays[key] = array
        changes_little = name.startswith(_UPDATES) and all(
            _GROWTH * value.elements < size for value in inputs[1:]
        )
        if changes_little and inputs[0].argument is not None:
            return _Value(size, argument=inputs[0].argument, update=array)
        return _Value(elements, array if grows else largest.source)


def _is_elementwise(operation: Operation[_Value], result: Var) -> bool:
    """Whether each operand is a scalar, or has the result's shape but for axes of length 1."""
    shape, shapes = shape_of(result), map(shape_of, operation.equation.invars)
    return operation.name not in _UNFUSED and all(
        not own
        or (len(own) == len(shape) and all(a in (1, b) for a, b in zip(own, shape, strict=True)))
        for own in shapes
    )


def work_of(equation: JaxprEqn) -> int:
    name = equation.primitive.name
    inputs, results = equation.invars, sum(map(_size, equation.outvars))
    if name == "dot_general":
        axes = equation.params["dimension_numbers"][0][0]
        return results * math.prod(shape_of(inputs[0])[axis] for axis in axes)
    if name == "conv_general_dilated":
        features = shape_of(inputs[1])[equation.params["dimension_numbers"].rhs_spec[0]]
        return results * _size(inputs[1]) // max(features, 1)
    if name in _FACTORISATIONS:
        worked_on = inputs[1] if name == "triangular_solve" else inputs[0]
        return _size(worked_on) * shape_of(inputs[0])[-1]
    if name in ("gather", "slice", "dynamic_slice"):
        return results
    if name.startswith(_UPDATES):
        return max(map(_size, inputs[1:]))
    return max([results, *map(_size, inputs)])
