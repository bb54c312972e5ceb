"""Child processes that have JAX loaded, run jobs under limits, and leave nothing behind."""

from jaxcrimes.grading.processes._child import Child, ChildDied, GraderError, JobFailed
from jaxcrimes.grading.processes._launcher import Launcher
from jaxcrimes.grading.processes._serve import Report

__all__ = ["Child", "ChildDied", "GraderError", "JobFailed", "Launcher", "Report"]
