"""Writes the edits that may mend a finding, the likeliest first. It tries none of them.

A proposer takes a `Failure`, or the span of a silent crime, and yields `Proposal`s. It must refuse
whatever a trial on a few inputs could not show to be wrong.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from jaxcrimes.evidence.errors.failure import Demand, Failure
from jaxcrimes.mending.drafts import Proposal
from jaxcrimes.mending.proposals import (
    branches,
    conversions,
    dtypes,
    effects,
    gradients,
    loops,
    mutation,
    names,
    shapes,
    silent,
    sizes,
    statics,
)
from jaxcrimes.mending.text import comments_in
from jaxcrimes.records import Finding

Proposer = Callable[[Failure], Iterator[Proposal]]

# For an error that asked a tracer for its value, whichever rule explains it.
_BY_DEMAND: dict[Demand, tuple[Proposer, ...]] = {
    Demand.TRUTH: (effects.checks, loops.loop, branches.branch, branches.hidden_branch),
    Demand.NUMBER: (effects.shown, conversions.number, conversions.counterpart, sizes.count),
    Demand.INDEX: (loops.counted_loop, conversions.table),
    Demand.ARRAY: (effects.shown, conversions.table, conversions.counterpart),
    Demand.TEXT: (effects.shown,),
    Demand.MASK: (sizes.masked_reduction, sizes.masked_update),
    Demand.SIZE: (sizes.masked_reduction, sizes.window),
}
_BY_RULE: dict[str, tuple[Proposer, ...]] = {
    "array-as-option": (names.second_array,),
    "branch-dtype": (dtypes.wider_branch,),
    "carry-dtype": (dtypes.wider_carry,),
    "float-for-integer": (dtypes.whole_number, dtypes.floor_division),
    "frozen-object": (mutation.frozen_field,),
    "gradient-of-array": (gradients.one_number,),
    "in-axes-count": (shapes.by_position, shapes.shared_arguments),
    "integer-input": (dtypes.float_input,),
    "item-assignment": (mutation.item_assignment, mutation.swap),
    "jvp-arguments": (dtypes.tangent,),
    "key-as-array": (conversions.key_data,),
    "leaked-tracer": (effects.constant_cache,),
    "list-as-array": (conversions.list_as_array,),
    "list-as-index": (conversions.list_as_index,),
    "missing-has-aux": (gradients.has_aux,),
    "no-batch-axis": (shapes.shared_arguments,),
    "non-array-argument": (statics.non_array,),
    "optimiser-arguments": (gradients.parameters_for_update,),
    "print-in-trace": (effects.shown,),
    "shapes-differ": (shapes.shared_arguments, shapes.missing_vmap, shapes.other_layouts),
    "shared-tree-mapped": (shapes.shared_arguments,),
    "torch-shapes": (names.loose_sizes,),
    "traced-size": (sizes.plain_size,),
    "unhashable-static": (statics.hashable,),
    "used-after-donation": (mutation.no_donation,),
    "while-loop-gradient": (gradients.forward_mode,),
}
_SILENT = {
    "bad-derivative": silent.stable_log,
    "clock-stopped-early": silent.wait,
    "discarded-update": silent.kept_update,
    "nan-from-finite": silent.stable_log,
    "print-in-trace": silent.debug_print,
    "repeated-key": silent.split_key,
}


def proposals_for(failure: Failure, rule: str) -> list[Proposal]:
    if failure.node is None or failure.span.column is None:
        return []
    proposers = [*_BY_RULE.get(rule, ()), names.respelling, names.removed]
    if failure.demand and rule != "leaked-tracer":
        proposers += [
            conversions.buffer,
            statics.flag,
            *_BY_DEMAND.get(failure.demand, ()),
            statics.setting,
        ]
    return _sound(proposal for propose in proposers for proposal in propose(failure))


def silent_proposals_for(finding: Finding) -> list[Proposal]:
    propose = _SILENT.get(finding.rule)
    return _sound(propose(finding)) if propose and finding.is_certain else []


def _sound(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Those that give Python, with every comment that the file had."""
    found = []
    for each in proposals:
        try:
            compile(
                each.after, each.file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True
            )
        except SyntaxError:
            continue
        old, new = (sorted(c for *_, c in comments_in(t)) for t in (each.before, each.after))
        found += [each] * (old == new and each.before != each.after)
    return found
