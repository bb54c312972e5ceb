"""`python kata_03_loops.py` calls the function, and meets JAX's own error."""

import contextlib
import io
import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from jaxcrimes import authoring
from jaxcrimes.course import load_course
from jaxcrimes.course.syntax import essence, without_demo

KATAS = [*load_course().katas, *load_course(Path(authoring.__file__).with_name("template")).katas]
# Crimes for which JAX always raises.
LOUD = {"branching", "loops", "dynamic-shapes", "mutation", "scalars", "numpy", "shape-mismatch"}


def outcome_of(path):
    """What it printed, what it raised, and the file that raised that."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            runpy.run_path(path, run_name="__main__")
        except Exception as error:
            last = error.__traceback__
            while last.tb_next:
                last = last.tb_next
            return printed.getvalue(), repr(error), last.tb_frame.f_code.co_filename
    return printed.getvalue(), "", ""


@pytest.mark.thorough
@pytest.mark.newest_jax
def test_every_starter_meets_its_error_and_every_model_answer_runs_clean():
    katas = [kata for kata in KATAS if not kata.install_advice]
    paths = [str(kata.folder / name) for kata in katas for name in ("buggy.py", "fixed.py")]
    done = subprocess.run([sys.executable, __file__, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = iter(json.loads(done.stdout))
    for kata, (_, error, raised_in), model in zip(katas, outcomes, outcomes, strict=True):
        assert model[1] == "", kata.id
        assert "eagerly:" in model[0], kata.id
        assert "under jit:" in model[0], kata.id
        if kata.starts_from == "mistake":
            assert not error.startswith(("NameError", "ImportError", "ModuleNotFound")), kata.id
            if kata.crime.slug in LOUD or kata.id == "1b":
                # Python itself reports a method that a JAX array lacks.
                assert "jax" in Path(raised_in).parts or "ArrayImpl" in error, (kata.id, error)


@pytest.mark.parametrize("kata", KATAS, ids=lambda kata: kata.folder.name)
def test_the_example_is_no_part_of_the_answer(kata):
    for source in (kata.starter, kata.solution):
        assert "__main__" not in without_demo(source)
        assert essence(without_demo(source), kata.function) == essence(source, kata.function)


if __name__ == "__main__":
    import jax

    sys.path.append(str(Path(__file__).parent.parent))
    from compiling import compile_quickly

    jax.config.update("jax_traceback_filtering", "off")
    compile_quickly()
    jax.config.update("jax_num_cpu_devices", 4)
    print(json.dumps(list(map(outcome_of, sys.argv[1:]))))
