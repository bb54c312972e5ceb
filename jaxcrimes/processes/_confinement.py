"""What a launcher's children are kept from, when they run code that the user did not write."""

from __future__ import annotations

import contextlib
import os
import site
from dataclasses import dataclass
from pathlib import Path

FILE_LIMIT_BYTES = 100 * 2**20
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "SYSTEMROOT")
_PASSED_ON = ("JAXCRIMES_WITHOUT",)


@dataclass(frozen=True)
class Confinement:
    """Confined children get a bare environment and a limit on the size of files, and then:

    Attributes:
        sandbox: The bubblewrap command that wraps them, from `Sandbox.command`.
        user: The id of the user and group that they run as. Only root can ask for this.
        spare_memory: Bytes past which they are killed, on a machine that has less than the limit.
        cache: A folder of JAX's compilations for them to read.
        fills_cache: Whether they add to it.
    """

    sandbox: tuple[str, ...] = ()
    user: int | None = None
    spare_memory: int | None = None
    cache: Path | None = None
    fills_cache: bool = False

    def environment(self, home: str) -> dict[str, str]:
        if self.cache is None:
            return bare_environment(home)
        return bare_environment(home) | {
            "JAX_COMPILATION_CACHE_DIR": str(self.cache),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0" if self.fills_cache else "inf",
            "JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES": "-1",
        }


def bare_environment(home: str) -> dict[str, str]:
    """Enough to find Python's packages, and none of the user's tokens."""
    environment = {
        # The children start in another folder.
        name: os.pathsep.join(str(Path(part).absolute()) for part in value.split(os.pathsep))
        for name in _NEEDED_TO_START
        if (value := os.environ.get(name))
    }
    environment |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if site.ENABLE_USER_SITE:
        environment["PYTHONUSERBASE"] = site.getuserbase()
    else:
        environment["PYTHONNOUSERSITE"] = "1"
    folders = dict.fromkeys(("HOME", "TMPDIR", "TEMP", "USERPROFILE"), home)
    return environment | folders | {"PATH": os.defpath}


def limit_this_process() -> None:
    """The limits that the system enforces. The parent watches time, memory and output."""
    with contextlib.suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_LIMIT_BYTES, FILE_LIMIT_BYTES))
    # When memory runs out, Linux should end a child and not the program that records why.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
