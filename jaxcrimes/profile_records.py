"""The record of a profile: where a run's time and memory went. It does not import JAX."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jaxcrimes.records import Diagnosis

Part = Literal["importing", "tracing", "compiling", "running", "dispatching", "waiting", "python"]
PART_NAMES: dict[Part, str] = {
    "importing": "importing",
    "tracing": "tracing",
    "compiling": "compiling",
    "running": "running compiled code",
    "dispatching": "dispatching single operations",
    "waiting": "waiting for the device",
    "python": "other Python",
}


@dataclass(frozen=True)
class LineCost:
    """One of the user's lines.

    Attributes:
        bytes: The largest array that it makes, or by how much it raised the peak memory.
        calls: The compiled functions and single operations that it ran.
        waits: How often it asked for a result that new work had to make.
    """

    file: str
    line: int
    text: str
    seconds: float
    parts: dict[Part, float]
    bytes: int
    calls: int
    waits: int


@dataclass(frozen=True)
class GraphLine:
    """What one line puts into a jitted function.

    Attributes:
        bytes: Those of its largest array, which has `shape`.
        is_captured: Whether the function reads that array from outside, and does not make it.
        passes: If the line begins a long Python loop, how many passes were written out.
    """

    file: str
    line: int
    operations: int
    bytes: int = 0
    shape: tuple[int, ...] = ()
    is_captured: bool = False
    passes: int = 0


@dataclass(frozen=True)
class FunctionCost:
    """A jitted function, or a `scan`, `cond` or `while_loop` outside any.

    Attributes:
        why: Why it compiled more than once, or "".
        compile_seconds: With tracing.
        temporary_bytes: What XLA allocates besides arguments and results; None if unknown.
    """

    name: str
    file: str
    line: int
    calls: int
    compilations: int
    why: str
    compile_seconds: float
    run_seconds: float
    temporary_bytes: int | None
    graph: tuple[GraphLine, ...]


@dataclass(frozen=True)
class Compilation:
    """`start` is in seconds from the start of the run."""

    name: str
    start: float
    seconds: float
    is_operation: bool


@dataclass(frozen=True)
class Profile:
    """One run. Findings, lines and functions have the costliest first.

    Attributes:
        seconds: The wall time, which the `parts` add up to.
        platform: Such as `cpu`; "" if nothing ran on a device.
        timeline: The first compilations, in order.
        without: What was not measured, because this JAX lacks a capability.
    """

    diagnosis: Diagnosis
    seconds: float
    parts: dict[Part, float]
    peak_bytes: int
    platform: str
    lines: tuple[LineCost, ...]
    functions: tuple[FunctionCost, ...]
    compilations: int
    timeline: tuple[Compilation, ...]
    without: tuple[str, ...]


def seconds_text(seconds: float) -> str:
    return f"{seconds:,.{0 if seconds >= 10 else 1 if seconds >= 1 else 2}f} s"


def bytes_text(size: float) -> str:
    units = ("bytes", "kB", "MB", "GB", "TB", "PB")
    power = next((n for n in range(len(units)) if size < 999.5 * 1000**n), len(units) - 1)
    scaled = size / 1000**power
    return f"{scaled:,.{1 if power and scaled < 9.95 else 0}f} {units[power]}"
