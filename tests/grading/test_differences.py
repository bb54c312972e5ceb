"""What the judge says of a wrong array or structure, from the values alone."""

import numpy as np
import pytest

from jaxcrimes.grading._trees import flatten, named
from jaxcrimes.grading.judge._differences import Comparer, Trial
from jaxcrimes.grading.judge._structures import shape_difference, structure_difference


def message(right, wrong, sizes=(3, 3, 3, 5), dtype=np.float32, seed=0):
    """Both functions take a matrix and a number."""
    rng, trials = np.random.default_rng(seed), []
    for size in sizes:
        x, rate = rng.uniform(1, 9, (size, size)).round(1), np.asarray(rng.uniform(2, 3))
        expected, actual = (
            {name: np.asarray(leaf, dtype) for name, leaf in named(f(x, rate), "result").items()}
            for f in (right, wrong)
        )
        trials.append(
            Trial("Here", (x, rate), {"x": x, "rate": rate}, expected, [*actual.values()])
        )
    problem = next(Comparer("values", 1e-4, 1e-4).problems(trials), None)
    return problem.message if problem else ""


def sentences(text):
    return [line for line in text.splitlines()[1:] if line.endswith((".", "?"))]


def root(x, rate):
    return x**1.5


def step(x, rate):
    return x - rate * np.sin(x)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        (root, lambda x, r: -(x**1.5), "The result has the right size, and the wrong sign."),
        (root, lambda x, r: x**1.5 / 2, "is 0.5 times the expected value."),
        (root, lambda x, r: 3 * x**1.5, "is 3 times the expected value."),
        (root, lambda x, r: x**1.5 * r, "the expected value times `rate`."),
        (root, lambda x, r: x**1.5 + 1, "is too large by 1."),
        (root, lambda x, r: x.T**1.5, "is the transpose"),
        (root, lambda x, r: x[:, ::-1] ** 1.5, "in reverse order along axis 1"),
        (root, lambda x, r: np.roll(x**1.5, 1, 0), "along axis 0: each expected value comes one"),
        (root, lambda x, r: np.pad(x[:, 1:] ** 1.5, ((0, 0), (0, 1))), "one place early"),
        (root, lambda x, r: x, "is the input `x`, unchanged."),
        (root, lambda x, r: 0 * x, "is always 0."),
        (root, lambda x, r: x**3, "is the square of"),
        (root, lambda x, r: x**1.5 / x.sum(), "is off by one factor in all its elements"),
        (root, lambda x, r: np.where(x > 4, -1, 1) * x**1.5, "Wherever it is wrong, the result"),
        (root, lambda x, r: np.vstack([x[:-1] ** 1.5, np.cos(x[-1])]), "only in its last row"),
        (step, lambda x, r: x + r * np.sin(x), "`x` plus a change that has the right size, and"),
        (lambda x, r: x.mean(0), lambda x, r: x.sum(0), "Is there a sum where a mean belongs?"),
        (lambda x, r: x.sum(), lambda x, r: x.mean(), "9, which is `x.size`. Is there a mean"),
        (lambda x, r: (x**2, x**3), lambda x, r: (x**3, x**2), "that `result[1]` should have"),
    ],
)
def test_a_pattern_is_named(right, wrong, words):
    (said,) = sentences(message(right, wrong))
    assert words in said


def test_one_number_shows_no_pattern():
    assert not sentences(message(lambda x, r: x.sum(), lambda x, r: -x.sum(), sizes=[3]))


def test_a_pattern_of_only_the_first_case_is_not_named():
    assert not sentences(message(root, lambda x, r: -(x**1.5) if len(x) == 3 else np.cos(x)))


def test_a_tiny_input_is_not_mistaken_for_a_result_of_zero():
    rng = np.random.default_rng(0)
    trials = [
        Trial("Here", (x,), {"x": x}, {"result": np.asarray(1e3 + 1e5 * x)}, [np.zeros(())])
        for x in map(np.asarray, rng.uniform(0.001, 0.01, 8))
    ]
    problem = next(Comparer("values", 1e-4, 1e-4).problems(trials))
    assert sentences(problem.message) == ["The result is always 0."]


@pytest.mark.parametrize("dtype", [np.float32, np.int32, bool])
def test_unrelated_numbers_show_no_pattern(dtype):
    for seed in range(15):
        noise = np.random.default_rng(seed + 100)

        def draw(x, rate, noise=noise):
            return noise.integers(5, size=len(x)) + noise.random(len(x)).round(1)

        assert not sentences(message(draw, draw, dtype=dtype, seed=seed))


def test_only_the_arrays_that_differ_get_rows():
    text = message(
        lambda x, r: {"same": x + 1, "a": x**2, "b": [x.sum()]},
        lambda x, r: {"same": x + 1, "a": np.cos(x), "b": [x.max()]},
    )
    headings = [line for line in text.splitlines() if line.startswith("In ")]
    assert headings == ["In `result['a']`:", "In `result['b'][0]`:"]


def test_the_wrong_element_of_a_long_array_is_shown():
    text = message(root, lambda x, r: x**1.5 + np.diag([0, 0, 0, 0, 7, 0, 0, 0]), sizes=[8])
    assert "expected[4, 4] =" in text
    assert "actual[4, 4]   =" in text


TREE = {"w": 1, "layer": {"b": 1}}


@pytest.mark.parametrize(
    ("wanted", "found", "words"),
    [
        ((TREE, TREE), {"w": (1, 1), "layer": {"b": (1, 1)}}, "tree of pairs, where a pair of"),
        ([TREE], [{"w": 1, "layer": {"layer": {"b": 1}}}], "The key 'layer' is nested twice"),
        ((1, TREE), (1, {"w": 1}), "`result[1]` lacks the key 'layer'."),
        (TREE, {**TREE, "loss": 1}, "The result should not have the key 'loss'."),
        (TREE, (TREE, None), "one level deeper, at `result[0]`."),
        ((TREE, 1), TREE, "has the form that `result[0]` alone should have."),
        ((TREE, 1), (1, TREE), "The parts of the result are in the wrong order."),
        ({"a": (1, 1)}, {"a": [1, 1]}, "`result['a']` must be a tuple of 2 arrays, but is a list"),
        ({"a": TREE}, {"a": None}, "but is `None`. Is a `return` missing?"),
        ((1, 1), (1, "text"), "`result[1]` must be an array, but is a `str`."),
        (1, [1, 1], "`jnp.stack`"),
    ],
)
def test_the_first_difference_of_two_structures(wanted, found, words):
    said = structure_difference(flatten(wanted)[0], flatten(found)[0])
    assert words in said
    assert len(said) < 240


@pytest.mark.parametrize(
    ("wanted", "found", "words"),
    [
        ((2, 3), (3, 2), "That is the transpose."),
        ((4, 3), (3,), "An axis of length 4 is gone."),
        ((), (5,), "An axis of length 5 is left over."),
        ((6,), (5,), "Axis 0 is too short by one."),
        ((7,), (8, 1), ""),
        ((2, 3), (2, 1), ""),
    ],
)
def test_what_two_shapes_suggest(wanted, found, words):
    said = shape_difference({"result": wanted}, {"result": found}, "result")
    assert said.startswith(words)
    assert bool(said) == bool(words)
