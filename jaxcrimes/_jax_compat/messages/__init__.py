"""The one table of patterns for error messages, for what no type or value can tell. No JAX.

JAX rewords its errors between releases, so each pattern comes with small programs that provoke
it. tests/test_messages.py runs them on the installed JAX, with these names in scope: `jax`,
`jnp`, `lax`, `np`, `linen`, `nnx`, `eqx`, `optax`, `chex`, `key`, and the arrays of ones `v` (3,)
and `m` (2, 3).
"""

from __future__ import annotations

import importlib
import pkgutil
import re


class Message:
    """A regular expression, and programs that each raise an error whose text it is found in."""

    def __init__(self, pattern: str, program: str, *more_programs: str) -> None:
        self.pattern, self.programs = pattern, (program, *more_programs)

    def search(self, text: str) -> re.Match[str] | None:
        return re.search(self.pattern, text)

    def findall(self, text: str) -> list[re.Match[str]]:
        return list(re.finditer(self.pattern, text))

    def sub(self, replacement: str, text: str) -> str:
        return re.sub(self.pattern, replacement, text)


def text_of_error(error: BaseException) -> str:
    """An error's message, also where JAX passed it in pieces or the class fails to print."""
    if len(error.args) > 1 and all(isinstance(part, str) for part in error.args):
        return "".join(error.args)
    try:
        return str(error)
    except Exception:
        return ""


def all_messages() -> dict[str, Message]:
    """Every message by its module and name, such as `tracing.LEAK`. A tuple's are numbered."""
    found: dict[str, Message] = {}
    for module in pkgutil.iter_modules(__path__):
        for name, value in vars(importlib.import_module(f"{__name__}.{module.name}")).items():
            path = f"{module.name}.{name}"
            if isinstance(value, Message):
                found[path] = value
            elif name.isupper() and isinstance(value, tuple):
                found |= {f"{path}[{i}]": m for i, m in enumerate(value) if isinstance(m, Message)}
    return found
