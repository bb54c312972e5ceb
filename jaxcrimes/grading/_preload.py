"""What a child imports before its first job. Nothing here may make an array: see `Launcher`."""

import jaxcrimes.assertion
import jaxcrimes.grading.jobs.judging
import jaxcrimes.grading.jobs.tracing
import jaxcrimes.grading.jobs.working  # noqa: F401
from jaxcrimes._jax_compat.exporting import preload
from jaxcrimes._jax_compat.quick_compiling import favour_compile_time

preload()
favour_compile_time()
