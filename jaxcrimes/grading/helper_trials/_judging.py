"""In the judge: picks the calls that are within a helper's contract, and checks their results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from jaxcrimes.grading._messages import HelperCall, HelperInput, PackedTree, Problem, Sample
from jaxcrimes.grading._trees import Leaf, Tree, canonical, leaves_of, unpack_leaves
from jaxcrimes.grading.helper_trials._inputs import inputs_from_spec, is_defined, only_rearranges
from jaxcrimes.grading.helper_trials._spying import Shapes
from jaxcrimes.grading.judge import SAMPLE_ROUND, Judge, Spec, distrusting, table

_ADVICE = "Other code relies on what its docstring says, so mend it there."


def broken_contracts(judge: Judge, key: str, shapes: Mapping[str, Shapes]) -> Iterator[Problem]:
    # A handout can judge only those that have inputs from the spec.
    for name in sorted(shapes, key=lambda name: not _calls(judge, name, "spec")):
        if sure := _sure_calls(judge, name):
            yield from _problems(judge, key, sure)
            continue
        takes_anything = only_rearranges(judge.spec, name, shapes[name])
        unsure = [_calls(judge, name, "arbitrary") * takes_anything, _calls(judge, name, "answer")]
        # Either may stray from the contract, so where there are both, both must show a fault.
        found = [list(_problems(judge, key, calls)) for calls in unsure if calls]
        if found and all(found):
            yield from found[0]


def record_inputs(judge: Judge, key: str, shapes: Mapping[str, Shapes]) -> set[str]:
    """For a handout, whose samples they become. Returns the helpers that have any."""

    def inputs(code: Spec) -> Iterator[Sample]:
        cases = judge.cases(judge.smallest, SAMPLE_ROUND)
        yield from (stated := list(inputs_from_spec(code, shapes, cases, judge.seed)))
        for name in sorted(shapes.keys() - {sample.name for sample in stated}):
            yield from (Sample(name, call.arguments) for call in _sure_calls(judge, name))

    samples = judge.spec.samples(key, inputs)
    for sample in samples:
        judge.spec.ask(sample.name, *_leaves(sample.arguments))
    return {sample.name for sample in samples}


def _sure_calls(judge: Judge, name: str) -> list[HelperCall]:
    from_starter = (c for c in _calls(judge, name, "starter") if _was_rightly_passed(judge, c))
    return _calls(judge, name, "spec") or list(from_starter)


def _calls(judge: Judge, name: str, source: HelperInput) -> list[HelperCall]:
    calls = [c for c in judge.evidence.helper_calls if (c.name, c.source) == (name, source)]
    if source == "spec":
        return calls
    return [call for call in calls if is_defined(judge.spec, name, _leaves(call.arguments))]


def _was_rightly_passed(judge: Judge, call: HelperCall) -> bool:
    """The starter has a mistake. It did not spoil this input if it is in the helper, or is idle."""
    wanted = judge.spec.ask(call.name, *_leaves(call.arguments))
    if _complaint(judge, wanted, call.starter_helper_result):
        return True
    with distrusting():
        case = judge.cases(judge.smallest, SAMPLE_ROUND)[call.sample]
    return not _complaint(judge, judge.spec.expected(case.args), call.starter_result)


def _problems(judge: Judge, key: str, calls: Sequence[HelperCall]) -> Iterator[Problem]:
    for call in calls:
        arguments = _leaves(call.arguments)
        if call.error:
            yield Problem(key, call.error.message, call.error.excerpt)
        elif complaint := _complaint(judge, judge.spec.ask(call.name, *arguments), call.result):
            given = f"Given shape {', '.join(str(x.shape) for x in arguments)}, `{call.name}`"
            rows = [table([(f"argument {n}", x)]) for n, x in enumerate(arguments, 1)]
            yield Problem(key, "\n".join([f"{given} {complaint}. {_ADVICE}", *rows]))


def _complaint(judge: Judge, expected: Tree, result: PackedTree | None) -> str | None:
    if result is None:
        return "raises"
    wanted, actual = [canonical(x) for x in leaves_of(expected)], _leaves(result)
    forms = [
        " and ".join(f"{x.dtype} of shape {x.shape}" for x in leaves) or "no array"
        for leaves in (wanted, actual)
    ]
    if forms[0] != forms[1]:
        return f"must return {forms[0]}, but returns {forms[1]}"
    if difference := judge.first_difference(wanted, actual):
        return "returns a wrong value" + (f" at `{difference[1]}`" if difference[1] else "")
    return None


def _leaves(packed: PackedTree) -> list[Leaf]:
    with distrusting():
        return unpack_leaves(packed)
