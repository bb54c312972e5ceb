"""Hear each program that XLA compiles, and the calls of one that go through Python."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.tracebacks import Patch, hide_from_tracebacks

# What `jax.monitoring` calls the three steps of building a program.
TRACE_EVENT = "/jax/core/compile/jaxpr_trace_duration"
LOWERING_EVENT = "/jax/core/compile/jaxpr_to_mlir_module_duration"
COMPILE_EVENT = "/jax/core/compile/backend_compile_duration"
_JAXPR = "_jaxcrimes_jaxpr"


class Executable(NamedTuple):
    """A program that has just been compiled. The sizes are XLA's, in bytes on one device.

    Attributes:
        defined_at: The file and line of the function, as far as JAX knows them.
        reused_bytes: How much of the results is written over donated arguments.
        holds_constants: False where JAX passes captured arrays as arguments.
    """

    name: str
    defined_at: tuple[str | None, int | None]
    jaxpr: AnyJaxpr
    temporary_bytes: int
    argument_bytes: int
    result_bytes: int
    reused_bytes: int
    holds_constants: bool


def function_name(module_name: str) -> str:
    """`step` for `jit(step)`."""
    return module_name.partition("(")[2].removesuffix(")") or module_name


def defined_at(debug_info: Any) -> tuple[str | None, int | None]:
    return debug_info.func_filename, debug_info.func_lineno


@capability(
    "executables",
    "`profile` has no graphs and no memory for jitted functions, and misses some of their calls. "
    "A failed allocation is reported where it was noticed, which may be after the line at fault.",
)
def EXECUTABLES() -> Any:
    """Compiling would start the backend, so only the names and parameters are tried."""
    pxla = private("interpreters.pxla")
    first = next(iter(inspect.signature(pxla.lower_sharding_computation).parameters))
    require("jaxpr" in first, "lowers a jaxpr with this function")
    kept = inspect.signature(pxla.MeshComputation).parameters
    require({"name", "const_args"} <= kept.keys(), "keeps a name and constants with a lowering")
    require(callable(pxla.MeshExecutable.memory_analysis), "tells an executable's memory")
    require("name" in pxla.ExecuteReplicated.__slots__, "runs executables with this class")
    hide_from_tracebacks(__file__)
    return pxla


def hearing_executables(
    hear: Callable[[Executable], None], on_fault: Callable[[Exception], None]
) -> contextlib.ExitStack:
    """Call `hear` after each compilation, in whichever thread."""
    key = f"{_JAXPR}_{id(hear)}"

    def wrap_lowering(original: Callable[..., Any]) -> Callable[..., Any]:
        def lower_program(jaxpr: AnyJaxpr, *args: Any, **kwargs: Any) -> Any:
            lowering = original(jaxpr, *args, **kwargs)
            vars(lowering)[key] = jaxpr
            return lowering

        return lower_program

    def wrap_compile(original: Callable[..., Any]) -> Callable[..., Any]:
        def compile_program(lowering: Any, *args: Any, **kwargs: Any) -> Any:
            # Taken off, since JAX frees a lowering only after its jaxpr.
            jaxpr = vars(lowering).pop(key, None)
            compiled = original(lowering, *args, **kwargs)
            try:
                if jaxpr is not None:
                    hear(_describe(lowering, jaxpr, compiled))
            except Exception as error:
                on_fault(error)
            return compiled

        return compile_program

    undo = contextlib.ExitStack()
    if pxla := EXECUTABLES.get():
        undo.enter_context(Patch(pxla, "lower_sharding_computation", wrap_lowering).applied())
        undo.enter_context(Patch(pxla.MeshComputation, "compile", wrap_compile).applied())
    return undo


def _describe(lowering: Any, jaxpr: AnyJaxpr, compiled: Any) -> Executable:
    sizes = compiled.memory_analysis()  # None on a backend that does not say.
    return Executable(
        function_name(lowering._name),
        defined_at(opened(jaxpr).debug_info),
        jaxpr,
        getattr(sizes, "temp_size_in_bytes", 0),
        getattr(sizes, "argument_size_in_bytes", 0),
        getattr(sizes, "output_size_in_bytes", 0),
        getattr(sizes, "alias_size_in_bytes", 0),
        not lowering.const_args,
    )


def hearing_slow_calls(
    hear: Callable[[str, list[Any]], None], on_fault: Callable[[Exception], None]
) -> contextlib.AbstractContextManager[None]:
    """Call `hear` with the name and results of each call that is not a `Listener`'s warm call."""

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def call_program(runner: Any, *args: Any) -> Any:
            results = original(runner, *args)
            try:
                hear(function_name(runner.name), results)
            except Exception as error:
                on_fault(error)
            return results

        return call_program

    if pxla := EXECUTABLES.get():
        return Patch(pxla.ExecuteReplicated, "__call__", wrap).applied()
    return contextlib.nullcontext()
