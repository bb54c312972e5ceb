"""Grades a whole class, here or on Gradescope. JAX is loaded in confined children only."""

from jaxcrimes.classroom._batch import Batch, Summary, default_jobs, open_batch
from jaxcrimes.classroom._gradebook import Policy
from jaxcrimes.classroom._plan import Options
from jaxcrimes.classroom._results import Assignment

__all__ = ["Assignment", "Batch", "Options", "Policy", "Summary", "default_jobs", "open_batch"]
