"""Plain words for a process that died, or was stopped, while it ran a learner's code."""

from __future__ import annotations

from collections.abc import Sequence

from jaxcrimes.grading._messages import Problem, Progress
from jaxcrimes.processes import MEMORY_LIMIT_BYTES, OUTPUT_LIMIT_BYTES, ChildDied
from jaxcrimes.records import Doubt, from_json


def depends_on_the_machine(death: ChildDied) -> bool:
    return death.cause in ("timeout", "memory") or death.signal_name == "SIGKILL"


def explain_death(death: ChildDied, timeout: float, keys: Sequence[str]) -> Problem:
    try:
        progress = from_json(Progress, death.progress)
    except ValueError:
        progress = Progress()
    event, advice = _event_and_advice(death, timeout)
    event += f" while {progress.doing}." if progress.doing else "."
    is_limit = death.cause in ("timeout", "memory")
    doubt = Doubt("machine", event, is_limit) if depends_on_the_machine(death) else None
    key = progress.check if progress.check in keys else keys[0]
    return Problem(key, f"{event} {advice}", progress.at, doubt=doubt)


def _event_and_advice(death: ChildDied, timeout: float) -> tuple[str, str]:
    if death.cause == "timeout":
        return (
            f"Your code hit the time limit of {timeout:g} s",
            "Look for a loop that never ends. On a slow machine, raise `--timeout`.",
        )
    if death.cause == "memory":
        return (
            f"Your code used more than {MEMORY_LIMIT_BYTES // 2**30} GB of memory",
            "Look for a huge array, or a list that grows without end.",
        )
    if death.cause == "output":
        return (
            f"Your code printed more than {OUTPUT_LIMIT_BYTES // 2**20} MB of output",
            "Look for a `print` in a loop that never ends.",
        )
    if death.signal_name == "SIGKILL":
        return (
            "The process was killed (SIGKILL)",
            "Most often that is the system running out of memory: look for a huge array.",
        )
    if death.signal_name or death.status is None:
        return (
            f"The process crashed ({death.signal_name or 'cause unknown'})",
            "Look for `os.abort`, `ctypes` or very deep recursion, and take it out.",
        )
    return (
        f"The process exited with status {death.status}",
        "Look for a call such as `os._exit`, and take it out.",
    )
