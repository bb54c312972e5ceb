"""Asks which of a pack's files each kata's spec.py, and its hidden.py, cannot do without."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._messages import Needs, NeedsRequest, SpecRequest, ask
from jaxcrimes.grading.checks import as_options, checks_for, devices_for
from jaxcrimes.grading.processes import Launcher
from jaxcrimes.processes import ChildDied, JobFailed

_SECONDS = 600


def spec_needs(
    katas: Sequence[Kata],
    pack: Path,
    given: Collection[Path],
    unsure: Collection[Path],
    secrets: Collection[Path],
) -> Iterator[tuple[Kata, Needs]]:
    """Which of the `unsure` files are needed besides those `given`, by their paths in the pack.

    Only hidden.py may read the `secrets`. UserError if spec.py fails without them.
    """

    def names(files: Collection[Path]) -> tuple[str, ...]:
        return tuple(sorted(str(file.relative_to(pack)) for file in files))

    with (
        tempfile.TemporaryDirectory(prefix="jaxcrimes-") as scratch,
        Launcher() as launcher,
    ):
        copy = Path(scratch).resolve()
        for name in names([*given, *unsure]):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(pack / name, copy / name)
        for kata in katas:
            checks, folder = checks_for(kata), str(copy / kata.folder.name)
            sizes = (*kata.rules.sizes, *(size for check in checks for size in check.sizes))
            options = devices_for(checks), as_options(checks)
            spec = SpecRequest(folder, kata.id, kata.rules, 0, sizes, *options)
            yield kata, _ask(launcher, NeedsRequest(spec, str(pack), names(unsure), names(secrets)))


def _ask(launcher: Launcher, request: NeedsRequest) -> Needs:
    try:
        with launcher.start() as child:
            return ask(child, "needed_files:needed_files", request, Needs, _SECONDS)
    except Doubted as doubted:
        reason = doubted.doubt.reason.replace(str(Path(request.spec.folder).parent), request.pack)
    except (ChildDied, JobFailed) as error:
        reason = f"Running its spec.py broke down ({error})."
    raise UserError(
        f"A handout of kata {request.spec.kata} would not grade. {reason}",
        "Run `jaxcrimes author check`. If that finds no mistake, spec.py needs a model answer, "
        "or a file named `fixed` or `hidden`. Those stay behind, so make it do without them.",
    )
