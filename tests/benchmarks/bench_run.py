"""`jaxcrimes run` against `python`, on five unlike programs in programs/.

Each takes its number of steps, and prints a line after its first step and after its last. The time
between the two is compared. The rest, with the imports and the compiling, is the start-up.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import heading, report

FOLDER = Path(__file__).parent / "programs"
STEPS = {
    "light_step": 30_000,
    "heavy_step": 200,
    "element_access": 10_000,
    "flax_training": 4_000,
    "equinox_training": 4_000,
}
WAYS = {
    "python": (),
    "run": ("-m", "jaxcrimes", "run"),
    "run --deep": ("-m", "jaxcrimes", "run", "--deep", "--strict"),
}
ROUNDS = 3


def run(name, steps, way):
    """The seconds of its loop and of its start-up, and the peak of its memory."""
    command = [sys.executable, "-u", *WAYS[way], FOLDER / f"{name}.py", str(steps)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        first, *_, last = (time.perf_counter() for _ in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return last - first, time.perf_counter() - start - (last - first), usage.ru_maxrss


def main():
    heading("Diagnosis, over python")
    ratios = []
    for name in sys.argv[1:] or STEPS:
        rounds = [[run(name, STEPS[name], way) for way in WAYS] for _ in range(ROUNDS)]
        plain, watched, deep = (
            [statistics.median(figures) for figures in zip(*runs, strict=True)]
            for runs in zip(*rounds, strict=True)
        )
        ratios.append(deep[0] / plain[0])
        step = f"a step takes {plain[0] / STEPS[name] * 1000:.3f} ms"
        report(f"{name}: run", watched[0] / plain[0], detail=step)
        report(f"{name}: run --deep", ratios[-1], 3, f"start-up +{deep[1] - plain[1]:.1f} s")
        report(f"{name}: peak memory of --deep", deep[2] / plain[2], 1.1)
        longer = run(name, 10 * STEPS[name], "run --deep")
        report(f"{name}: that for ten times the steps, over it", longer[2] / deep[2], 1.05)
    report("median of run --deep", statistics.median(ratios), 1.3)


if __name__ == "__main__":
    main()
