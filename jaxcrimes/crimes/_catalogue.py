from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FOLLOW_THE_SHAPE = (
    "Find the first line whose shape is not the one that you meant, and mend it there."
)
_PAGES = Path(__file__).parent / "pages"
_EXAMPLE = re.compile(r"^```python (\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Crime:
    number: int
    slug: str
    title: str
    looks_like: str
    remedy: str

    @property
    def heading(self) -> str:
        return f"Crime {self.number}: {self.title}"

    @property
    def examples(self) -> dict[str, str]:
        """The whole programs in its explanation, by role: `buggy`, `fixed` and `legal`."""
        return dict(_EXAMPLE.findall(self._page()))

    @property
    def explanation(self) -> str:
        """Ordinary Markdown."""
        labels = {"buggy": "**Buggy:**\n\n", "fixed": "**Fixed:**\n\n", "legal": ""}
        return self.with_examples(lambda role, code: f"{labels[role]}```python\n{code}```")

    def with_examples(self, write: Callable[[str, str], str]) -> str:
        """The explanation, with each example replaced by `write(role, code)`."""
        return _EXAMPLE.sub(lambda match: write(match[1], match[2]), self._page())

    def _page(self) -> str:
        return (_PAGES / f"{self.slug}.md").read_text(encoding="utf-8")


CRIMES = (
    Crime(
        1,
        "side-effects",
        "Side effects",
        "`log.append(y)` on an outer list",
        "Return every output",
    ),
    Crime(
        2,
        "branching",
        "Branching on traced values",
        "`if x > 0:`",
        "`jnp.where` or `lax.cond`",
    ),
    Crime(
        3,
        "loops",
        "Python loops over traced values",
        "`for i in range(n):`",
        "`lax.fori_loop`, `lax.while_loop` or `lax.scan`",
    ),
    Crime(
        4,
        "dynamic-shapes",
        "Dynamic shapes",
        "`x[mask]`",
        "Keep the shape with `jnp.where(mask, x, 0)`",
    ),
    Crime(
        5,
        "mutation",
        "In-place mutation",
        "`x[0] = 5`",
        "`x = x.at[0].set(5)`",
    ),
    Crime(
        6,
        "scalars",
        "Extracting scalars",
        "`int(x)`, `x.item()`",
        "Keep it as a JAX array",
    ),
    Crime(
        7,
        "numpy",
        "Using NumPy instead of jax.numpy",
        "`np.sin(x)`",
        "`jnp.sin(x)`",
    ),
    Crime(
        8,
        "shape-mismatch",
        "Shapes that do not fit",
        "`(4, 3) / (4,)`",
        "Mend the line that made the shape",
    ),
    Crime(
        9,
        "silent-broadcast",
        "Accidental broadcasting",
        "`(n, 1) - (n,)`",
        "Give both operands the same rank",
    ),
    Crime(
        10,
        "key-reuse",
        "Reusing a random key",
        "two draws from one `key`",
        "`jax.random.split` before each draw",
    ),
    Crime(
        11,
        "out-of-bounds",
        "Indexing out of bounds",
        "`x[len(x)]`",
        "Mend the index, or choose a `mode=`",
    ),
    Crime(
        12,
        "nan-gradient",
        "NaN gradients through where",
        "`jnp.where(x > 0, jnp.sqrt(x), 0)`",
        "Make the input safe as well as the output",
    ),
    Crime(
        13,
        "recompilation",
        "Compiling again and again",
        "a new shape on every call",
        "Jit once, and pad to a fixed shape",
    ),
)
_BY_SLUG = {crime.slug: crime for crime in CRIMES}


def crime_named(slug: str) -> Crime:
    return _BY_SLUG[slug]
