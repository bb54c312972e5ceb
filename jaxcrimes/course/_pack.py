"""A kata pack: a folder with `course.toml` and one folder of data for each kata."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jaxcrimes.bundled import bundled_folder
from jaxcrimes.course._answer_file import read_code
from jaxcrimes.course._case_groups import load_groups
from jaxcrimes.course._kata import STARTS, Kata, Rules, kata_id_in
from jaxcrimes.course._primers import Primer, load_primer_places, read_primer
from jaxcrimes.course._toml import Table, is_amount, is_count, is_flag, is_list_of, is_text, matches
from jaxcrimes.course._tracks import Track, load_tracks
from jaxcrimes.course._written import load_written
from jaxcrimes.course.syntax import defines
from jaxcrimes.crimes import CRIMES, Crime, crime_named
from jaxcrimes.errors import UsageError, UserError, did_you_mean
from jaxcrimes.records import as_points

TRANSFORMS = ("jit", "vmap", "grad", "scan")
_FLAGS = ("fixed_graph", "compiles_once", "random", "assertions", "fixes")
_NO_HINT = "Call your function on a small input whose result you can work out by hand."
# What pip takes for a package, and never for an option or a second line.
_REQUIREMENT = r"[A-Za-z0-9][ -~]*"
_MODULE = r"\w+(\.\w+)*"


@dataclass(frozen=True)
class Course:
    """`katas` are in the order of the `tracks`, and those in no track come last.

    `primers` has, for a kata's id, the name of the primer that it shows.
    """

    name: str
    title: str
    katas: tuple[Kata, ...]
    folder: Path
    short_course: tuple[str, ...] = ()
    version: str = ""
    tracks: tuple[Track, ...] = ()
    primers: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def requirements(self) -> tuple[str, ...]:
        """The packages that its katas need besides jaxcrimes, as pip names them."""
        return tuple(dict.fromkeys(name for kata in self.katas for name in kata.requirements))

    @property
    def first_katas(self) -> dict[str, str]:
        """For each crime's slug, the id of the first kata about it, as if there were no core."""
        by_topic = [kata for track in self.tracks if not track.is_core for kata in track.katas]
        katas = reversed((*by_topic, *self.katas))
        return {kata.topic.slug: kata.id for kata in katas if kata.topic}

    @property
    def sections(self) -> list[Track]:
        """Every kata once, in the first track that has it or in a nameless one at the end."""
        own = (
            replace(track, katas=tuple(k for k in track.katas if self.track_of(k) is track))
            for track in self.tracks
        )
        others = tuple(kata for kata in self.katas if self.track_of(kata) is None)
        rest = [Track("", "Other katas" if self.tracks else "", others)] if others else []
        return [*(track for track in own if track.katas), *rest]

    @property
    def core(self) -> Track | None:
        return next((track for track in self.tracks if track.is_core), None)

    def require_oracles(self, purpose: str) -> None:
        """UsageError for a handout. `purpose` completes "It cannot be used to ..."."""
        if any(kata.is_recorded for kata in self.katas):
            raise UsageError(
                f"{self.folder} is a handout: it has no oracle, only results that every student "
                f"can read. It cannot be used to {purpose}.",
                "Name the pack that it was made from.",
            )

    def is_core_done(self, has_passed: Callable[[Kata], bool]) -> bool:
        return self.core is not None and all(map(has_passed, self.core.katas))

    def primer_before(self, kata: Kata) -> Primer | None:
        return read_primer(self.primers[kata.id]) if kata.id in self.primers else None

    def kata_after(self, primer: Primer) -> Kata | None:
        return next((k for k in self.katas if self.primers.get(k.id) == primer.name), None)

    def practice_for(self, crime: Crime) -> list[Kata]:
        return [kata for kata in self.katas if kata.topic == crime]

    def track_of(self, kata: Kata) -> Track | None:
        return next((t for t in self.tracks if any(kata.id == k.id for k in t.katas)), None)

    def track(self, query: str) -> Track:
        """The track with this name or title."""
        word = query.strip().casefold()
        for track in self.tracks:
            if word in (track.name.casefold(), track.title.casefold()):
                return track
        names = [track.name for track in self.tracks]
        choices = f"{did_you_mean(word, names)}The tracks are {', '.join(names)}."
        advice = choices if names else "This pack has no tracks: name its katas by their ids."
        raise UsageError(f"There is no track `{query}`.", advice)

    @property
    def short_course_name(self) -> str:
        ids = self.short_course
        is_run = len(ids) > 2 and ids == tuple(kata.id for kata in self.katas[: len(ids)])
        return f"Short course (katas {f'{ids[0]} to {ids[-1]}' if is_run else ', '.join(ids)})"

    def short_course_score(
        self, passed: Container[str], partly: Mapping[str, float] | None = None
    ) -> dict[str, Any] | None:
        """Given the passed katas' ids, and the others' scores. None if there is no short course."""
        katas = [kata for kata in self.katas if kata.id in self.short_course]
        score = as_points(
            sum(k.points if k.id in passed else (partly or {}).get(k.id, 0) for k in katas)
        )
        most = as_points(sum(kata.points for kata in katas))
        return {"ids": self.short_course, "score": score, "max_score": most} if katas else None

    def kata(self, query: str) -> Kata:
        """The kata that `3`, `03`, `3B`, `loops` or `03_loops` stands for."""
        word = query.strip().casefold()
        for kata in self.katas:
            if word.lstrip("0") == kata.id or word == kata.folder.name.casefold():
                return kata
        if id := self.first_katas.get(word.replace("_", "-")):
            return self.kata(id)
        names = [name for kata in self.katas for name in (kata.id, kata.crime_slug) if name]
        guess = did_you_mean(word, names) or self._nearest_id(word)
        raise UsageError(
            f"There is no kata `{query}`.", f"{guess}Run `jaxcrimes list` to see them all."
        )

    def katas_for_file(self, path: Path) -> list[Kata]:
        """The katas that a file answers, going by its name and the functions that it defines."""
        if own := [k for k in self.katas if path.name.casefold() == k.file_name.casefold()]:
            return own
        files = {
            kata.file_name
            for kata in self.katas
            if kata.id == kata_id_in(path.name) or kata.file == f"{path.stem}.py"
        }
        named = [kata for kata in self.katas if kata.file_name in files]
        try:
            cells = read_code(path).cells
        except UserError:
            if named:
                return named
            raise
        defined = [k for k in self.katas if any(defines(cell.text, k.function) for cell in cells)]
        if katas := [kata for kata in named if kata in defined] or defined or named:
            return katas
        raise UsageError(
            f"Cannot tell which kata {path} answers.",
            f"Give it the kata's file name, such as `{self.katas[0].file_name}`.",
        )

    def _nearest_id(self, word: str) -> str:
        number = re.search(r"\d{1,9}", word)
        if number is None:
            return ""
        wanted = int(number[0])
        nearest = min(
            self.katas, key=lambda k: (k.is_capstone, abs(int(re.sub(r"\D", "", k.id)) - wanted))
        )
        return f"Did you mean `{nearest.id}`? "


def load_course(folder: Path | None = None) -> Course:
    """Read a pack, by default the built-in one."""
    folder = bundled_folder("katas") if folder is None else folder.resolve()
    if not (folder / "course.toml").is_file():
        raise UsageError(
            f"{folder} is not a kata pack: it has no course.toml.",
            "Give `--course` the folder that holds that file.",
        )
    table = Table.read(folder / "course.toml")
    table.check_format()
    name = table.text("name")
    title = table.take("title", "some text", is_text, name)
    wanted = "a list of the names of folders beside it"
    found = sorted(path.parent.name for path in folder.glob("[!.]*/kata.toml"))
    order = table.take("katas", wanted, is_list_of(matches(r"[\w-]+")), found)
    if not order:
        raise UserError(f"{folder} has no katas.", "Give each a folder there, with a kata.toml.")
    short = table.take("short_course", "a list of kata ids", is_list_of(is_text), [])
    version = str(table.take("version", 'text such as "2026.1"', _is_version, ""))
    requirements, weights = _requirements(table), _weights(table)
    katas = _with_earlier(_load_kata(folder / entry, requirements, weights) for entry in order)
    version = version or _version_of(katas)
    functions = tuple(kata.function for kata in katas)
    katas = tuple(replace(kata, version=version, pack_functions=functions) for kata in katas)
    ids = [kata.id for kata in katas]
    for repeated in (id for id in ids if ids.count(id) > 1):
        raise table.mistake("katas", f"has two with the id {repeated}", "Give each its own.")
    tracks, primers = load_tracks(table, katas), load_primer_places(table)
    table.refuse_other_keys()
    in_order = {kata.id: kata for group in (*(t.katas for t in tracks), katas) for kata in group}
    # A pack may have been cut down to some of its katas.
    short = tuple(id for id in short if id in ids)
    return Course(name, title, tuple(in_order.values()), folder, short, version, tracks, primers)


def _with_earlier(katas: Iterable[Kata]) -> tuple[Kata, ...]:
    done: list[Kata] = []
    for kata in katas:
        done.append(replace(kata, earlier=tuple(k for k in done if k.file and k.file == kata.file)))
    return tuple(done)


def _version_of(katas: tuple[Kata, ...]) -> str:
    """For a pack that names none: it changes when a verdict could."""
    return hashlib.sha256("".join(kata.fingerprint for kata in katas).encode()).hexdigest()[:7]


def _requirements(table: Table) -> tuple[str, ...]:
    wanted = 'a list of packages, such as ["optax>=0.2"]'
    fits = is_list_of(matches(_REQUIREMENT))
    return tuple(table.take("requirements", wanted, lambda value: value == [] or fits(value), []))


def _weights(table: Table) -> dict[str, float]:
    weights = table.table("weights")
    return {key: weights.take(key, "a number, 0 or more", is_amount) for key in weights.names}


def _load_kata(folder: Path, requirements: tuple[str, ...], weights: dict[str, float]) -> Kata:
    table = Table.read(folder / "kata.toml")
    table.check_format(default=1)
    slugs = [crime.slug for crime in CRIMES]
    checks = table.table("checks")
    start = table.take("starts_from", f"one of {', '.join(STARTS)}", STARTS.__contains__, STARTS[0])
    # Only a starter that is a mistake must have a crime, and hints that lead away from it.
    is_optional = start != "mistake"
    crime = table.take(
        "crime", f"one of {', '.join(slugs)}", slugs.__contains__, *[None] * is_optional
    )
    hints = table.take("hints", "a list of texts", is_list_of(is_text), *[[_NO_HINT]] * is_optional)
    points = table.take("points", "a number above 0", lambda value: is_amount(value) and value)
    kata = Kata(
        id=table.take("id", 'text such as "3" or "3b"', matches(r"[1-9]\d*[a-z]?|c[1-9]\d*")),
        title=table.text("title"),
        crime=crime_named(crime) if crime else None,
        function=table.take("function", "a function's name", matches(r"[^\W\d]\w*")),
        points=points,
        hints=tuple(hints),
        rules=_load_rules(table.table("grading")),
        folder=folder,
        written=load_written(table),
        requirements=tuple(dict.fromkeys(requirements + _requirements(table))),
        imports=tuple(table.take("imports", "a list of modules", is_list_of(matches(_MODULE)), [])),
        weights=_weights(table) or weights,
        check_options={key: checks.table(key).values for key in checks.names},
        other_crimes=tuple(
            table.take(
                "other_crimes", "a list of crimes' slugs", is_list_of(slugs.__contains__), []
            )
        ),
        starts_from=start,
        file=table.take("file", 'a name such as "lqr.py"', matches(r"\w[\w-]*\.py"), ""),
        groups=load_groups(table, points),
    )
    table.refuse_other_keys()
    if kata.imports and not kata.requirements:
        cause = f"{folder / 'kata.toml'} has `imports`, and no `requirements`."
        raise UserError(cause, "Name the packages that hold those modules under `requirements`.")
    for needed in ("lesson.md", "buggy.py", *["spec.py"] * (not kata.is_recorded)):
        if not (folder / needed).is_file():
            raise UserError(f"{folder / needed} is missing.", "Every kata needs one.")
    return kata


def _load_rules(table: Table) -> Rules:
    def tolerance(key: str) -> float:
        return float(table.take(key, "a number, 0 or more", is_amount, 1e-4))

    wanted = f"a list drawn from {', '.join(TRANSFORMS)}"
    named = table.take("transforms", wanted, is_list_of(TRANSFORMS.__contains__), [])
    sizes = table.take("sizes", "a list of whole numbers above 0", is_list_of(is_count), [5])
    rules = Rules(
        transforms=tuple(name for name in TRANSFORMS if name == "jit" or name in named),
        sizes=tuple(sorted(set(sizes))),
        rtol=tolerance("rtol"),
        atol=tolerance("atol"),
        rounds=table.take("rounds", "a whole number above 0", is_count, 8),
        **{key: table.take(key, "true or false", is_flag, False) for key in _FLAGS},
    )
    if rules.fixes and not rules.assertions:
        raise table.mistake("fixes", "needs assertions", "Set `assertions = true` too.")
    table.refuse_other_keys()
    return rules


def _is_version(value: object) -> bool:
    return type(value) is int or (isinstance(value, str) and is_text(value) and value.isprintable())
