"""Notices a step that is handed its latest state, and computes with the first one all the same."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.control_flow import scan_sizes
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.evidence.code.arguments import UserCall, loop_of
from jaxcrimes.evidence.code.frames import live_frames
from jaxcrimes.evidence.code.leaf_names import named_leaves, shortest_names
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.programs.contents import BACKWARD, contents
from jaxcrimes.evidence.programs.replay import ProgramRun, holds_numbers
from jaxcrimes.evidence.programs.shadowing import Shadowed, constants_in, shadowed, twins_of
from jaxcrimes.evidence.programs.spanning import can_be_read
from jaxcrimes.evidence.state.outer_values import holder_of, outer_values
from jaxcrimes.source import Span

# A schedule that warms up leaves the parameters as they were at first.
_MOST_CALLS = 4


@dataclass(frozen=True)
class FirstValueRead:
    """`function` gets new values for `names` on each step, and reads their first ones at `span`.

    Attributes:
        text: The code that reads them.
        stepped_at: The call or the loop that hands it the new values.
        is_ignored: Whether it does nothing at all with the new values.
        trains: Whether it takes a gradient.
    """

    function: Callee
    names: tuple[str, ...]
    span: Span
    text: str
    stepped_at: Span
    is_ignored: bool
    trains: bool


@dataclass
class _Suspect:
    """A step's suspect inputs by their positions, and what its latest call returned."""

    event: FirstValueRead
    first: dict[int, jax.Array]
    results: weakref.WeakValueDictionary[int, jax.Array]
    calls: int = 0

    def is_borne_out_by(self, inputs: Sequence[Any]) -> bool:
        """A frozen part is handed on from step to step too, but stays as it was."""
        for at, old in self.first.items():
            new = inputs[at]
            is_step = self.event.is_ignored or id(new) in self.results
            if is_step and _can_compare(old) and _can_compare(new) and not np.array_equal(old, new):
                return True
        return False


def _can_compare(value: Any) -> bool:
    return isinstance(value, jax.Array) and holds_numbers(value) and can_be_read(value)


def _results_of(run: ProgramRun) -> weakref.WeakValueDictionary[int, jax.Array]:
    leaves = jax.tree.leaves(run.result)
    return weakref.WeakValueDictionary({id(x): x for x in leaves if isinstance(x, jax.Array)})


class FirstValues(Observer):
    def prepare(self) -> None:
        self._seen: weakref.WeakSet[AnyJaxpr] = weakref.WeakSet()
        self._suspects: dict[Hashable, _Suspect] = {}

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        if self._suspects and _function_of(jaxpr) in self._suspects:
            return True
        if jaxpr in self._seen:
            return False
        self._seen.add(jaxpr)
        return any(isinstance(each, jax.Array) for each in constants_in(jaxpr))

    def examine(self, run: ProgramRun, deadline: float) -> None:
        # Not `run.inputs`, which a run across processes refuses: nothing is replayed here.
        inputs, function = run.find_inputs(), _function_of(run.jaxpr)
        if len(inputs) != len(opened(run.jaxpr).invars):
            return
        if suspect := self._suspects.pop(function, None):
            if suspect.is_borne_out_by(inputs):
                self.report(suspect.event)
            elif suspect.calls < _MOST_CALLS:
                suspect.calls, suspect.results = suspect.calls + 1, _results_of(run)
                self._suspects[function] = suspect
            return
        found = shadowed(run.jaxpr, inputs, range(len(inputs)))
        if not (found and (call := UserCall.in_frames(live_frames()))):
            return
        given = {each.parameter or each.name: each.value for each in call.arguments}
        if event := _event(call, call.callee, given, inputs, found, run.jaxpr):
            first = {at: inputs[at] for at in found.positions}
            self._suspects[function] = _Suspect(event, first, _results_of(run))

    def on_loop(self, name: str, args: Sequence[Any], params: Mapping[str, Any]) -> None:
        if name == "scan":
            body, (fixed, carried) = params["jaxpr"], scan_sizes(params)
        else:
            body, args = params["body_jaxpr"], args[params["cond_nconsts"] :]
            fixed, carried = params["body_nconsts"], len(args) - params["body_nconsts"]
        changing = range(fixed, fixed + carried)
        if params.get("length", 2) < 2 or body in self._seen or not twins_of(body, args, changing):
            return
        self._seen.add(body)
        if not (found := shadowed(body, args, changing, is_loop=True)):
            return
        if (call := UserCall.in_frames(live_frames())) and (loop := loop_of(call)):
            given = {loop.carry or "carry": loop.first.value}
            if event := _event(call, loop.body, given, args, found, body):
                self.report(event)


def _function_of(jaxpr: AnyJaxpr) -> Hashable:
    """The same for two programs of one function, as when its second call compiles again."""
    return opened(jaxpr).debug_info.func_src_info, len(opened(jaxpr).invars)


def _event(
    call: UserCall,
    function: Callee,
    given: Mapping[str, Any],
    inputs: Sequence[Any],
    found: Shadowed,
    jaxpr: AnyJaxpr,
) -> FirstValueRead | None:
    """None unless the user's own code both hands over the arrays and reads them from outside."""
    arrays = [inputs[at] for at in found.positions]
    leaves = [((name, *k), x) for name, value in given.items() for k, x in named_leaves(value)]
    leaves = [(keys, leaf) for keys, leaf in leaves if isinstance(leaf, jax.Array)]
    chosen = [keys for keys, leaf in leaves if any(leaf is each for each in arrays)]
    read = holder_of(arrays, given.values(), outer_values(function, call.expression.scope))
    if not (chosen and read):
        return None
    names = shortest_names(chosen, [keys for keys, _ in leaves])
    trains = BACKWARD in contents(jaxpr)
    return FirstValueRead(
        function, names, read.span, read.text, call.span, found.is_ignored, trains
    )
