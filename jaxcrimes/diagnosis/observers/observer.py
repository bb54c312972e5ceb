"""What an observer is: it hears a running program, and reports events for the rules to judge."""

from __future__ import annotations

import contextlib
import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes.evidence.programs.experiments import Experiments
from jaxcrimes.evidence.programs.replay import ProgramRun
from jaxcrimes.shape_tracker import JaxShapeTracker


@dataclass(slots=True)
class JitCall:
    """A jitted function has returned, as most of `jax.numpy` is. Its values may be tracers.

    `jaxpr` is known if the call was cold, or if an observer `wants` it.
    """

    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    result: Any
    is_cold: bool
    jaxpr: AnyJaxpr | None = None


class Observer:
    """Override what you want to hear. Every subclass in this package watches each deep run.

    `examine` and `examine_pullback` may run JAX operations, and share a budget of time. The other
    methods are called for every operation of the program, and must be quick.
    """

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


def is_sampled(count: int) -> bool:
    """Whether to look at a program's `count`th run: its first 64, then ever fewer."""
    return count <= 64 or count % (1 << (count.bit_length() - 5)) == 0


def is_real(*values: object) -> bool:
    return not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


@functools.cache
def all_observers() -> tuple[type[Observer], ...]:
    package = importlib.import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{__package__}."):
        importlib.import_module(module.name)
    return tuple(Observer.__subclasses__())
