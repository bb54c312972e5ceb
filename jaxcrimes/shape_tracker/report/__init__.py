"""What the tracker hands over: records, and their text and HTML. No JAX."""

from jaxcrimes.shape_tracker.report._records import (
    Change,
    FailedOperation,
    History,
    Operand,
    Operation,
    html_table,
)
from jaxcrimes.shape_tracker.report._terminal import write_report

__all__ = [
    "Change",
    "FailedOperation",
    "History",
    "Operand",
    "Operation",
    "html_table",
    "write_report",
]
