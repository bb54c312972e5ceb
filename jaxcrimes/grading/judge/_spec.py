"""A kata's `spec.py`: its inputs, its oracle and its invariants."""

from __future__ import annotations

import functools
import inspect
import runpy
import zlib
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxcrimes.assertion import with_runtime_assertions
from jaxcrimes.course import Case
from jaxcrimes.grading._trees import canonical, flatten, is_float, map_leaves, unflatten

SAMPLE_ROUND = 0
_DIFFERENCE_STEP = 1e-5


def load_spec(path: str, kata: str) -> Spec:
    return _load(path, kata, Path(path).stat().st_mtime_ns)


@functools.cache
def _load(path: str, kata: str, modified: int) -> Spec:
    return Spec(runpy.run_path(path), kata)


class Spec:
    def __init__(self, names: dict[str, Any], kata: str) -> None:
        self._names, self._kata = names, kata
        self._oracle, self._cases = self._function("oracle"), self._function("cases")
        self.parameters = list(inspect.signature(self._oracle).parameters)

    def _function(self, name: str) -> Any:
        if not callable(self._names.get(name)):
            raise LookupError(f"spec.py has no function `{name}`")
        return self._names[name]

    @functools.cached_property
    def _invariants(self) -> Any:
        return jax.jit(with_runtime_assertions(self._function("invariants")))

    def cases(self, seed: int, size: int, round_number: int) -> list[Case]:
        """The worker is shown round `SAMPLE_ROUND`, and the judge keeps all the others."""
        rng = np.random.default_rng([seed, zlib.crc32(self._kata.encode()), size, round_number])
        cases = [
            Case(case.name, *map_leaves(canonical, case.args), smooth=case.smooth)
            for case in self._cases(rng, size)
        ]
        if not cases or any(signature(case) != signature(cases[0]) for case in cases):
            raise ValueError(f"`cases` must yield inputs of one shape and dtype for size {size}")
        return cases

    def is_valid(self, arguments: tuple[Any, ...]) -> bool:
        return bool(self._function("is_valid")(*map_leaves(_widen, arguments)))

    def judge_repair(self, result: Any, arguments: tuple[Any, ...]) -> Any:
        return self._function("judge_repair")(*map_leaves(_widen, (result, *arguments)))

    def judge_draws(self, draws: Any, others: tuple[Any, ...]) -> Any:
        with np.errstate(all="ignore"):
            return self._function("judge_draws")(*map_leaves(_widen, (draws, *others)))

    def expected(self, arguments: tuple[Any, ...]) -> Any:
        """None where any result will do."""
        return map_leaves(canonical, self._precisely(map_leaves(_widen, arguments)))

    def gradient(self, arguments: tuple[Any, ...]) -> list[np.ndarray]:
        """Of the sum of the float outputs, for each float leaf, by central differences."""
        skeleton, leaves = flatten(arguments)
        wide = [np.array(_widen(leaf)) for leaf in leaves]

        def total() -> float:
            result = self._precisely(unflatten(skeleton, (leaf.copy()[()] for leaf in wide)))
            outputs = map(np.asarray, flatten(result)[1])
            return sum(float(output.sum()) for output in outputs if is_float(output))

        def slope(leaf: np.ndarray, index: tuple[int, ...]) -> float:
            centre = leaf[index]
            leaf[index] = centre + _DIFFERENCE_STEP
            above = total()
            leaf[index] = centre - _DIFFERENCE_STEP
            below = total()
            leaf[index] = centre
            return (above - below) / (2 * _DIFFERENCE_STEP)

        return [
            canonical([slope(leaf, index) for index in np.ndindex(leaf.shape)]).reshape(leaf.shape)
            for leaf in wide
            if is_float(leaf)
        ]

    def broken_invariant(self, result: Any, arguments: tuple[Any, ...]) -> str | None:
        _, assertions = self._invariants(result, *arguments)
        for assertion in assertions:
            if not np.all(assertion.predicate):
                values = {name: np.asarray(value)[()] for name, value in assertion.fmt_args.items()}
                return str(assertion.message.format(**values) if values else assertion.message)
        return None

    def _precisely(self, arguments: tuple[Any, ...]) -> Any:
        with np.errstate(all="ignore"):
            return self._oracle(*arguments)


def _widen(leaf: np.ndarray) -> Any:
    """The oracle works in double precision, on copies, and gets scalars as scalars."""
    return leaf.astype(np.float64 if is_float(leaf) else leaf.dtype)[()]


def runs_unfused(case: Case) -> bool:
    """Even an eager `x * mask` is compiled, and the compiler turns NaN times False into 0."""
    return not all(np.isfinite(leaf).all() for leaf in flatten(case.args)[1])


def signature(case: Case) -> dict[str, Any]:
    skeleton, leaves = flatten(case.args)
    return {
        "skeleton": skeleton,
        "leaves": [(leaf.shape, leaf.dtype.name) for leaf in leaves],
        "carried": len(flatten(case.args[:1])[1]),
    }
