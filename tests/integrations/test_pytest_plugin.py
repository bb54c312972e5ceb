import subprocess
import sys

import pytest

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


CLASSES = """
import unittest
import chex, jax, jax.numpy as jnp

class Plain(unittest.TestCase):
    def test_method(self):
        jax.jit(lambda x: x or 1.0)(1.0)

    def test_subtests(self):
        with self.subTest("scalar"):
            jax.jit(lambda x: float(x))(1.0)
        with self.subTest("fine"):
            jax.jit(abs)(1.0)
        with self.subTest("loop"):
            jax.jit(lambda n: range(n))(1)

class Variants(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_variant(self):
        self.variant(lambda x: x[x > 0])(jnp.ones(2))

def test_fixture(subtests):
    with subtests.test():
        table = jnp.ones((4, 3))
        totals = table.sum(axis=1)
        table / totals
"""
SILENT = """
import jax, jax.numpy as jnp
import pytest

KEY = jax.random.key(0)
pick = jax.jit(lambda x, i: x[i])
pick(jnp.ones(2), 0)

def pair(key):
    return jax.random.normal(key) + jax.random.gumbel(key)

@pytest.mark.parametrize("seed", [1, 2])
def test_pair(seed):
    assert pair(jax.random.key(seed)) < 100

@pytest.mark.parametrize("index", [1, 5])
def test_compiled_earlier(index):
    assert float(pick(jnp.ones(2), index)) == 1

@pytest.mark.parametrize("draw", [jax.random.normal, jax.random.uniform])
def test_each_test_may_use_the_same_key(draw):
    assert draw(KEY) < 100

def test_failing():
    predicted = jnp.eye(3) @ jnp.ones((3, 1))
    assert jnp.mean((predicted - jnp.arange(3.0)) ** 2) == 0
"""


def crimes_on(screen):
    return [line.partition(":")[0] for line in screen.splitlines() if line.startswith("Crime ")]


def run_pytest(folder, *options, suite=SUITE):
    (folder / "test_suite.py").write_text(suite)
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "jaxcrimes"]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True).stdout


def test_the_flag_adds_a_diagnosis_to_the_tests_that_fail_of_a_crime(tmp_path):
    screen = run_pytest(tmp_path, "--jaxcrimes", "--show-capture=no", "-k", "not loaded")
    assert "3 failed, 1 passed" in screen
    assert crimes_on(screen) == ["Crime 6", "Crime 2"]
    assert "test_suite.py:14\n  14 | jax.jit(lambda x: x or 1.0)(1.0)" in screen


def test_without_the_flag_nothing_is_imported(tmp_path):
    assert "1 passed" in run_pytest(tmp_path, "-k", "loaded")


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="Subtests came with pytest 9.")
def test_classes_and_subtests_are_diagnosed(tmp_path):
    screen = run_pytest(tmp_path, "--jaxcrimes", suite=CLASSES)
    assert crimes_on(screen) == ["Crime 2", "Crime 6", "Crime 3", "Crime 4", "Crime 8"], screen
    assert "line 25: gives `totals` its shape" in screen


@pytest.mark.parametrize(
    "options", [(), pytest.param(("-p", "xdist", "-n", "1"), marks=pytest.mark.thorough)]
)
def test_silent_crimes_are_shown_once_and_fail_no_test(options, tmp_path):
    screen = run_pytest(tmp_path, "--jaxcrimes-deep", *options, suite=SILENT)
    failures, _, summary = screen.partition("jaxcrimes: in tests that passed")
    assert (crimes_on(failures), crimes_on(summary)) == (["Crime 9"], ["Crime 10", "Crime 11"]), (
        screen
    )
    assert "test_suite.py::test_pair[1] and 1 more\n" in summary
    assert "test_suite.py::test_compiled_earlier[5]\n" in summary
    assert "1 failed, 6 passed" in summary
