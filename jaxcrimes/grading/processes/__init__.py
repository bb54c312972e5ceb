"""Child processes that have JAX loaded, run jobs under limits, and leave nothing behind."""

from jaxcrimes.grading.processes._child import Child, ChildDied, GraderError, JobFailed
from jaxcrimes.grading.processes._confinement import Confinement
from jaxcrimes.grading.processes._launcher import Launcher, compile_imports
from jaxcrimes.grading.processes._sandbox import NoSandbox, Sandbox
from jaxcrimes.grading.processes._serve import Report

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
