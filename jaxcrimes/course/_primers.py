"""The primers: one screen that teaches a topic, for each file in `primers/`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.course._toml import Table, is_text
from jaxcrimes.errors import did_you_mean

_FOLDER = Path(__file__).parent / "primers"


@dataclass(frozen=True)
class Primer:
    """`before` and `after` are the Markdown around `example`. `docs` is a page of JAX's own."""

    number: int
    name: str
    title: str
    aliases: tuple[str, ...]
    docs: str
    before: str
    example: str
    after: str

    @property
    def heading(self) -> str:
        return f"Primer on {self.name}: {self.title}"


def primer_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.md"))


def read_primer(name: str) -> Primer:
    _, header, text = (_FOLDER / f"{name}.md").read_text(encoding="utf-8").split("+++\n")
    before, example, after = (part.strip() for part in re.split(r"```(?:python)?", text))
    settings = tomllib.loads(header)
    settings["aliases"] = tuple(settings["aliases"])
    return Primer(name=name, before=before, example=example, after=after, **settings)


def all_primers() -> list[Primer]:
    return sorted(map(read_primer, primer_names()), key=lambda primer: primer.number)


def primer_for(query: str) -> Primer | None:
    """The one that `keys`, `PyTree`, `jax.vmap`, `lax.scan()` or `jax.random.split` stands for."""
    path = re.sub(r"^@?(jax\.)?(lax\.)?|\(\)$", "", query.strip().casefold())
    if not re.fullmatch(r"[\w.-]+|[\w -]+", path):
        return None
    known = {_plain(word): p for p in all_primers() for word in (p.name, *p.aliases)}
    parts = map(_plain, reversed(path.split(".")))
    return next((known[part] for part in parts if part in known), None)


def load_primer_places(pack: Table) -> Mapping[str, str]:
    """From the table `[primers]`: for a kata's id, the name of the primer that comes before it."""
    table, names = pack.table("primers"), primer_names()
    places: dict[str, str] = {}
    for name in table.names:
        if name not in names:
            choices = f"{did_you_mean(name, names)}The primers are {', '.join(names)}."
            raise table.mistake(name, "is no primer", choices)
        id = table.take(name, 'a kata\'s id, such as "3"', is_text)
        if places.setdefault(id, name) != name:
            raise table.mistake(name, f"is a second primer for kata {id}", "Give a kata one.")
    return places


def _plain(word: str) -> str:
    return re.sub(r"[ _-]", "", word).removesuffix("s")
