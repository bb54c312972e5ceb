"""No call changes outside state. The worker watches every call that another check makes."""

from jaxcrimes.grading.checks._check import EveryKataCheck


class Pure(EveryKataCheck):
    key = "pure"
    title = "changes nothing outside itself"
