"""A running program in, a `Profile` out: its time and memory by line, and the crimes behind them.

A sampler and a listener fill a `Measurement` and judge nothing. `rules/` judges it, with one file
for each crime. Nothing here imports JAX before the program does.
"""

from jaxcrimes.profiling._profiler import LEAST_SECONDS, Profiler

__all__ = ["LEAST_SECONDS", "Profiler"]
