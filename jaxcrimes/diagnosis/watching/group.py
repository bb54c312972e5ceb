"""The observers of one run: each is kept within its time, and none can break the program."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Hashable, Sequence

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import unobserved
from jaxcrimes.diagnosis.observers.observer import Gap, Observer, SkippedCall, all_observers
from jaxcrimes.diagnosis.observers.traced_code import TraceEntered
from jaxcrimes.evidence.programs.experiments import Experiments
from jaxcrimes.evidence.programs.replay import CannotReplay, OutOfTime, ProgramRun
from jaxcrimes.shape_tracker import JaxShapeTracker
from jaxcrimes.source import Origin

# An observer that computes gets this long, and after that a share of the program's own time.
_ALLOWANCE_SECONDS = 4.0
_SHARE = 0.15
_NO_REASON = "it could not be replayed in time"


class ObserverGroup:
    """`hearing` has, for each method of an observer, those that override it."""

    def __init__(
        self,
        report: Callable[[object], None],
        note_fault: Callable[[str, Exception], None],
        tracker: JaxShapeTracker,
        kinds: Sequence[type[Observer]],
    ) -> None:
        self._report = report
        self.experiments = experiments = Experiments(report)
        self.all = [
            kind(self._pass_on, functools.partial(note_fault, kind.__name__), tracker, experiments)
            for kind in kinds or all_observers()
        ]
        self.hearing = {
            name: [each for each in self.all if name in vars(type(each))] for name in vars(Observer)
        }
        self.gaps: dict[Hashable, Origin] = {}
        self.lacked_time = False
        self._spent: dict[Observer, float] = {}
        self._started = time.monotonic()

    def tell(self, method: str, *args: object) -> None:
        for observer in self.hearing[method]:
            try:
                getattr(observer, method)(*args)
            except Exception as fault:  # The program must run on, whatever becomes of us.
                observer.guard(fault)

    def wanting(self, jaxpr: AnyJaxpr) -> list[Observer]:
        return [each for each in self.hearing["wants"] if safely(each, each.wants, jaxpr)]

    def examine(self, observer: Observer, run: ProgramRun) -> bool:
        """False if some of it was left out."""
        if self._time_left(observer) <= 0 and run.result is not None:
            arguments, jaxpr = (run.find_inputs(),), run.jaxpr
            call = SkippedCall(run.site, run.number, arguments, run.outputs, lambda _: jaxpr)
            safely(observer, observer.on_skipped, call)
        reason = self.in_time(observer, observer.examine, run)
        # A call that follows skipped ones has no copies, and is one more of those.
        if reason and reason.args and run.number <= run.site.last_new:
            self._pass_on(Gap(run.site.stack, "`--deep` did not look into all of this", reason))
        return not (reason and (reason.args or isinstance(reason, OutOfTime)))

    def in_time(
        self, observer: Observer, work: Callable[..., None], *args: object
    ) -> CannotReplay | None:
        """Do the work with a deadline as its last argument. Returns why it was given up, if so."""
        start, left = time.monotonic(), self._time_left(observer)
        try:
            if left <= 0:
                raise OutOfTime
            with unobserved():
                work(*args, start + max(left, _ALLOWANCE_SECONDS))
        except CannotReplay as reason:
            self.lacked_time |= isinstance(reason, OutOfTime)
            return reason.with_traceback(None)
        except Exception as fault:
            observer.guard(fault)
        finally:
            self._spent[observer] = self._spent.get(observer, 0.0) + time.monotonic() - start
        return None

    def _time_left(self, observer: Observer) -> float:
        own_time = time.monotonic() - self._started - sum(self._spent.values())
        return _ALLOWANCE_SECONDS + _SHARE * own_time - self._spent.get(observer, 0.0)

    def _pass_on(self, event: object) -> None:
        if isinstance(event, TraceEntered):
            self.tell("on_traced_frame", event.frame)
        elif isinstance(event, Gap):
            said = f"{event.what}, because {next(iter(event.reason.args), _NO_REASON)}."
            for span in event.stack[:1]:
                self.gaps.setdefault((span, event.is_nan), Origin(span.file, span.line, said))
        else:
            self._report(event)


def safely(observer: Observer, work: Callable[..., object], *args: object) -> object:
    try:
        return work(*args)
    except Exception as fault:
        observer.guard(fault)
        return None
