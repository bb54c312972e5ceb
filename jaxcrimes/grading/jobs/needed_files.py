"""Finds the files that a spec needs, by taking files away and seeing whether anything changes.

That holds however the spec builds its paths or opens its files. It works on a scratch copy.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib
import itertools
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from jaxcrimes._jax_compat.exporting import simulate_devices
from jaxcrimes.course import HIDDEN_CASES, Case
from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._messages import Needs, NeedsRequest, job
from jaxcrimes.grading._trees import Tree, is_float, map_leaves, pack
from jaxcrimes.grading.judge import SAMPLE_ROUND, Spec
from jaxcrimes.processes import Report

# A file that one seed in ten reads is missed about once in 800 packs.
_SEEDS, _SEEDS_FOR_LARGER_SIZES = 64, 8
_DRAWS = 3000
_NEXT_DIGIT = bytes.maketrans(b"0123456789", b"1234567891")
# Long enough for the header of a `.npy` file.
_HEADER_BYTES = 128

Behaviour = Callable[[], Iterator[bytes]]


@job
def needed_files(report: Report, request: NeedsRequest) -> Needs:
    """`Doubted` if spec.py or hidden.py fails with all the files in place."""
    simulate_devices(request.spec.devices)
    folder = Path(request.spec.folder)
    copy, files = folder.parent, [folder.parent / name for name in request.unsure]

    def names(chosen: Sequence[Path]) -> tuple[str, ...]:
        return tuple(str(file.relative_to(copy)) for file in chosen)

    def baseline(hidden: bool) -> _Baseline:
        return _Baseline(functools.partial(_behaviour, request, hidden))

    of_spec = baseline(hidden=False).needed_among(files)
    if not Path(request.pack, folder.name, HIDDEN_CASES).is_file():
        return Needs(names(of_spec))
    with contextlib.ExitStack() as secrets:
        for name in request.secrets:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(Path(request.pack, name), copy / name)
            secrets.callback((copy / name).unlink)
        of_hidden = baseline(hidden=True).needed_among(files)
        shared = [file for file in of_spec if file in of_hidden and file.suffix != ".py"]
        both = baseline(hidden=False), baseline(hidden=True)
        only_loaded = [file for file in shared if _only_hidden_cases_show(file, *both)]
    return Needs(names(of_spec), names(of_hidden), names(only_loaded))


class _Baseline:
    """What a spec does with its files in place. Of one that never repeats itself, that it runs."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour, self._steps = behaviour, list(behaviour())
        self._repeats_itself = list(behaviour()) == self._steps

    def holds(self) -> bool:
        with contextlib.suppress(Doubted):
            pairs = itertools.zip_longest(self._behaviour(), self._steps)
            return all(now == before or not self._repeats_itself for now, before in pairs)
        return False

    def needed_among(self, files: Sequence[Path]) -> list[Path]:
        """What is not needed stays away until the end, so that the rest is known to be enough."""
        with contextlib.ExitStack() as unneeded:

            def needed(group: Sequence[Path]) -> list[Path]:
                listed = _listings(group)
                with contextlib.ExitStack() as trial:
                    trial.enter_context(_taken_away(group))
                    if self.holds():
                        unneeded.enter_context(trial.pop_all())
                        return []
                # Moving files can change the order of a folder, on which a spec may depend.
                if _listings(group) != listed:
                    self._steps = list(self._behaviour())
                half = len(group) // 2
                return [*needed(group[:half]), *needed(group[half:])] if half else [*group]

            return needed(files)


def _listings(files: Sequence[Path]) -> dict[Path, list[Path]]:
    return {folder: list(folder.iterdir()) for folder in {file.parent for file in files}}


@contextlib.contextmanager
def _taken_away(files: Sequence[Path]) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as aside, contextlib.ExitStack() as moves:
        for number, file in enumerate(files):
            moves.callback(shutil.move, shutil.move(file, Path(aside, str(number))), file)
        yield


def _only_hidden_cases_show(file: Path, shown: _Baseline, kept_back: _Baseline) -> bool:
    """Whether other numbers in the file change the hidden cases, and nothing else."""
    data = file.read_bytes()
    if b"\0" in data:
        file.write_bytes(data[:_HEADER_BYTES] + bytes(byte ^ 1 for byte in data[_HEADER_BYTES:]))
    else:
        file.write_bytes(data.translate(_NEXT_DIGIT))
    try:
        return shown.holds() and not kept_back.holds()
    finally:
        file.write_bytes(data)


def _behaviour(request: NeedsRequest, hidden: bool) -> Iterator[bytes]:
    """A digest of each thing that a grading gets from the spec, or from hidden.py."""
    folder, sizes = Path(request.spec.folder), request.spec.sizes
    random.seed(0)
    np.random.seed(0)
    with _forgetting_imports(folder):
        spec = Spec(folder, request.spec.kata, with_hidden_cases=hidden)
    for size in sizes:
        for seed in range(_SEEDS if size == sizes[0] else _SEEDS_FOR_LARGER_SIZES):
            for case in spec.cases(seed, size, SAMPLE_ROUND, hidden):
                # The sizes that a check adds are only traced.
                result = spec.expected(case.args) if size in request.spec.rules.sizes else None
                yield _digest(pack((case.args, result)), case.name)
    if not hidden:
        yield from map(_outcome, _other_uses(spec, request))


def _other_uses(spec: Spec, request: NeedsRequest) -> Iterator[Callable[[], object]]:
    """The spec's other functions, called with the oracle's results in place of an answer's."""

    def uses(case: Case) -> dict[str, Callable[[], object]]:
        result, args = spec.expected(case.args), case.args
        return {
            "is_valid": lambda: spec.ask("is_valid", *args),
            "invariants": lambda: spec.broken_invariant(result, args),
            "gradient": lambda: spec.ask("gradient", result, *args),
            "judge_repair": lambda: spec.ask("judge_repair", result, *args),
            "judge_draws": lambda: spec.ask("judge_draws", _as_draws(result), *args[1:]),
        }

    for case in spec.cases(0, request.spec.sizes[0], SAMPLE_ROUND):
        yield from (use for name, use in uses(case).items() if name in spec.functions)
    if shapes := request.spec.checks.get("helpers", {}).get("shapes"):
        if "helper_cases" in spec.functions:
            yield lambda: [pack(case.args) for case in spec.yielded_by("helper_cases", 0)]
        for name, of_arguments in shapes.items():
            draw = np.random.default_rng(0).random
            yield functools.partial(spec.ask, name, *map(draw, of_arguments))


def _as_draws(result: Tree) -> Tree:
    """With some spread, so that a judge of draws does not give up before it reads its files."""
    noise = np.random.default_rng(0).normal
    return map_leaves(
        lambda x: np.stack([x] * _DRAWS) + (noise(size=(_DRAWS, *x.shape)) if is_float(x) else 0),
        result,
    )


def _outcome(use: Callable[[], object]) -> bytes:
    """These calls are only a guess at a grading's, so a failure is an outcome like another."""
    try:
        result = use()
        return _digest(pack(result), repr(result))
    except Doubted as doubted:
        return _digest(doubted.doubt.reason)


def _digest(*values: object) -> bytes:
    return hashlib.sha256(repr(values).encode(errors="replace")).digest()


@contextlib.contextmanager
def _forgetting_imports(folder: Path) -> Iterator[None]:
    """Those from the pack of the kata in `folder`, so that the next run has to find them again."""
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        yield
    finally:
        for name in sys.modules.keys() - before:
            # A folder with no `__init__.py` is a module too, and has no file.
            file = getattr(sys.modules[name], "__file__", None)
            top = name.partition(".")[0]
            is_folder = (folder / top).is_dir() or (folder.parent / top).is_dir()
            if Path(file).is_relative_to(folder.parent) if file else is_folder:
                del sys.modules[name]
