"""Crime 32: a program holds or copies far more than its result needs."""

from __future__ import annotations

from collections.abc import Iterator

from jaxcrimes.profile_records import bytes_text
from jaxcrimes.profiling._measurement import Build, Function, Measurement
from jaxcrimes.profiling.rule import Suspect, origin, rule
from jaxcrimes.source import Span

# An array is a giant if it has this many times the bytes of its function's arguments and results.
_GIANT = 16
# A smaller one may be a batch whose size was chosen with care, or a model's activations.
_LEAST_IF_IT_MAY_BE_MEANT = 256_000_000
_LONG_AXIS = 1024
_LEAST_SAVING, _LEAST_COPIES, _WRONG_MODE = 3, 10, 10


def _builds(measurement: Measurement) -> Iterator[tuple[Function, Build, int, float]]:
    """Each compilation of a function that ran, with the function's calls and their time."""
    for function, calls in measurement.calls_by_function().items():
        if count := sum(call.count for call in calls):
            seconds = sum(call.run_seconds for call in calls)
            yield from ((function, build, count, seconds) for build in function.builds)


def _is_in_wrong_mode(measurement: Measurement) -> set[Span]:
    found = measurement.jacobians.items()
    return {at[0] for at, each in found if at and each.passes >= _WRONG_MODE * each.other_passes}


@rule("giant-intermediate")
def giant_intermediate(measurement: Measurement) -> Iterator[Suspect]:
    builds, jacobians = list(_builds(measurement)), _is_in_wrong_mode(measurement)
    factorised = {shape for _, build, _, _ in builds for shape in build.graph.factorised}
    for function, build, calls, _ in builds:
        size, needed = build.temporary_bytes, build.argument_bytes + build.result_bytes
        if function.is_operation and build.result_bytes > size:
            size, needed = build.result_bytes, build.argument_bytes
        array = build.graph.largest_within(size)
        if array is None or array.bytes < max(_GIANT * needed, size / 8):
            continue
        source = array.source or array
        stack = (*source.stack, *build.caller)
        is_table = sum(length >= _LONG_AXIS for length in source.shape) >= 2
        is_repeated = source.is_in_loop or calls > 3
        is_plain = source.is_pairs and not is_repeated
        if (
            not (stack and source.is_expansion and (source.is_pairs or is_table))
            or (not is_plain and size < _LEAST_IF_IT_MAY_BE_MEANT)
            or any(set(shape) <= set(source.shape) for shape in factorised)
            or not jacobians.isdisjoint(stack)
            or (function.is_operation and not (source.is_pairs and _is_reduced(size, builds)))
        ):
            continue
        message = (
            f"This makes an array of shape {source.shape}, from arguments of "
            f"{bytes_text(build.argument_bytes)}."
        )
        fix = (
            "Write the function for one row of the result, and map it over the rows with "
            "`jax.lax.map(one_row, rows, batch_size=128)`, so that only a batch exists at a time."
        )
        if build.graph.has_gradient:
            fix += " Put `jax.checkpoint` on `one_row`, or the gradient keeps every batch."
        if not function.is_operation:
            message += f" `{function.name}` needs {bytes_text(size)} while it runs, and returns "
            message += f"{bytes_text(build.result_bytes)}."
        kept = [origin(span, f"shape {array.shape} is kept whole") for span in array.stack[:1]]
        is_certain = source.is_pairs and not function.is_operation
        yield Suspect(stack[0], message, fix, 0, size, tuple(kept), is_certain)


def _is_reduced(size: int, builds: list[tuple[Function, Build, int, float]]) -> bool:
    """Whether some operation sums up an array of that size, which was then only a step."""
    return any(
        function.can_fuse and build.argument_bytes >= size >= 2 * build.result_bytes
        for function, build, _, _ in builds
    )


@rule("saved-scan-steps")
def saved_scan_steps(measurement: Measurement) -> Iterator[Suspect]:
    for _, build, _, _ in _builds(measurement):
        for saved in build.graph.saved:
            # Outside `jit`, the way back is a program of its own, which is given what was saved.
            size = min(saved.bytes, max(build.temporary_bytes, build.argument_bytes))
            for span in (saved.stack or build.caller)[:1]:
                if size >= _LEAST_SAVING * saved.carried_bytes:
                    yield Suspect(
                        span,
                        f"For the gradient, this loop saves the intermediate values of all "
                        f"{saved.steps:,} steps, {bytes_text(size)} in all.",
                        "Put `@jax.checkpoint` on the loop's body. Then only what is carried from "
                        "step to step is saved, and the rest is computed again on the way back.",
                        bytes=size - saved.carried_bytes,
                    )


@rule("jacobian-mode")
def jacobian_mode(measurement: Measurement) -> Iterator[Suspect]:
    wrong = _is_in_wrong_mode(measurement)
    for stack, jacobian in measurement.jacobians.items():
        if not stack or (span := stack[0]) not in wrong:
            continue
        size = 0
        for _, build, _, _ in _builds(measurement):
            most = max(build.temporary_bytes, build.result_bytes)
            array = build.graph.largest_within(most)
            is_inside = any(span in each for each in (build.caller, *build.graph.work))
            if array and is_inside and jacobian.passes in array.shape:
                size = max(size, most)
        used, other = ("jacfwd", "jacrev") if jacobian.is_forward else ("jacrev", "jacfwd")
        each, rest = ("input", "output") if jacobian.is_forward else ("output", "input")
        yield Suspect(
            span,
            f"`{used}` makes a pass for each of the {jacobian.passes:,} {each}s, all at once. "
            f"`{other}` makes one for each {rest}, which is {jacobian.other_passes:,} here.",
            f"Use `jax.{other}`.",
            measurement.seconds_running({span}),
            size,
        )


@rule("copied-buffer")
def copied_buffer(measurement: Measurement) -> Iterator[Suspect]:
    for function, build, calls, seconds in _builds(measurement):
        for name, array in build.graph.updates.items():
            stack = build.caller if function.is_operation else (*array.stack, *build.caller)
            is_copied = calls >= _LEAST_COPIES and build.reused_bytes < array.bytes
            if not (stack and is_copied):
                continue
            argument = name.replace("[", ".").partition(".")[0]
            what = f"`{name}`" if argument and not function.is_operation else "an array"
            donation = f'`donate_argnames="{argument}"`' if argument else "`donate_argnums`"
            fix = f"Give the `jax.jit` of `{function.name}` {donation}"
            if function.is_operation:
                fix = "Do the update in a jitted function with `donate_argnums` for the array"
            yield Suspect(
                stack[0],
                f"This changes a small part of {what}, but all {bytes_text(array.bytes)} of it "
                f"are copied on each of {calls:,} calls.",
                f"{fix}, so that it is changed in place. The old array cannot be used afterwards.",
                seconds * array.bytes / (array.bytes + build.graph.work.total()),
                array.bytes,
            )
