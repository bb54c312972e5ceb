"""Child processes that have the worker and the judge loaded."""

from jaxcrimes import processes
from jaxcrimes.processes import (
    Child,
    ChildDied,
    Confinement,
    GraderError,
    JobFailed,
    NoSandbox,
    Report,
    Sandbox,
)

__all__ = [
    "Child",
    "ChildDied",
    "Confinement",
    "GraderError",
    "JobFailed",
    "Launcher",
    "NoSandbox",
    "Report",
    "Sandbox",
    "compile_imports",
]

_PRELOAD = "jaxcrimes.grading._preload"


class Launcher(processes.Launcher):
    def __init__(self, confinement: Confinement | None = None) -> None:
        super().__init__(_PRELOAD, confinement)


def compile_imports() -> None:
    processes.compile_imports(_PRELOAD)
