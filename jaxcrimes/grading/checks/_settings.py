"""What the parent process knows of a check. `_check.py` adds the halves that its children run."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import ClassVar

from jaxcrimes.course import Kata


@dataclass(frozen=True)
class CheckSettings:
    """A check's fields are its options in `[checks.KEY]`.

    Attributes:
        key: Its permanent id, as verdicts, weights and `# Fails:` comments give it.
        title: Completes "The answer ...". `{function}` stands for the kata's function.
        stands_alone: Whether it replaces every check but `load`, for a function that JAX cannot
            trace.
        is_rehearsed: Whether `watch` may run its worker half on the model answer, in the worker
            that then gets the learner's. It must leave nothing behind but JAX's caches.
    """

    key: ClassVar[str]
    title: ClassVar[str]
    stands_alone: ClassVar[bool] = False
    is_rehearsed: ClassVar[bool] = False

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        """By default, where kata.toml has a table `[checks.KEY]`."""
        return cls.key in kata.check_options

    @property
    def sizes(self) -> tuple[int, ...]:
        """Sizes that the worker half traces, besides the kata's own."""
        return ()

    @property
    def can_fail(self) -> bool:
        """A check that only measures is not listed in a verdict."""
        return True

    @property
    def device_count(self) -> int:
        """How many CPU devices the worker and the judge are to simulate."""
        return 1

    def title_for(self, kata: Kata) -> str:
        return self.title.format(function=kata.function)
