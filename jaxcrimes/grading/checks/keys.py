"""No random key is drawn from or split twice."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from jaxcrimes.course import Kata
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Finding

if TYPE_CHECKING:
    from jaxcrimes.grading.worker import Worker


@dataclass(frozen=True)
class Keys(KataCheck):
    """With `no_arithmetic`, the answer must also treat its key as a typed key allows."""

    key = "keys"
    title = "uses each random key once"
    turn = Turn.LATER_CALLS

    no_arithmetic: bool = False

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.random

    def observe(self, worker: Worker) -> None:
        from jaxcrimes.diagnosis import examine_keys

        worker.report(self.key, "its keys were followed")
        arguments = worker.arguments(worker.samples.cases[0])
        diagnosis = examine_keys(worker.function, arguments)
        reuse = next((found for found in diagnosis.findings if found.crime == "key-reuse"), None)
        for failed in diagnosis.failed_rules if reuse is None else ():
            # The answer must not pass for want of a rule.
            if failed.rule in ("Keys", "key-reuse", "repeated-key"):
                raise RuntimeError(f"`{failed.rule}` could not run: {failed.error}")
        worker.fail(self.key, reuse or (_key_as_numbers(worker) if self.no_arithmetic else None))


def _key_as_numbers(worker: Worker) -> Finding | None:
    from unittest import mock

    import jax

    from jaxcrimes.diagnosis import failing_span

    wrap = jax.random.wrap_key_data
    key, *others = worker.arguments(worker.samples.cases[0])
    typed = wrap(key)

    # An answer that makes the key typed by itself is right too.
    def wrap_once(data: jax.Array, **options: Any) -> jax.Array:
        return data if data.dtype == typed.dtype else wrap(data, **options)

    aliases = {name: wrap_once for name, value in worker.variables.items() if value is wrap}
    try:
        with (
            mock.patch.object(jax.random, "wrap_key_data", wrap_once),
            mock.patch.dict(worker.variables, aliases),
        ):
            jax.eval_shape(worker.function, typed, *others)
    except Exception as error:
        return Finding.at(
            failing_span(error) or worker.definition,
            "key-reuse",
            "This treats a key as numbers, and fails on a typed key from `jax.random.key`. Keys "
            "that are made this way can collide with those that the caller makes.",
            "Let `jax.random` make every new key.",
            exception=type(error).__name__,
            rule="key-arithmetic",
            fix_kind="undoing",
        )
    return None
