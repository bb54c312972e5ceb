import subprocess
import sys

SUITE = """
import sys
import pytest

def test_jax_is_not_loaded():
    assert not {"jax", "rich", "click"} & set(sys.modules)

def test_first_to_import_jax():
    import jax
    jax.jit(lambda x: float(x))(1.0)

def test_branching():
    import jax
    jax.jit(lambda x: x or 1.0)(1.0)

def test_expected_crime():
    import jax
    with pytest.raises(TypeError):
        jax.jit(lambda n: range(n))(1)

def test_no_crime():
    assert 1 == 2
"""


def run_pytest(folder, *options):
    (folder / "test_suite.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "jaxcrimes"]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True).stdout


def test_the_flag_adds_a_diagnosis_to_the_tests_that_fail_of_a_crime(tmp_path):
    screen = run_pytest(tmp_path, "--jaxcrimes", "--show-capture=no", "-k", "not loaded")
    assert "3 failed, 1 passed" in screen
    assert [line[:7] for line in screen.splitlines() if line.startswith("Crime ")] == [
        "Crime 6",
        "Crime 2",
    ]
    assert "test_suite.py:14\n  14 | jax.jit(lambda x: x or 1.0)(1.0)" in screen


def test_without_the_flag_nothing_is_imported(tmp_path):
    assert "1 passed" in run_pytest(tmp_path, "-k", "loaded")
