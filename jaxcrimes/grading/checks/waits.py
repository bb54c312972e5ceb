"""An eager call only queues work: it never stops for a value from the device."""

from __future__ import annotations

import collections
import sys
import threading
import traceback
from typing import TYPE_CHECKING

from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, calling_user_frame, frame_span, package_of

if TYPE_CHECKING:
    from jaxcrimes.grading.worker import Worker

_FIX = "Keep the value as a JAX array, and make any decision that needs it with `jnp.where`."


class Waits(KataCheck):
    key = "waits"
    title = "never waits for the device"
    turn = Turn.LATER_CALLS

    def observe(self, worker: Worker) -> None:
        doing = "its waits for the device were counted"
        for span, count in worker.attempt(self.key, doing, lambda: _waits(worker)) or ():
            message = (
                f"In one call, this line stops {'once' if count == 1 else f'{count} times'} for a "
                "result from the device. Python sends no more work until it comes, and then the "
                "device stands idle until Python does."
            )
            worker.fail(self.key, Finding.at(span, "host-sync", message, _FIX, rule="waits"))


def _waits(worker: Worker) -> list[tuple[Span, int]]:
    """The place that waits most often, if there is one."""
    from jax import Array, device_put

    from jaxcrimes._jax_compat.conversions import hearing_conversions

    thread = threading.get_ident()
    arrays: dict[Span, dict[int, Array]] = collections.defaultdict(dict)

    def hear(array: Array, how: str) -> None:
        frame = calling_user_frame() if threading.get_ident() == thread else None
        if frame and not (how == "__array__" and _is_jax_reading_a_constant()):
            # One conversion may call another, on the same array.
            arrays[frame_span(frame)][id(array)] = array

    arguments = worker.arguments(worker.samples.cases[0])
    with hearing_conversions(hear, type(device_put(0))):
        worker.function(*arguments)
    return collections.Counter({span: len(each) for span, each in arrays.items()}).most_common(1)


def _is_jax_reading_a_constant() -> bool:
    """It does so as it compiles. `jax.device_get` reads in the same way, for the answer."""
    from jax import device_get

    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    reader = next(package for package in map(package_of, frames) if package != "jaxcrimes")
    return reader == "jax" and all(frame.f_code is not device_get.__code__ for frame in frames)
