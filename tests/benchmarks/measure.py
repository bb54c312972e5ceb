"""What every benchmark shares: interleaved timing, and one table of ratios against targets."""

import os
import platform
import statistics
import time
from importlib.metadata import version


def median_seconds(contenders, rounds=7, warm_up=True):
    """Time each named callable in turn, so that a slow spell of the machine hits all alike."""
    samples = {name: [] for name in contenders}
    for round_number in range(-1 if warm_up else 0, rounds):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            if round_number >= 0:
                samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in samples.items()}


def heading(title):
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"\n{title} (Python {platform.python_version()}, JAX {version('jax')}, {machine})")


def report(name, ratio, at_most=None, detail=""):
    """Print one ratio and say whether it meets its target."""
    verdict = ""
    if at_most is not None:
        verdict = f"{'met' if ratio <= at_most else 'MISSED'}: at most {at_most:g}"
    print(f"  {name:<52}{ratio:>8.2f}  {verdict:<22}{detail}".rstrip(), flush=True)
