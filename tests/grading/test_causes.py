"""A wrong answer is told why. Each is a kata's model answer with one slip; model-labelled."""

import pytest
from support import COURSE

from jaxcrimes.grading import Submission

LOSS = "jax.nn.log_softmax(scores)[jnp.arange(len(labels)), labels]"
PER_PATIENT = "jax.vmap(jax.grad(patient_loss), in_axes=(None, 0, 0))"
FORCES = "jax.grad(lambda beads: spring_energies(beads, rest_length).sum())(beads)"
TILE = "tuple(side // TILES_PER_SIDE for side in photo.shape)"
SPLIT = "position_key, heading_key = jax.random.split(key)"
FOLDED = "position_key, heading_key = jax.random.split(key)[0], jax.random.fold_in(key, 0)"
STATIC = "@functools.partial(jax.jit, static_argnums=0)\ndef focus_map"


def slip(kata, right, wrong, words, line=None, is_usual=False):
    """`line` is a part of the line that must be shown."""
    marks = [] if is_usual else [pytest.mark.thorough]
    return pytest.param(kata, right, wrong, words, line, marks=marks, id=f"{kata}-{words[:24]}")


SLIPS = [
    slip("1", "jnp.sum(", "jnp.mean(", "Is there a mean where a sum belongs?"),
    slip("1", "torques, cost\n", "cost, torques\n", "have each other's shapes", "return"),
    slip("2", "(velocity /", "(jax.lax.stop_gradient(velocity) /", "`stop_gradient`", "bump ="),
    slip("2", "velocity / VALVE_SPEED", "velocity", "It is right for: a rebound"),
    slip("3", "(0, n_steps,", "(0, len(rewards),", "returns is computed from `n_steps`."),
    slip("4", "jnp.isfinite(", "~jnp.isnan(", "not finite in `measured` gets through"),
    slip("5", "altitudes + step", "altitudes - step", "a change that has the right size"),
    slip(
        "6",
        "return reward + DISCOUNT * worth",
        "target = reward + DISCOUNT * worth\n    return worth",
        "`target` holds the value that the result should have",
        "target =",
        is_usual=True,
    ),
    slip("10", SPLIT, FOLDED, "`fold_in(key, n)` is the very key", "heading ="),
    slip("14", TILE, "jnp.array(photo.shape) // 2", "`tile` must stay static", "jnp.array("),
    slip("14", "def focus_map", STATIC, "What can be static is `tile` of", "static_argnums=0"),
    slip("16b", "jax.tree.leaves", "jax.tree_leaves", "now `jax.tree.leaves`", "tree_leaves"),
    slip("17", "lambda beads:", "lambda moved:", "reads `beads` instead", "lambda moved"),
    slip("17", FORCES, "jax.grad(beads.sum())", "`grad` takes a function", "jax.grad("),
    slip("17b", LOSS, "jax.nn.log_softmax(scores)[:, labels]", "has shape (4, 4)", "chosen ="),
    slip(
        "18b",
        "quantise.defvjp(quantise_forward, quantise_backward)",
        "quantise = quantise.fun",
        "in a step function (`round`)",
        "jnp.round(",
        is_usual=True,
    ),
    slip("18b", "inside, slopes,", "inside, 2 * slopes,", "is 2 times the expected value"),
    slip("19b", PER_PATIENT, "jax.vmap(jax.grad(patient_loss))", "takes all of `params`", "vmap"),
    slip(
        "19b",
        PER_PATIENT,
        "jax.grad(jax.vmap(patient_loss, (None, 0, 0)))",
        "put `vmap` outside",
        "jax.grad(",
    ),
    slip(
        "21",
        "weights / jnp.sum(weights)",
        "jnp.log(weights)",
        "log(0) gives -inf",
        "jnp.log(",
        is_usual=True,
    ),
    slip("17b", "log_softmax(scores)", "log_softmax(scores, axis=0)", "another `axis`", "axis=0"),
    slip("9", "errors**2", "errors**3", "with another number", "errors**3", is_usual=True),
    slip("27", "times - delay,", "delay - times,", "its two sides exchanged", "interp"),
    slip("27", "times, sound)", "sound, times)", "comes out right", "interp"),
    slip("10", "split(key)", "split(jax.random.PRNGKey(42))", "must be drawn from `key`"),
    slip("10", "(position_key, (2,))", "(position_key)", "on x and that on y"),
    slip(
        "c4",
        "return lax.scan(take_step, new_inspector(params_key), (step_keys, rates))",
        "start = new_inspector(params_key)\n"
        "    return start, lax.scan(take_step, start, (step_keys, rates))[1]",
        "not those of these parameters",
    ),
    slip("26", "{**variables, **changed}", "variables", "`changed['batch_stats']", "changed ="),
]


@pytest.mark.parametrize(("kata", "right", "wrong", "words", "line"), SLIPS)
def test_a_slip_is_told_its_cause(kata, right, wrong, words, line, grader):
    kata = COURSE.kata(kata)
    if kata.install_advice:
        pytest.skip(str(kata.install_advice))
    assert right in kata.solution
    verdict = grader.grade(Submission(kata, "answer.py", kata.solution.replace(right, wrong, 1)), 0)
    assert (verdict.status, verdict.notes) == ("failed", ())
    check, findings = verdict.failed_check, verdict.findings
    assert words in " ".join([check.message, *(f"{f.message} {f.fix}" for f in findings)])
    assert line is None or line in (findings[0] if findings else check).excerpt.text


@pytest.mark.thorough
def test_a_variable_that_is_right_only_in_some_cases_is_not_blamed(grade):
    choices = "rebound = SPRING_RATE * compression + REBOUND_DAMPING * velocity"
    source = COURSE.kata("2").solution.replace("rebound = REBOUND_DAMPING * velocity", choices)
    assert choices in source
    verdict = grade(source, "2")
    assert verdict.status == "failed"
    assert "holds the value" not in verdict.failed_check.message


def own_answer(kata, *changes):
    """The starter, with each pair of texts replaced."""
    source = COURSE.kata(kata).starter
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    return source


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("kata", "changes", "words"),
    [
        ("8", [("axis=1", "keepdims=True")], "with an `axis` given"),
        (
            "8",
            [("axis=1", "axis=1, keepdims=True"), ("jnp.maximum(", "max(")],
            "it is a whole array",
        ),
        (
            "9",
            [("predictions - targets", "predictions[0] - targets")],
            "Look at `predictions[0]` on line 13",
        ),
        (
            "1c",
            [
                (
                    "surprise_log.append(error**2 / variance)",
                    "belief = belief, error**2 / variance",
                ),
                ("mean, covariance = correct", "(mean, covariance), surprise = correct"),
                ("(mean, covariance), mean[0]", "belief, (mean[0], surprise)"),
                ("positions, jnp.array(surprise_log)", "positions"),
            ],
            "Look at `belief` on line 30",
        ),
    ],
)
def test_a_slip_in_a_mended_starter_is_told_its_cause(grade, kata, changes, words):
    verdict = grade(own_answer(kata, *changes), kata)
    assert (verdict.status, verdict.notes) == ("failed", ())
    assert words in verdict.failed_check.message


@pytest.mark.thorough
def test_no_line_is_blamed_where_no_small_edit_helps(grade):
    source = own_answer("9", ("predictions - targets", "predictions[:, 0] - targets"))
    verdict = grade(source.replace("errors**2", "jnp.abs(errors)"), "9")
    assert verdict.status == "failed"
    assert "Look at" not in verdict.failed_check.message
