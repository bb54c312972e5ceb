"""What an observer is: it hears a running program, and reports events for the rules to judge."""

from __future__ import annotations

import contextlib
import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any, ClassVar

import jax

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.call_sites import CallSite
from jaxcrimes.evidence.programs.experiments import Experiments
from jaxcrimes.evidence.programs.replay import CannotReplay, ProgramRun
from jaxcrimes.shape_tracker import JaxShapeTracker


@dataclass(slots=True)
class JitCall:
    """A jitted function has returned, as most of `jax.numpy` is. Its values may be tracers.

    `jaxpr` is known if the call was cold, or if an observer `wants` it. `site` is known outside
    a trace that will be compiled.
    """

    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    result: Any
    is_cold: bool
    jaxpr: AnyJaxpr | None = None
    site: CallSite | None = None


@dataclass(slots=True)
class SkippedCall:
    """A call on real values that was not looked into. It is call `number` of its `site`.

    `arguments` begin with its inputs, and are all that `find_jaxpr` needs.
    """

    site: CallSite
    number: int
    arguments: tuple[Any, ...]
    outputs: list[Any]
    find_jaxpr: Callable[[Any], AnyJaxpr | None]

    @property
    def inputs(self) -> list[Any]:
        return self.arguments[0]

    def as_run(self) -> ProgramRun:
        if (jaxpr := self.find_jaxpr(self.arguments)) is None:
            raise CannotReplay("it was compiled before `--deep` began to watch")
        return ProgramRun(jaxpr, self.inputs.copy, self.outputs, self.site, self.number)


@dataclass(frozen=True)
class Gap:
    """Something that an observer could not look into, at the line `stack[0]`, and why."""

    stack: Stack
    what: str
    reason: CannotReplay
    is_nan: bool = False


class Observer:
    """Override what you want to hear. Every subclass in this package watches each deep run.

    `examine` and `examine_pullback` may run JAX operations, and share a budget of time. The other
    methods must be quick. Of the calls that a loop repeats, an observer hears the first few and a
    sample of the rest.
    """

    # Whether `examine` can take a run after the program has moved on, as a loop's last pass is.
    examines_late: ClassVar[bool] = False
    # It keeps this true for as long as it needs `on_repeat`.
    hears_repeats = False
    # Where to save the inputs of the first call that goes wrong, if anywhere.
    inputs_file: Path | None = None

    def __init__(
        self,
        report: Callable[[object], None],
        guard: Callable[[Exception], None],
        tracker: JaxShapeTracker,
        experiments: Experiments,
    ) -> None:
        self.report, self.guard, self.tracker = report, guard, tracker
        self.experiments = experiments
        self.prepare()

    def prepare(self) -> None:
        """Set up its own state. JAX's backend may not have started, and must not be started."""

    def carry_on_from(self, earlier: Any, starts_again: bool) -> None:
        """Take what still holds from the observer of this class in an earlier test or cell."""

    def watching(self) -> contextlib.AbstractContextManager[object]:
        """Surrounds the run. Its own hooks hand their exceptions to `guard`."""
        return contextlib.nullcontext()

    def on_primitive(self, name: str, args: Sequence[Any], result: Any) -> None:
        """A primitive was bound, eagerly or under a trace."""

    def on_loop(self, name: str, args: Sequence[Any], params: Mapping[str, Any]) -> None:
        """A `scan` or a `while` was bound, eagerly or under a trace."""

    def on_jit_call(self, call: JitCall) -> None:
        """A jitted function returned, eagerly or under a trace."""

    def on_repeat(self, site: CallSite, result: Any) -> None:
        """It is called in place of `on_jit_call`, for a call that is not in the sample."""

    def on_skipped(self, call: SkippedCall) -> None:
        """It is called in place of `examine`, for a call that is not in the sample."""

    def on_conversion(self, array: jax.Array, method: str) -> None:
        """The program has waited for an array or taken its numbers, by one of its methods."""

    def on_traced_frame(self, frame: FrameType) -> None:
        """A transformation has called a function of the user's, one of its first few times."""

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        """Whether to `examine` each run of this program."""
        return False

    def examine(self, run: ProgramRun, deadline: float) -> None:
        """`deadline` is a reading of `time.monotonic`."""

    def examine_pullback(self, repeat: Callable[[], Any], gradients: Any, deadline: float) -> None:
        """An eager backward pass has returned. `repeat` runs none of the forward code."""


def is_real(*values: object) -> bool:
    return not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


@functools.cache
def all_observers() -> tuple[type[Observer], ...]:
    package = importlib.import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{__package__}."):
        importlib.import_module(module.name)
    return tuple(Observer.__subclasses__())
