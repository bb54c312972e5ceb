"""The throw-away process that runs a learner's Python. It gathers evidence and decides nothing."""

from jaxcrimes.grading.worker._examination import examine
from jaxcrimes.grading.worker._replay import replay

__all__ = ["examine", "replay"]
