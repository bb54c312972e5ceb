"""JAX's frames: what each one is for, what it holds, and getting back those JAX filters out."""

from __future__ import annotations

import enum
import functools
from dataclasses import dataclass
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

import jax

from jaxcrimes.source import peek_locals as peek_locals

_JAX_FOLDER = Path(jax.__file__).parent
_HOOKS_FILE = str(Path(__file__).with_name("hooks.py"))
_UNFILTERED = "_jaxcrimes_unfiltered"
COLD_CALL = "cache_miss"


class Role(enum.Enum):
    """What a library file on the stack says about an operation that happens below it."""

    FORWARDS = enum.auto()  # hands its arguments on and its result back
    DISPATCHES = enum.auto()  # forwards too, but below `COLD_CALL` all is part of one jit call
    IMPLEMENTS = enum.auto()  # the operation is a part of one that is heard as a whole
    TRANSFORMS = enum.auto()  # the operation may see batched or differentiated values
    JAX = enum.auto()
    LIBRARY = enum.auto()


_ROLES = {
    "_src/core.py": Role.FORWARDS,
    "_src/traceback_util.py": Role.FORWARDS,
    "_src/numpy/array_methods.py": Role.FORWARDS,
    "_src/numpy/reductions.py": Role.FORWARDS,
    "_src/numpy/ufunc_api.py": Role.FORWARDS,
    "_src/pjit.py": Role.DISPATCHES,
    "_src/dispatch.py": Role.IMPLEMENTS,
    "_src/interpreters/partial_eval.py": Role.IMPLEMENTS,
    "_src/interpreters/batching.py": Role.TRANSFORMS,
    "_src/interpreters/ad.py": Role.TRANSFORMS,
}


@functools.lru_cache(maxsize=1024)
def role_of(filename: str) -> Role:
    """The role of a file that is not the user's."""
    if filename == _HOOKS_FILE:
        return Role.IMPLEMENTS
    if not Path(filename).is_relative_to(_JAX_FOLDER):
        return Role.LIBRARY
    return _ROLES.get(Path(filename).relative_to(_JAX_FOLDER).as_posix(), Role.JAX)


def is_jax_file(filename: str) -> bool:
    """True for JAX's own files and for the hooks that stand in them."""
    return role_of(filename) is not Role.LIBRARY


def read_trees(frame: FrameType, *names: str) -> list[Any]:
    """Variables of one of JAX's frames, with those that it has flattened put back together."""
    found = peek_locals(frame)
    values: list[Any] = [found.get(name) for name in names]
    return [
        value.unflatten() if name.endswith("_flat") and hasattr(value, "unflatten") else value
        for name, value in zip(names, values, strict=True)
    ]


@dataclass
class _Unfiltered:
    """Rides on the exception, so that the frames and their arrays die when it does."""

    entries: list[TracebackType]
    replacement: TracebackType | None

    def __reduce__(self) -> tuple[type, tuple]:
        return tuple, ()


def remember_unfiltered(
    error: BaseException, original: TracebackType, filtered: TracebackType | None
) -> None:
    """Note that JAX is about to replace the error's traceback with a filtered one."""
    vars(error)[_UNFILTERED] = _Unfiltered(_entries(error, original), filtered)


def unfiltered_entries(error: BaseException) -> list[TracebackType]:
    """The error's traceback, outermost first, with JAX's frames if they can still be had."""
    hidden = error.__cause__
    if type(hidden).__name__ == "UnfilteredStackTrace" and _UNFILTERED not in vars(error):
        return _entries(error, hidden.__traceback__ if hidden else None)
    return _entries(error, error.__traceback__)


def _entries(error: BaseException, entry: TracebackType | None) -> list[TracebackType]:
    saved = vars(error).get(_UNFILTERED)
    entries: list[TracebackType] = []
    while True:
        if isinstance(saved, _Unfiltered) and entry is saved.replacement:
            return entries + saved.entries
        if entry is None:
            return entries
        if entry.tb_frame.f_code.co_filename != _HOOKS_FILE:
            entries.append(entry)
        entry = entry.tb_next


def remove_traces_of_hooks(error: BaseException) -> None:
    """Leave the error as it would be had no hook been installed."""
    vars(error).pop(_UNFILTERED, None)
    entry = error.__traceback__
    while entry is not None and (following := entry.tb_next) is not None:
        if following.tb_frame.f_code.co_filename == _HOOKS_FILE:
            entry.tb_next = following.tb_next
        else:
            entry = following


def failed_primitive(frames: list[FrameType]) -> str | None:
    """The name of the primitive whose bind failed, given frames that are all JAX's."""
    for frame in reversed(frames):
        if frame.f_code.co_qualname == "Primitive.bind":
            return getattr(peek_locals(frame).get("self"), "name", None)
    return None


def called_function(frames: list[FrameType]) -> str | None:
    """The name of the first of these library frames that does more than dispatch."""
    codes = (frame.f_code for frame in frames)
    working = (code for code in codes if role_of(code.co_filename) in (Role.JAX, Role.LIBRARY))
    return next((code.co_name.strip("_") for code in working), None)


@dataclass(frozen=True)
class ControlFlow:
    """A loop or a conditional whose functions JAX traced and then refused."""

    functions: list[Any]
    jaxprs: list[Any]
    initial: Any = None


def failed_control_flow(frames: list[FrameType]) -> ControlFlow | None:
    """What the control-flow call among these JAX frames was given, and what it traced."""
    held = {frame.f_code.co_name: frame for frame in frames}

    def read(function: str, *names: str) -> list[Any]:
        return read_trees(held[function], *names) if function in held else [None] * len(names)

    if "cond" in held:
        return ControlFlow(
            read("cond", "true_fun", "false_fun"), read("cond", "true_jaxpr", "false_jaxpr")
        )
    if "switch" in held:
        (branches,), (jaxprs,) = read("switch", "branches"), read("_switch_internal", "jaxprs")
        return ControlFlow(list(branches or ()), list(jaxprs or ()))
    if "scan" in held:
        body, jaxpr, initial = read("scan", "f", "jaxpr", "init_flat")
    elif "while_loop" in held:
        body, jaxpr, initial = read("while_loop", "body_fun", "body_jaxpr", "init_val_flat")
    else:
        return None
    if "fori_loop" in held:
        (body,) = read("fori_loop", "body_fun")
    return ControlFlow([body], [jaxpr], initial)


def mapped_arguments(frames: list[FrameType]) -> list[Any]:
    """The leaves that a failed `vmap` or `scan` among these frames was asked to map over."""
    for frame in reversed(frames):
        names = {"vmap_f": ("args", "kwargs"), "scan": ("xs_flat",)}.get(frame.f_code.co_name)
        if names:
            return jax.tree.leaves(read_trees(frame, *names))
    return []


def differentiated(frames: list[FrameType]) -> tuple[Any, Any]:
    """The function that a failed `grad` among these frames was given, and what it returned."""
    for frame in reversed(frames):
        if frame.f_code.co_name == "value_and_grad_f":
            found = peek_locals(frame)
            return found.get("fun"), found.get("ans")
    return None, None
