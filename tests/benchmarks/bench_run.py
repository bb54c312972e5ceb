"""`jaxcrimes run` against `python`, on five unlike programs in programs/.

Each takes its number of steps as an argument. What one step takes, with the imports and the
compiling, is the start-up, and is left out of the ratios.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from measure import heading, median_seconds, report

FOLDER = Path(__file__).parent / "programs"
STEPS = {
    "light_step": 30_000,
    "heavy_step": 100,
    "element_access": 10_000,
    "flax_training": 2_000,
    "equinox_training": 2_000,
}
WAYS = {
    "python": (),
    "run": ("-m", "jaxcrimes", "run"),
    "run --deep": ("-m", "jaxcrimes", "run", "--deep", "--strict"),
}


def run(name, steps, way):
    """The peak of its resident memory, in bytes."""
    command = [sys.executable, *WAYS[way], FOLDER / f"{name}.py", str(steps)]
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0, process.stderr.read().decode()
    return peak


def main():
    heading("Diagnosis, over python")
    ratios = []
    for name in sys.argv[1:] or STEPS:
        steps = STEPS[name]
        seconds = median_seconds(
            {
                (way, count): lambda name=name, way=way, count=count: run(name, count, way)
                for way in WAYS
                for count in (1, steps)
            },
            rounds=3,
            warm_up=False,
        )
        plain, watched, deep = (seconds[way, steps] - seconds[way, 1] for way in WAYS)
        start_up = seconds["run --deep", 1] - seconds["python", 1]
        ratios.append(deep / plain)
        report(f"{name}: run", watched / plain, detail=f"python {plain:.1f} s")
        report(f"{name}: run --deep", deep / plain, 3, f"start-up +{start_up:.1f} s")
        peak = run(name, steps, "run --deep")
        report(f"{name}: peak memory of --deep", peak / run(name, steps, "python"), 1.1)
        report(
            f"{name}: the same, for ten times the steps",
            run(name, 10 * steps, "run --deep") / peak,
            1.05,
        )
    report("median of run --deep", statistics.median(ratios), 1.3)


if __name__ == "__main__":
    main()
