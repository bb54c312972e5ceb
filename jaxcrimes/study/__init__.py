"""A learner's job: open a kata, check it, watch it, and keep track of how far they are."""

from jaxcrimes.study._drilling import DrillRun, DrillSchedule, run_drill
from jaxcrimes.study._explaining import explanation
from jaxcrimes.study._remembered import site_folder
from jaxcrimes.study._study import Study, fresh_seed

__all__ = [
    "DrillRun",
    "DrillSchedule",
    "Study",
    "explanation",
    "fresh_seed",
    "run_drill",
    "site_folder",
]
