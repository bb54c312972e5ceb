"""A job for a forked child: the real command line, with the slow imports done before the fork."""

import contextlib
import importlib
import pkgutil
import time
import types

from compiling import compile_quickly

from jaxcrimes import evidence
from jaxcrimes._jax_compat.messages import all_messages
from jaxcrimes._jax_compat.observing import missing_for_deep_runs
from jaxcrimes.cli import main
from jaxcrimes.diagnosis import load_rules, observers, watching

for name in (
    "jaxcrimes.cli._fix",
    "jaxcrimes.cli._run",
    "jaxcrimes.mending.trials.search",
    "jaxcrimes.cli._profile",
    "jaxcrimes.profiling._listener",
    "jaxlib.mlir.dialects.mhlo",
    "optax",
    "equinox",
    "flax.linen",
    "flax.nnx",
):
    # Flax can lag behind a new JAX, and then only the programs that use it should fail.
    with contextlib.suppress(ImportError):
        importlib.import_module(name)
missing_for_deep_runs()
compile_quickly()
for message in all_messages().values():
    message.is_in("")

# An observer gives up after some seconds, and a busy machine must not use them up.
CPU_CLOCK = types.SimpleNamespace(monotonic=time.process_time, time=lambda: time.time())
for package in (observers, watching, evidence):
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(found.name)
        if hasattr(module, "time"):
            module.time = CPU_CLOCK


def run(report, words):
    try:
        main(words, prog_name="jaxcrimes")
    except SystemExit as end:
        return end.code


def run_with_rules_reversed(report, words):
    load_rules()[0].reverse()
    return run(report, words)
