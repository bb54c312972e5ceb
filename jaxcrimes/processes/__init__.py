"""Child processes that run jobs under limits and leave nothing behind."""

from jaxcrimes.processes._child import (
    MEMORY_LIMIT_BYTES,
    OUTPUT_LIMIT_BYTES,
    Child,
    ChildDied,
    GraderError,
    Hear,
    JobFailed,
    StartFailed,
)
from jaxcrimes.processes._confinement import Confinement
from jaxcrimes.processes._launcher import Launcher, compile_imports
from jaxcrimes.processes._sandbox import NoSandbox, Sandbox
from jaxcrimes.processes._serve import Report

__all__ = [
    "MEMORY_LIMIT_BYTES",
    "OUTPUT_LIMIT_BYTES",
    "Child",
    "ChildDied",
    "Confinement",
    "GraderError",
    "Hear",
    "JobFailed",
    "Launcher",
    "NoSandbox",
    "Report",
    "Sandbox",
    "StartFailed",
    "compile_imports",
]
