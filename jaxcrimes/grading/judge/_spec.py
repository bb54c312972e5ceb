"""A kata's `spec.py` and `hidden.py`: its inputs, its oracle and its invariants."""

from __future__ import annotations

import contextlib
import functools
import inspect
import runpy
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import jax
import numpy as np

from jaxcrimes.assertion import with_runtime_assertions
from jaxcrimes.course import HIDDEN_CASES, Case, drawn
from jaxcrimes.grading._doubts import (
    Doubted,
    is_refusal,
    missing_module,
    pack_fault,
    raised_at,
    summary,
)
from jaxcrimes.grading._messages import Sample
from jaxcrimes.grading._trees import (
    Leaf,
    NotArrays,
    Tree,
    canonical,
    flatten,
    is_float,
    leaves_of,
    map_leaves,
    pack,
    unflatten,
)
from jaxcrimes.grading.judge._jax_oracle import JaxOracle
from jaxcrimes.source import treat_as_user_code

SAMPLE_ROUND = 0
_SPEC = "spec.py"
_DIFFERENCE_STEP = 1e-5
_CALLERS_OF_THE_PACK = (
    __file__,
    *(f.__code__.co_filename for f in (flatten, drawn, JaxOracle.gradient)),
)


class Spec:
    """Whatever goes wrong in the pack's code raises `Doubted`, and blames the pack.

    In a handout a `RecordedSpec` stands in for it. There, any method that the recording does not
    answer raises `NotRecorded`.
    """

    is_recorded = False

    def __init__(self, folder: Path, kata: str, with_hidden_cases: bool = True) -> None:
        self._folder, self._kata = folder, kata
        treat_as_user_code(folder)
        self.has_hidden_cases = with_hidden_cases and (folder / HIDDEN_CASES).is_file()
        files = [_SPEC, HIDDEN_CASES] if self.has_hidden_cases else [_SPEC]
        self._names = {file: self._run(file) for file in files}
        self.variables = self._names[_SPEC]
        if callable(model := self.variables.get("jax_oracle")):
            self.variables.setdefault("oracle", JaxOracle(model))
        self.functions = tuple(name for name, f in self.variables.items() if callable(f))
        self.parameters = tuple(inspect.signature(self._function("oracle")).parameters)
        # The globals that the oracle reads. `variables` is only a copy of those of spec.py.
        self.oracle_variables = getattr(inspect.unwrap(self._function("oracle")), "__globals__", {})

    def _run(self, file: str) -> dict[str, object]:
        """It may import its neighbours, which another kata's judging must not then find."""
        path, modules = list(sys.path), set(sys.modules)
        sys.path += [str(self._folder), str(self._folder.parent)]
        sys.dont_write_bytecode = True
        try:
            with self._blaming_the_pack(file):
                return runpy.run_path(str(self._folder / file))
        finally:
            sys.path[:] = path
            for name in set(sys.modules) - modules:
                if self._is_in_pack(getattr(sys.modules[name], "__file__", None) or ""):
                    del sys.modules[name]

    def _is_in_pack(self, file: str) -> bool:
        path = Path(file)
        return path.is_relative_to(self._folder) or path.parent == self._folder.parent

    def _function(self, name: str, file: str = _SPEC) -> Callable[..., Tree]:
        if not callable(function := self._names[file].get(name)):
            raise self.fault(file, f"{file} has no function `{name}`")
        return function

    def misfit(self, cause: str) -> Doubted:
        """To raise when a check's options do not fit the spec."""
        return self.fault("kata.toml", cause)

    def fault(self, file: str, cause: str) -> Doubted:
        return Doubted(pack_fault(self._kata, str(self._folder / file), cause))

    @contextlib.contextmanager
    def _blaming_the_pack(self, file: str = _SPEC) -> Iterator[None]:
        """Also for what the pack's functions return, when this module cannot use it."""
        try:
            with np.errstate(all="ignore"):
                yield
        except Doubted:
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and error.name:
                raise Doubted(missing_module(f"The kata's {file}", error.name)) from None
            where = raised_at(error, self._is_in_pack)
            is_theirs = where is not None and self._is_in_pack(where.file)
            is_here = where is not None and where.file in _CALLERS_OF_THE_PACK
            if not (is_theirs or is_here or is_refusal(error)):
                raise
            # An error's message can quote a hidden case, and learners read this one.
            cause = type(error).__name__ if self.has_hidden_cases else summary(error)
            if isinstance(error, NotArrays):
                cause = str(error)
            if where and is_theirs:
                cause += f", on line {where.line} of {Path(where.file).name}"
            raise self.fault(file, cause) from None

    def cases(self, seed: int, size: int, round_number: int, hidden: bool = False) -> list[Case]:
        """The worker is shown round `SAMPLE_ROUND`, and the judge keeps all the others."""
        entropy = [seed, zlib.crc32(self._kata.encode()), size, round_number, *[1] * hidden]
        file = HIDDEN_CASES if hidden else _SPEC
        with self._blaming_the_pack(file):
            cases = [
                Case(
                    "a hidden case" if hidden else str(case.name),
                    *map_leaves(canonical, _with_raw_keys(case.args)),
                    smooth=case.smooth,
                    group=str(case.group),
                )
                for case in self._function("cases", file)(np.random.default_rng(entropy), size)
            ]
        alike = [*cases, *(self.cases(seed, size, round_number)[:1] if hidden else ())]
        if not cases or len({pack(case.args, with_data=False) for case in alike}) > 1:
            cause = f"`cases` must yield inputs of one shape and dtype for size {size}"
            raise self.fault(file, cause)
        if len(cases[0].args) != len(self.parameters):
            raise self.fault(file, "a case must have one value for each parameter of `oracle`")
        return cases

    def samples(self, check: str, make: Callable[[Spec], Iterable[Sample]]) -> list[Sample]:
        """The inputs that a check makes for its own use, with the help of the spec's code."""
        return list(make(self))

    def worked_out(self, what: str, arguments: Tree, make: Callable[[Spec], Tree]) -> Tree:
        """Any other arrays that a handout is to keep, by what they are and for which arguments."""
        return make(self)

    def yielded_by(self, function: str, seed: int) -> list[Case]:
        """The cases of a function of the spec that takes only a generator of random numbers."""
        with self._blaming_the_pack():
            cases = self._function(function)(np.random.default_rng(seed))
            return [Case(str(case.name), *map_leaves(canonical, case.args)) for case in cases]

    def ask(self, function: str, *arguments: Tree) -> Tree:
        """Call one of the spec's functions, on double-precision copies."""
        with self._blaming_the_pack():
            return self._function(function)(*map_leaves(_widen, arguments))

    def expected(self, arguments: tuple[Tree, ...]) -> Tree:
        """None where any result will do."""
        with self._blaming_the_pack():
            return map_leaves(canonical, self._function("oracle")(*map_leaves(_widen, arguments)))

    def gradient(self, arguments: tuple[Tree, ...]) -> list[np.ndarray]:
        """Of the sum of the float outputs, for each float leaf, by central differences."""
        if isinstance(exact := self._function("oracle"), JaxOracle):
            with self._blaming_the_pack():
                return exact.gradient(arguments)
        skeleton, leaves = flatten(arguments)
        wide, oracle = [np.array(_widen(leaf)) for leaf in leaves], self._function("oracle")

        def total() -> float:
            result = oracle(*unflatten(skeleton, (leaf.copy()[()] for leaf in wide)))
            outputs = map(np.asarray, leaves_of(result))
            return sum(float(output.sum()) for output in outputs if is_float(output))

        def slope(leaf: np.ndarray, index: tuple[int, ...]) -> float:
            centre = leaf[index]
            leaf[index] = centre + _DIFFERENCE_STEP
            above = total()
            leaf[index] = centre - _DIFFERENCE_STEP
            below = total()
            leaf[index] = centre
            return (above - below) / (2 * _DIFFERENCE_STEP)

        with self._blaming_the_pack():
            return [
                np.array([slope(x, i) for i in np.ndindex(x.shape)], leaf.dtype).reshape(x.shape)
                for x, leaf in zip(wide, leaves, strict=True)
                if is_float(leaf)
            ]

    @functools.cached_property
    def _invariants(self) -> Callable[..., Tree]:
        return jax.jit(with_runtime_assertions(self._function("invariants")))

    def broken_invariant(self, result: Tree, arguments: tuple[Tree, ...]) -> str | None:
        with self._blaming_the_pack():
            for assertion in self._invariants(result, *arguments)[1]:
                if not np.all(assertion.predicate):
                    values = {k: np.asarray(value)[()] for k, value in assertion.fmt_args.items()}
                    return str(assertion.message.format(**values) if values else assertion.message)
        return None


def _with_raw_keys(tree: Tree) -> Tree:
    """A typed key is no array of numbers. Its data is one, and draws the same numbers."""

    def raw(leaf: Leaf) -> Leaf:
        is_key = isinstance(leaf, jax.Array) and jax.dtypes.issubdtype(
            leaf.dtype, jax.dtypes.prng_key
        )
        return jax.random.key_data(leaf) if is_key else leaf

    return jax.tree.map(raw, tree)


def _widen(leaf: np.ndarray) -> Leaf:
    """The oracle works in double precision, on copies, and gets scalars as scalars."""
    return leaf.astype(np.float64 if is_float(leaf) else leaf.dtype)[()]
