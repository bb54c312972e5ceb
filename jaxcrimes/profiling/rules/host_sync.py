"""Crime 31: a loop stops for the device's answer on every step."""

from __future__ import annotations

from collections.abc import Iterator

from jaxcrimes.profile_records import seconds_text
from jaxcrimes.profiling._measurement import Measurement
from jaxcrimes.profiling.rule import Suspect, rule

_LEAST_WAITS = 50


@rule("wait-on-every-step")
def wait_on_every_step(measurement: Measurement) -> Iterator[Suspect]:
    for wait in measurement.waits:
        if wait.count < _LEAST_WAITS or not wait.stack:
            continue
        # Without the wait, Python's part of a step and the device's would run side by side.
        overlap, fetching = min(wait.blocked_seconds, wait.idle_seconds), wait.fetch_seconds
        message = f"This line stops {wait.count:,} times for a result from the device."
        if overlap > fetching:
            message += (
                f" The device then stands idle for {seconds_text(wait.idle_seconds)} in all, while "
                "Python prepares work that it could have sent ahead."
            )
        fix = (
            "Keep the values as JAX arrays, in a list or a running total, and fetch them after the "
            "loop with `jax.device_get`. To log or to stop early, look on every 100th step only."
        )
        if wait.how == "__bool__":
            fix = "Test on every 100th step only, or put the whole loop in a `jax.lax.while_loop`."
        elif wait.how == "block_until_ready":
            fix = "Wait once, after the loop."
        yield Suspect(
            wait.stack[0], message, fix, fetching + overlap, is_certain=fetching > overlap
        )
