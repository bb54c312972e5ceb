"""Child processes that run jobs under limits and leave nothing behind."""

from jaxcrimes.processes._child import Child, ChildDied, GraderError, JobFailed
from jaxcrimes.processes._confinement import Confinement
from jaxcrimes.processes._launcher import Launcher, compile_imports
from jaxcrimes.processes._sandbox import NoSandbox, Sandbox
from jaxcrimes.processes._serve import Report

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
