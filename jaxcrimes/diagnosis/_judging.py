"""Hands events to the rules, and keeps their findings and their faults."""

from __future__ import annotations

import collections
import io
import linecache
import os
import re
import tokenize
from collections.abc import Iterator

from jaxcrimes._jax_compat.distributed import process_number
from jaxcrimes._jax_compat.messages import text_of_error
from jaxcrimes.diagnosis.rule import Mistake, Rule, load_rules
from jaxcrimes.records import FailedRule, Finding
from jaxcrimes.source import Span, enclosing_nodes

# Our tests set this, so that a rule that crashes fails them.
_RAISE_FAULTS = "JAXCRIMES_RAISE_FAULTS"
_IGNORE = re.compile(r"#\s*jaxcrimes:\s*ignore\s*\[([^\]]*)\]", re.IGNORECASE)


class Judge:
    def __init__(self, honour_ignores: bool) -> None:
        self._honour_ignores = honour_ignores
        rules, unloaded = load_rules()
        self._faults = dict(unloaded)
        self._rules: dict[type, list[Rule]] = collections.defaultdict(list)
        for each in sorted(rules, key=lambda each: -each.evidence):
            self._rules[each.listens_to].append(each)

    def finding_for(self, event: object, exception: str | None = None) -> Finding | None:
        """That of the rule with the most specific evidence among those that fit."""
        for each in self._rules[type(event)]:
            try:
                if mistake := each.judge(event):
                    return self.finding(each.id, each.crime, mistake, exception)
            except Exception as fault:  # The program must run on, whatever becomes of a rule.
                self.note_fault(each.id, fault)
        return None

    def note_fault(self, name: str, fault: Exception) -> None:
        self._faults.setdefault(name, fault)

    def failed_rules(self) -> tuple[FailedRule, ...]:
        if self._faults and os.environ.get(_RAISE_FAULTS):
            raise next(iter(self._faults.values()))
        return tuple(
            FailedRule(name, f"{type(fault).__name__}: {text_of_error(fault)}".partition("\n")[0])
            for name, fault in self._faults.items()
        )

    def finding(
        self, id: str, crime: str, mistake: Mistake, exception: str | None = None
    ) -> Finding | None:
        """None if a comment lets the line off."""
        fix = mistake.fix
        if self._honour_ignores:
            if not {id, crime}.isdisjoint(_ignored_at(mistake.span)):
                return None
            if mistake.may_be_meant or not mistake.is_certain:
                fix += f" If you mean it, end the line with `# jaxcrimes: ignore[{crime}]`."
        return Finding.at(
            mistake.span,
            crime,
            mistake.message,
            fix,
            rule=id,
            origins=mistake.origins,
            exception=exception,
            known=mistake.known,
            comparison=mistake.comparison,
            is_certain=mistake.is_certain,
            fix_kind=mistake.fix_kind,
            process=process_number(),
        )


def _ignored_at(span: Span) -> Iterator[str]:
    """A formatter may move the comment to any line of a statement that it wraps."""
    first, last = span.line, span.line
    for node in enclosing_nodes(span):
        if not hasattr(node, "body"):
            first, last = min(first, node.lineno), max(last, node.end_lineno or last)
    lines = linecache.getlines(span.file)
    if not any(map(_IGNORE.search, lines[first - 1 : last])):
        return
    for token in tokenize.generate_tokens(io.StringIO("".join(lines)).readline):
        if token.type == tokenize.COMMENT and first <= token.start[0] <= last:
            for names in _IGNORE.findall(token.string):
                yield from names.lower().replace("_", "-").replace(",", " ").split()
