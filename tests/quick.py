"""The pytest plugin of `nox -s quick`: each folder of tests gets an equal share of the time.

No list has to be kept up, and a new file joins by itself. It leaves out tests that are marked
`slow`, that share a fixture for a module (which says that it is costly), or that it has seen take
long on this machine.
"""

import collections
import time

import pytest

SECONDS = 35
# Even if collecting took long, as it does in a new environment.
LEAST_SECONDS = 15
SLOW_SECONDS = 4
SEEN_SLOW = "jaxcrimes/slow"
STARTED = time.monotonic()
durations = collections.Counter()
seconds_left = {}


def pytest_collection_modifyitems(config, items):
    seen_slow = set(config.cache.get(SEEN_SLOW, []))
    fast = [item for item in items if item.nodeid not in seen_slow and not is_costly(item)]
    # Breadth first: areas take turns, within an area its files, and within a file its functions.
    for key in (lambda i: (i.path, i.originalname), lambda i: i.path, lambda i: i.path.parent):
        fast = in_turns(fast, key)
    # Those that start processes come last, so that a slow machine still gets through many others.
    items[:] = sorted(fast, key=starts_processes)
    folders = {item.path.parent for item in fast}
    seconds = max(SECONDS - (time.monotonic() - STARTED), LEAST_SECONDS)
    seconds_left.update({folder: seconds / len(folders) for folder in folders}, all=seconds)


def is_costly(item):
    fixtures = item._fixtureinfo.name2fixturedefs.values()
    return item.get_closest_marker("slow") or any(f[-1].scope == "module" for f in fixtures)


def starts_processes(item):
    return not {"terminal", "grader", "launcher"}.isdisjoint(item.fixturenames)


def in_turns(items, key):
    seen = collections.Counter()

    def turn(item):
        seen[key(item)] += 1
        return seen[key(item)]

    return sorted(items, key=turn)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item):
    """A result keeps pytest from running the test."""
    return True if min(seconds_left["all"], seconds_left[item.path.parent]) <= 0 else None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item, call):
    for share in ("all", item.path.parent):
        seconds_left[share] -= call.duration


def pytest_runtest_logreport(report):
    # A test that failed stays, so that the next run shows whether it is mended.
    durations[report.nodeid] += report.duration if report.passed else -float("inf")


def pytest_terminal_summary(terminalreporter, config):
    slow = {test for test, seconds in durations.items() if seconds > SLOW_SECONDS}
    config.cache.set(SEEN_SLOW, sorted(slow.union(config.cache.get(SEEN_SLOW, []))))
    files = {test.partition("::")[0] for test in durations}
    terminalreporter.line(f"A sample from {len(files)} files. `nox -s tests` runs everything.")
