"""The pages of the primers, and the page of habits from PyTorch and NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from jaxcrimes.course import Course, Primer, all_primers
from jaxcrimes.crimes import crime_named
from jaxcrimes.diagnosis.habits import spellings
from jaxcrimes.site import _markdown as md

_DIAGRAMS = Path(__file__).parent / "diagrams"
_NUMPY_HABITS = ("mutation", "dynamic-shapes", "numpy", "out-of-bounds", "dtypes")


def primer_pages(course: Course) -> Iterator[tuple[str, str]]:
    """Each page's path and text."""
    primers = all_primers()
    yield "primers/index.md", _index(primers, course)
    yield "primers/habits.md", _habits()
    for primer in primers:
        yield f"primers/{primer.name}.md", _page(primer, course)


def primer_link(primer: Primer) -> str:
    return f"[{primer.name}](../primers/{primer.name}.md)"


def _kata_link(primer: Primer, course: Course) -> str:
    kata = course.kata_after(primer)
    return f"[{md.plain(kata.heading)}](../katas/{kata.id}.md)" if kata else ""


def _index(primers: list[Primer], course: Course) -> str:
    rows = ([primer_link(each), each.title, _kata_link(each, course)] for each in primers)
    return md.join(
        "# The primers",
        "Each teaches one idea on one screen, and `jaxcrimes explain TOPIC` prints it. If you know "
        "PyTorch or NumPy, see also [which habits carry over](habits.md).",
        md.table(["Topic", "The idea", "Comes before"], rows),
        md.toctree([*(primer.name for primer in primers), "habits"]),
    )


def _page(primer: Primer, course: Course) -> str:
    # In the page itself, a diagram takes the colour of the text, light or dark.
    diagram, kata = _DIAGRAMS / f"{primer.name}.svg", _kata_link(primer, course)
    return md.join(
        f"# {primer.name}: {primer.title}",
        primer.before,
        md.fence("{raw} html", diagram.read_text(encoding="utf-8")) if diagram.exists() else "",
        md.fence("{run}", primer.example),
        primer.after,
        f"Practise it in {kata}." if kata else "",
        f"Read more in [JAX's own docs]({primer.docs}).",
    )


def _habits() -> str:
    crimes = map(crime_named, _NUMPY_HABITS)
    rows = ([c.looks_like, f"{c.remedy} ([why](../crimes/{c.slug}.md))"] for c in crimes)
    tables = (
        md.join(f"### {title}", md.table(["PyTorch", "In JAX"], spelt.items()))
        for title, spelt in spellings().items()
    )
    return md.join(
        "# Habits from NumPy and PyTorch",
        "## From NumPy",
        "Most of `numpy` is in `jax.numpy` under the same name. These habits do not carry over, "
        "and nor does `np.random`, which [keys](random.md) replace.",
        md.table(["Habit", "In JAX"], rows),
        "## From PyTorch",
        "Start with [the primer](pytorch.md). When one of these raises in your program, "
        "[`jaxcrimes run`](../diagnosing.md) gives the same advice, with your own names in it.",
        *tables,
    )
