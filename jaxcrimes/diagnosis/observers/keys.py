"""Notices when one random key is drawn from, or split, twice.

Within a jaxpr keys are compared by how they are computed; between calls, by value.
"""

from __future__ import annotations

import collections
import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import equation_frames, in_backward_pass, unobserved
from jaxcrimes.diagnosis.observers.observer import Observer, is_real
from jaxcrimes.evidence.code.stacks import Stack, joined, live_instructions, live_stack
from jaxcrimes.evidence.programs.contents import BACKWARD, KEY_USES, contents
from jaxcrimes.evidence.programs.key_uses import Draw, KeyUse, KeyUses
from jaxcrimes.evidence.programs.replay import ProgramRun
from jaxcrimes.evidence.programs.spanning import can_be_read
from jaxcrimes.source import is_user_file

_MOST_REMEMBERED = 20_000
_LARGEST_INPUT = 64
_LINEN_MODULES = str(Path("flax", "linen", "module.py"))
_ON_KEYS = frozenset({"random_bits", "random_split", "random_seed", "random_clone"})


@dataclass(frozen=True)
class SeenUse:
    """One draw or split.

    Attributes:
        stack: The user's lines that led to it.
        operation: Tells apart the operations that one call of a library does.
        draw: The primitive, and the shape that it made.
        transformations: Equal for uses that were reached through the same libraries' code.
        in_gradient: Whether its program also takes a gradient.
        in_init: Whether it is under Linen's `init`, which keeps only the variables that it makes.
        is_folded: Whether its key is known to come straight from `fold_in`.
    """

    stack: Stack
    operation: Hashable
    draw: Draw
    transformations: Hashable
    in_gradient: bool = False
    in_init: bool = False
    is_folded: bool = False


@dataclass(frozen=True)
class KeyRepeat:
    """`seeded_again` is the stack that made the key anew from its seed, between the two uses."""

    first: SeenUse
    second: SeenUse
    in_one_program: bool = False
    seeded_again: Stack = ()
    seed_is_compiled_in: bool = False


class Keys(Observer):
    def prepare(self) -> None:
        self._uses_in = functools.lru_cache(64)(KeyUses)
        # Each use is kept with the number of times that the program had started again by then.
        self._used: collections.OrderedDict[Hashable, tuple[SeenUse, int]]
        self._used = collections.OrderedDict()
        self._seeds: set[bytes] = set()
        self._restarts, self._restarted_at = 0, live_stack()
        self._report_once = functools.lru_cache(1024)(self.report)

    def carry_on_from(self, earlier: Keys, starts_again: bool) -> None:
        if not starts_again:
            self._uses_in, self._used, self._seeds = earlier._uses_in, earlier._used, earlier._seeds
            self._restarts, self._restarted_at = earlier._restarts, earlier._restarted_at

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return not KEY_USES.isdisjoint(contents(jaxpr))

    def examine(self, run: ProgramRun, deadline: float) -> None:
        if in_backward_pass():
            return
        traced, outer, around = self._uses_in(run.jaxpr), live_stack(), _library_code_around()

        def as_seen(use: KeyUse) -> SeenUse:
            route = tuple(equation_frames(use.site.equation)) if use.site.equation else ()
            inside = _library_code_around(route) if route else None
            operation = route or id(run.jaxpr)
            in_gradient = BACKWARD in contents(run.jaxpr)
            stack = joined(use.site.stack, outer)
            in_init = _is_in_init([*route, *live_instructions()])
            facts = in_gradient, in_init, use.key.is_folded
            return SeenUse(stack, operation, use.draw, (inside, around), *facts)

        while traced.repeats:
            first, second = map(as_seen, traced.repeats.pop(0))
            if first.in_init == second.in_init:
                self._report_once(KeyRepeat(first, second, in_one_program=True))
        # Not `run.arrays`, which a run across processes refuses: nothing is replayed here.
        inputs = [*getattr(run.jaxpr, "consts", ()), *run.find_inputs()]
        # Whatever else is drawn from a seed inside the program repeats for the same reason.
        seeded = [use for use in traced.first if use.key.sources == frozenset()][:1]
        for use in seeded + [use for use in traced.first if use.key.sources]:
            values = [_bytes_of(inputs[source]) for source in sorted(use.key.sources or ())]
            if None not in values:
                identity = values[0] if use.key.is_input else (id(traced), use.key.number, *values)
                self._note(identity, as_seen(use), seed_is_compiled_in=not values)

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        """An operation on keys that ran on its own, outside any jitted function."""
        if name not in _ON_KEYS or not is_real(args, result) or in_backward_pass():
            return
        with unobserved():
            value = _bytes_of(args[0])
        if value is None:
            return
        if name == "random_clone":
            self._used.clear()
        elif name == "random_seed":
            if value in self._seeds:
                self._restarts, self._restarted_at = self._restarts + 1, live_stack()
            elif len(self._seeds) < _MOST_REMEMBERED:
                self._seeds.add(value)
        else:
            if name == "random_split" and value in self._used and can_be_read(result):
                self._forget(result)
            around, in_init = (None, _library_code_around()), _is_in_init(live_instructions())
            self._note(
                value, SeenUse(live_stack(), name, (name, result.shape), around, False, in_init)
            )

    def _forget(self, parts: jax.Array) -> None:
        """The parts of a key that is split twice repeat too, which is the same mistake."""
        with unobserved():
            data = np.asarray(jax.random.key_data(parts))
        for part in (data, *data.reshape(-1, data.shape[-1])):
            self._used.pop(part.tobytes(), None)

    def _note(self, identity: Hashable, use: SeenUse, seed_is_compiled_in: bool = False) -> None:
        # What a model draws on its trial run is thrown away, so that key is as good as new.
        identity = ("init", identity) if use.in_init else identity
        earlier, restarts = self._used.get(identity, (None, None))
        if earlier:
            seeded = self._restarted_at if restarts != self._restarts else ()
            seeded = use.stack if seed_is_compiled_in else seeded
            self._report_once(KeyRepeat(earlier, use, False, seeded, seed_is_compiled_in))
        # The latest use is kept: after a warm-up call, a loop's passes repeat each other.
        self._used[identity] = use, self._restarts
        if len(self._used) > _MOST_REMEMBERED:
            self._used.popitem(last=False)


def _library_code_around(frames: Sequence[tuple[CodeType, int]] | None = None) -> Hashable:
    """The libraries' files on a stack, from the innermost of the user's frames outwards."""
    files = [code.co_filename for code, _ in (live_instructions() if frames is None else frames)]
    innermost = next((at for at, file in enumerate(files) if is_user_file(file)), 0)
    return frozenset(file for file in files[innermost:] if not is_user_file(file))


def _is_in_init(frames: Sequence[tuple[CodeType, int]]) -> bool:
    return any(
        code.co_name == "init_with_output" and code.co_filename.endswith(_LINEN_MODULES)
        for code, _ in frames
    )


def _bytes_of(value: Any) -> bytes | None:
    if np.size(value) > _LARGEST_INPUT or (isinstance(value, jax.Array) and not can_be_read(value)):
        return None
    if jax.dtypes.issubdtype(getattr(value, "dtype", float), jax.dtypes.prng_key):
        value = jax.random.key_data(value)
    return np.asarray(value).tobytes()
