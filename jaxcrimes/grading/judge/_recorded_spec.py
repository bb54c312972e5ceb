"""What a handout has in the place of a spec: the replies that the spec gave, as plain data."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxcrimes.course import RECORDED_SEED, RECORDING, Case, Recording
from jaxcrimes.grading._messages import PackedTree, Sample
from jaxcrimes.grading._trees import (
    Tree,
    canonical,
    flatten,
    leaves_of,
    pack_flat,
    unflatten,
    unpack_leaves,
)
from jaxcrimes.grading.judge._spec import Spec
from jaxcrimes.records import Record, from_json, to_json


class NotRecorded(Exception):
    """Only the spec's code could tell. The check that asks runs only when the class is graded.

    Its message, if it has one, is a warning for the student.
    """


@dataclass(frozen=True)
class _PackedCase:
    name: str
    arguments: PackedTree
    smooth: bool
    group: str = ""


class RecordedSpec(Spec):
    """Given the `original`, it passes each new question on, and adds the reply to the recording."""

    is_recorded = True

    def __init__(
        self, folder: Path, kata: str, recording: Recording, original: Spec | None = None
    ) -> None:
        self._folder, self._kata, self._original = folder, kata, original
        self._replies, self.has_hidden_cases = recording.replies, False
        self.parameters, self.functions = recording.parameters, recording.functions

    def _function(self, name: str, file: str = "") -> Callable[..., Tree]:
        raise NotRecorded

    def cases(self, seed: int, size: int, round_number: int, hidden: bool = False) -> list[Case]:
        """They are the same for every seed."""

        def drawn(spec: Spec) -> Iterator[_PackedCase]:
            for case in spec.cases(RECORDED_SEED, size, round_number):
                yield _PackedCase(case.name, _packed(case.args), bool(case.smooth), case.group)

        cases = self._records(f"cases of size {size}, round {round_number}", _PackedCase, drawn)
        with self._reading():
            return [
                Case(c.name, *_unpacked(c.arguments), smooth=c.smooth, group=c.group) for c in cases
            ]

    def ask(self, function: str, *arguments: Tree) -> Tree:
        return self.worked_out(
            f"`{function}`", arguments, lambda spec: spec.ask(function, *arguments)
        )

    def expected(self, arguments: tuple[Tree, ...]) -> Tree:
        return self.worked_out("result", arguments, lambda spec: spec.expected(arguments))

    def gradient(self, arguments: tuple[Tree, ...]) -> list[np.ndarray]:
        return list(self.worked_out("gradient", arguments, lambda spec: spec.gradient(arguments)))

    def samples(self, check: str, make: Callable[[Spec], Iterable[Sample]]) -> list[Sample]:
        try:
            return self._records(f"samples for `{check}`", Sample, make)
        except NotRecorded:  # The check is newer than the handout.
            return []

    def _records(
        self, question: str, kind: type[Record], make: Callable[[Spec], Iterable[Record]]
    ) -> list[Record]:
        if question not in self._replies:
            if self._original is None:
                raise NotRecorded
            self._replies[question] = [to_json(record) for record in make(self._original)]
        with self._reading():
            return [from_json(kind, data) for data in self._replies[question]]

    def worked_out(self, what: str, arguments: Tree, make: Callable[[Spec], Tree]) -> Tree:
        # Stored handouts depend on this digest, so it must not change with our records.
        arrays = [
            (x.dtype.name, x.shape, x.tobytes()) for x in map(canonical, leaves_of(arguments))
        ]
        digest = hashlib.sha256(repr(arrays).encode()).hexdigest()
        found = self._records(f"{what} for {digest[:24]}", PackedTree, lambda s: [_packed(make(s))])
        with self._reading():
            return _unpacked(found[0])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, StopIteration):
            raise self.fault(RECORDING, f"the handout's {RECORDING} is damaged") from None


def _packed(tree: Tree) -> PackedTree:
    return pack_flat(*flatten(tree), most_elements=np.inf)


def _unpacked(packed: PackedTree) -> Tree:
    return unflatten(packed.skeleton, unpack_leaves(packed))
