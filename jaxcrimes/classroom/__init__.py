"""Grades a whole class, here or on Gradescope. JAX is loaded in confined children only."""

from jaxcrimes.classroom._batch import Batch, Summary, default_jobs, open_batch
from jaxcrimes.classroom._plan import Request, stored_course
from jaxcrimes.classroom._results import Assignment
from jaxcrimes.classroom.ledger import Policy

__all__ = [
    "Assignment",
    "Batch",
    "Policy",
    "Request",
    "Summary",
    "default_jobs",
    "open_batch",
    "stored_course",
]
